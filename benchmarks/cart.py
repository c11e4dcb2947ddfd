"""CART synthesis by synthpop-py, which needs a newer pandas than SDV allows, so it runs in another Python.

This file is both sides: `Cart` is imported here, and runs the file as a script there. Tables cross over as
NumPy arrays, which both versions read.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


class Cart:
    """Looks like an SDV synthesizer to `compare`. `times` gets the CPU seconds spent over there, by seed."""

    def __init__(
        self, metadata: Any, python: Path, times: dict[int, list[float]], random_state: Any = None
    ) -> None:
        self.metadata, self._python, self._times, self._seed = metadata, python, times, random_state

    def fit(self, data: Any) -> None:
        from sdv_nogan2.sdv_versions import unwrap

        self._train = unwrap(data)

    def sample(self, n_rows: int) -> pd.DataFrame:
        (table,) = self.metadata.tables.values()
        arrays, categories = [], {}
        for name, values in self._train.items():
            if table.columns[name]["sdtype"] == "numerical":
                arrays.append(values.to_numpy(float, na_value=np.nan))
            elif table.columns[name]["sdtype"] == "datetime":
                arrays.append((pd.to_datetime(values) - pd.Timestamp(0)).dt.total_seconds().to_numpy())
            else:
                codes, categories[name] = pd.factorize(values, use_na_sentinel=False)
                arrays.append(codes)
        # CART returns single precision, which would round seconds since 1970 to two minutes.
        origins = [
            np.nanmin(array) if table.columns[name]["sdtype"] == "datetime" else 0
            for name, array in zip(self._train, arrays, strict=True)
        ]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.npz")
            np.savez(path, *(array - origin for array, origin in zip(arrays, origins, strict=True)))
            subprocess.run([self._python, __file__, path, str(n_rows), str(self._seed)], check=True)
            with np.load(path) as answer:
                *drawn, seconds = answer.values()
        self._times[self._seed] = seconds.tolist()

        columns = {}
        for name, values, origin in zip(self._train, drawn, origins, strict=True):
            if name in categories:
                values = categories[name].take(values)
            elif table.columns[name]["sdtype"] == "datetime":
                values = pd.to_datetime(values.astype(float) + origin, unit="s")
            elif self._train[name].dtype.kind in "iu":
                values = values.round().astype(self._train[name].dtype)
            columns[name] = values
        return pd.DataFrame(columns)


def _synthesize(path: str, n_rows: int, seed: int) -> None:
    """Replace the arrays at `path` with synthetic ones and the times. Whole-number arrays are categories."""
    from synthpop import Synthesiser

    with np.load(path) as arrays:
        train = pd.DataFrame(
            {name: array.astype(str) if array.dtype.kind == "i" else array for name, array in arrays.items()}
        )
    start = time.process_time()
    model = Synthesiser(random_seed=seed).fit(train)
    fitted = time.process_time()
    synthetic = model.generate(n_rows)
    seconds = [fitted - start, time.process_time() - fitted]
    drawn = [
        pd.to_numeric(synthetic[name]).to_numpy(None if train[name].dtype.kind == "f" else int)
        for name in train.columns
    ]
    np.savez(path, *drawn, seconds)


if __name__ == "__main__":
    _synthesize(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
