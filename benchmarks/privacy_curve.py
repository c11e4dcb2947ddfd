"""Mean scores over a folder of tables, for several values of `privacy`.

python benchmarks/privacy_curve.py FOLDER
"""

import argparse
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from tables import Table, load_tables

from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.evaluation import Evaluator

RESULTS = Path(__file__).parent / "results" / "privacy_curve.csv"
LEVELS = (0, 0.25, 0.5, 0.75, 1)
SCORES = ["detection", "pairs", "utility_loss", "nearer_train", "membership"]


def measure(table: Table, seed: int) -> Iterator[dict[str, float]]:
    shuffled = table.data.sample(frac=1, random_state=seed)
    half = len(shuffled) // 2
    train, holdout = shuffled[:half], shuffled[half : 2 * half]
    evaluator = Evaluator(train, holdout, table.metadata, target=table.target)
    for privacy in LEVELS:
        synthesizer = NoGAN2Synthesizer(table.metadata, privacy=privacy)
        synthesizer.fit(train)
        yield {"privacy": privacy, **evaluator.score(pd.concat(synthesizer.sample_chunks(half)), SCORES)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    seeds = range(100, 100 + options.repeats)
    runs = [run for table in load_tables(options.folder) for seed in seeds for run in measure(table, seed)]
    means = pd.DataFrame(runs).groupby("privacy")[SCORES].mean().round(3)
    means.to_csv(RESULTS)
    print(means.to_string())


if __name__ == "__main__":
    main()
