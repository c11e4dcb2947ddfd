"""The toy experiment of examples/beta_toy.py, with enough samples to tell a difference from noise.

python benchmarks/beta_toy.py
"""

import runpy
from pathlib import Path

HERE = Path(__file__).parent

if __name__ == "__main__":
    toy = runpy.run_path(str(HERE.parent / "examples" / "beta_toy.py"))
    table = toy["summarise"](toy["simulate"](10_000))
    table.to_csv(HERE / "results" / "beta_toy.csv", float_format="%.4g")
    print(table.round(4).to_string())
