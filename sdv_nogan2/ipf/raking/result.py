"""What `rake` returns, and the standard errors that its replicates give."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.common.summaries import read_summary
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.raking.replicates import SCALES
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.forms import named_columns


@dataclass(frozen=True, eq=False)
class Raking:
    """What `rake` returns.

    Attributes:
        weights: A Series under the data's own index. It sums to the total of the counts or, if every total is a
            share, to that of the design weights.
        fit: For each `margin` and `label`: the amount `given`, the reconciled `target` and its interval from `low` to
            `high`, the sample's figure `before` raking, the `result` and its `residual`. A suppressed cell has no
            target.
        converged: Whether every result is in its interval.
        replicate_weights: A column for each raked replicate, or None if none were asked for.
        replicate_scale: What their squared deviations from an estimate are multiplied by to give its variance.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import rake
        >>> survey = pd.DataFrame({"sex": ["F", "M", "M", "M"]})
        >>> raked = rake(survey, {"sex": {"F": 60, "M": 60}})
        >>> raked.converged, round(raked.effective_sample_size, 2)
        (True, 3.0)
    """

    weights: pd.Series
    fit: pd.DataFrame
    converged: bool
    replicate_weights: pd.DataFrame | None = field(default=None, repr=False)
    replicate_scale: float | None = None

    @property
    def effective_sample_size(self) -> float:
        """The size of an unweighted sample that is as precise, by Kish's formula (Σw)² / Σw²."""
        return float(self.weights.sum() ** 2 / (self.weights**2).sum())

    @property
    def design_effect(self) -> float:
        """The factor by which unequal weights raise a variance: the weighted rows over their effective size."""
        return np.count_nonzero(self.weights) / self.effective_sample_size

    def estimate(self, data: pd.DataFrame, summary: str) -> pd.DataFrame:
        """A weighted mean, sum or share, with its standard error. Rows with a null in its columns are left out.

        Args:
            data: The rows that were raked, in the same order. Columns may have been added.
            summary: Such as "mean(income)", "sum(income) by region" or "share(tenure) by region, sex".

        Returns:
            A DataFrame of the `estimate` and its `standard_error`, with a row for each group and label.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import rake
            >>> survey = pd.DataFrame({"sex": ["F", "M", "M", "M"] * 25, "pay": range(100)})
            >>> raked = rake(survey, {"sex": {"F": 60, "M": 60}}, replicates=80)
            >>> raked.estimate(survey, "mean(pay) by sex")["estimate"].round().tolist()
            [48.0, 50.0]
        """
        replicates, scale = self._replicates()
        parts = read_summary(summary)
        if parts is None:
            raise InputError(
                f"{summary!r} is no summary. Write it like 'mean(income) by region' or 'share(tenure)'."
            )
        if not data.index.equals(self.weights.index):
            raise InputError("The data are not the rows that were raked. Give those, in the same order.")
        outcome, *groups = named_columns([parts.outcome, *parts.groups], data.columns)
        is_share = parts.function == "share"
        if not is_share and not pd.api.types.is_numeric_dtype(data[outcome]):
            raise InputError(f"Column {outcome!r} holds no numbers. Ask for 'share({outcome})'.")
        rows = np.flatnonzero(data[[outcome, *groups]].notna().all(axis=1))
        known = data.iloc[rows]
        keys = [known[name] for name in groups] or [np.full(len(rows), summary)]
        cells = known.groupby([*keys, known[outcome]][not groups :] if is_share else keys, observed=True)
        in_cells = cells.ngroup().to_numpy()
        in_groups = known.groupby(keys, observed=True).ngroup().to_numpy()
        amounts = np.ones(len(rows)) if is_share else known[outcome].to_numpy(float)

        weights = np.column_stack([self.weights, replicates])
        figures = sparse.csr_array((amounts, (in_cells, rows)), (cells.ngroups, len(data))) @ weights
        if parts.function != "sum":
            sizes = (
                sparse.csr_array((np.ones(len(rows)), (in_groups, rows)), (cells.ngroups, len(data)))
                @ weights
            )
            sizes = sizes[in_groups[np.unique(in_cells, return_index=True)[1]]]
            figures = figures / np.where(sizes > 0, sizes, np.nan)
        # A small group may be absent from some replicates, and the others then stand for those.
        squares = pd.DataFrame((figures[:, 1:] - figures[:, :1]) ** 2).mean(axis=1).to_numpy()
        errors = np.sqrt(scale * replicates.shape[1] * squares)
        return pd.DataFrame({"estimate": figures[:, 0], "standard_error": errors}, cells.size().index)

    def standard_error(self, statistic: Callable[[pd.Series], Any]) -> Any:
        """The standard error of any figure that is computed from the weights.

        Args:
            statistic: A function from a Series of weights to a number, an array or a Series.

        Returns:
            The same kind of value.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import rake
            >>> survey = pd.DataFrame({"sex": ["F", "M", "M", "M"] * 25})
            >>> raked = rake(survey, {"sex": {"F": 60, "M": 60}}, replicates=80)
            >>> print(raked.standard_error(lambda weights: weights[survey["sex"] == "F"].sum()).round(3))
            0.0
        """
        replicates, scale = self._replicates()
        whole = statistic(self.weights)
        return np.sqrt(scale * sum((statistic(weights) - whole) ** 2 for _, weights in replicates.items()))

    def _replicates(self) -> tuple[pd.DataFrame, float]:
        if self.replicate_weights is None:
            raise InputError("Standard errors need replicates. Rake with replicates, strata or clusters.")
        if self.replicate_scale is None:
            raise InputError(
                f"Standard errors depend on how the replicates were made. Rake with replicate_scale: one of "
                f"{some(SCALES)}, or the number that the survey's guide gives."
            )
        return self.replicate_weights, self.replicate_scale
