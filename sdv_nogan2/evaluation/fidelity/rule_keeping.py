"""How often a table keeps the rules of the training rows, beside how often the holdout does."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from sdv_nogan2.checks.rule_audit import Audit
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.evaluation.inputs.halves import RealHalves
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

_MAX_ROWS = 20_000
_NOTABLE = 0.01  # of the rows
_CLEAR = 3.0  # standard errors


class RuleKeeping:
    """The rules among the impersonal columns. It reads encoded rows, so a synthesizer's dtypes do not count."""

    def __init__(self, real: RealHalves, seed: int) -> None:
        self._columns = {place: real.encoder.columns[place] for place in real.impersonal}
        self._seed = seed
        self._audit: Audit | None = None
        if self._columns:
            train = real.train.thinned(_MAX_ROWS, seed)
            descriptions = {column.name: Description(column.sdtype) for column in self._columns.values()}
            self._audit = Audit(self._decoded(train), descriptions, train.units)
        shares = self._shares(real.holdout)
        self._in_holdout = shares[(shares.share > 0) & (shares.units >= MIN_GROUP)]

    def as_targets(self, places: Iterable[int]) -> list[int]:
        """These columns in the same order, but with those that a rule gives at the end, and its results last."""
        if self._audit is None:
            return list(places)
        results = self._audit.results
        restated = self._audit.restated
        names = {place: column.name for place, column in self._columns.items()}
        return sorted(places, key=lambda place: (names.get(place) in results, names.get(place) in restated))

    def table(self, rows: EncodedRows) -> pd.DataFrame:
        """By rule: the shares of `holdout` and `synthetic` rows that keep it, and whether it is clearly `broken`."""
        real = self._in_holdout
        # A table with no row that a rule applies to has not kept it.
        made = self._shares(rows).reindex(real.index).fillna(0)
        pooled = (made.share + real.share) / 2
        n_made = made.units.where(made.units > 0, real.units)
        error = np.sqrt(pooled * (1 - pooled) * (1 / real.units + 1 / n_made))
        is_broken = real.share - made.share > _NOTABLE + _CLEAR * error
        table = pd.DataFrame({"holdout": real.share, "synthetic": made.share, "broken": is_broken})
        return table.rename_axis("rule")

    def _shares(self, rows: EncodedRows) -> pd.DataFrame:
        """By rule: the `share` of rows that keep it, and about how many `units` it applies to."""
        if self._audit is None:
            return pd.DataFrame(columns=["share", "units"], dtype=float)
        rows = rows.thinned(_MAX_ROWS, self._seed)
        shares = self._audit.shares(self._decoded(rows))
        return shares.assign(units=shares.rows * len(rows.units) / max(len(rows), 1))

    def _decoded(self, rows: EncodedRows) -> pd.DataFrame:
        return pd.DataFrame(
            {column.name: column.decode(rows.values[:, place]) for place, column in self._columns.items()}
        )
