"""The part of both synthesizers that gives rows their made-up values."""

import numpy as np
import pandas as pd

from sdv_nogan2.people.protection import MadeUp
from sdv_nogan2.synthesizers.fitting import FittingSynthesizer


class IssuingSynthesizer(FittingSynthesizer):
    def _next_ids(self, n_rows: int, sizes: np.ndarray | None, rng: np.random.Generator) -> pd.DataFrame:
        """The made-up values that must not repeat between blocks, or must repeat within units of these `sizes`."""
        processor = self._data_processor
        wanted = {name: MadeUp(name, "") for name in processor.ids}
        wanted |= {one.name: one for one in self._protection.made_up if one.maker or one.renewal < 1}
        columns = {}
        for place, (name, made_up) in enumerate(sorted(wanted.items())):
            groups = np.arange(n_rows) if sizes is None else made_up.groups(sizes, rng)
            count = int(groups[-1]) + 1
            if made_up.maker is None:
                values = processor.next_values(name, count)
            else:
                seed = int(np.random.SeedSequence([self._seed, 0, place]).generate_state(1, np.uint64)[0])
                values = made_up.issue(self._n_issued.get(name, 0), count, seed)
                self._n_issued[name] = self._n_issued.get(name, 0) + count
            columns[name] = values if count == n_rows else values.iloc[groups].reset_index(drop=True)
        return pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)

    def _reveal(self, frame: pd.DataFrame, ids: pd.DataFrame, are_declared: bool) -> pd.DataFrame:
        """Replace stand-ins. Constraints see declared columns revealed, and the others as they did at fit."""
        frame = frame.copy(deep=False)
        for one in self._protection.made_up:
            if one.is_declared == are_declared and one.name in frame:
                frame[one.name] = one.reveal(frame[one.name], ids[one.name].to_numpy()[frame.index])
        return frame

    def _with_categories(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Made-up columns that came as categories get categories of their own, once all rows are there."""
        for name in self._protection.categoricals:
            frame[self._labels[name]] = frame[self._labels[name]].astype("category")
        return frame
