"""The cost of sampling to many overlapping margins: ten columns, with one-way margins and with all 45 two-way ones.

python benchmarks/many_margins.py
"""

import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2 import BetaIPFSynthesizer
from sdv_nogan2.sdv_versions import unwrap

RESULTS = Path(__file__).parent / "results"
N_ROWS = 30_000


def draw(n_rows: int, shift: float, rng: np.random.Generator) -> pd.DataFrame:
    scores = 0.7 * rng.normal(shift, 1, (n_rows, 1)) + rng.normal(size=(n_rows, 10))
    return pd.DataFrame(np.digitize(scores, [-1.2, -0.4, 0.4, 1.2])).add_prefix("c").astype(str)


def main() -> None:
    rng = np.random.default_rng(0)
    population, sample = draw(200_000, 0, rng), draw(5000, 0.3, rng)
    metadata = Metadata.load_from_dict({"columns": {name: {"sdtype": "categorical"} for name in sample}})
    margins = {
        ways: [population.value_counts(list(names)) for names in combinations(population, ways)]
        for ways in (1, 2)
    }
    rows = []
    for ways, given in margins.items():
        synthesizer = BetaIPFSynthesizer(metadata, marginals=given, n_jobs=1)
        synthesizer.fit(sample)
        synthesizer.sample(10)  # Loads the kernels.
        start = time.process_time()
        made = unwrap(synthesizer.sample(N_ROWS))
        row = {"ways": ways, "seconds": time.process_time() - start}
        for size, truths in margins.items():
            misses = pd.concat(
                [made.value_counts(truth.index.names) - truth * N_ROWS / len(population) for truth in truths]
            ).abs()
            row |= {f"mean {size}-way miss": misses.mean(), f"worst {size}-way miss": misses.max()}
        rows.append(row)
    table = pd.DataFrame(rows).round(3)
    table.to_csv(RESULTS / "many_margins.csv", index=False)
    print(table.to_string())


if __name__ == "__main__":
    main()
