"""Mean scores over a folder of tables, for several values of `privacy` under each loss.

Tables are cut short, since it is a small table that shows its members.

python benchmarks/privacy_curve.py FOLDER
"""

import argparse
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from tables import Table, load_tables

from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.evaluation import Evaluator

RESULTS = Path(__file__).parent / "results" / "privacy_curve.csv"
LEVELS = (0, 0.25, 0.5, 0.75, 1)
SCORES = ["detection", "pairs", "utility_loss", "nearer_train", "membership", "calibrated"]
MOST_ROWS = 2000


def measure(table: Table, seed: int) -> Iterator[dict[str, Any]]:
    shuffled = table.data.sample(frac=1, random_state=seed)[:MOST_ROWS]
    half = len(shuffled) // 2
    train, holdout = shuffled[:half], shuffled[half : 2 * half]
    evaluator = Evaluator(train, holdout, table.metadata, target=table.target)
    for loss, privacy in product(("counts", "moments"), LEVELS):
        synthesizer = NoGAN2Synthesizer(table.metadata, loss=loss, privacy=privacy)
        synthesizer.fit(train)
        scores = evaluator.score(pd.concat(synthesizer.sample_chunks(half)), SCORES)
        yield {"loss": loss, "privacy": privacy, **scores}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = range(100, 100 + options.repeats)
    runs = [run for table in load_tables(options.folder) for seed in seeds for run in measure(table, seed)]
    means = pd.DataFrame(runs).groupby(["loss", "privacy"])[SCORES].mean().round(3)
    means.to_csv(RESULTS)
    print(means.to_string())


if __name__ == "__main__":
    main()
