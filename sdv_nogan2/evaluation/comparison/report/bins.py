"""The bins of one column, chosen without revealing a rare category or an extreme value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.evaluation.inputs.encoding import ScoredColumn
from sdv_nogan2.evaluation.inputs.rows import inner_range

OTHER = "(other)"
MISSING = "(missing)"
UNITS_PER_BIN = 4 * MIN_GROUP
"""On average. With fewer, many groups would be too small to show."""

_MAX_CATEGORIES = 12
_LABEL_LENGTH = 18


@dataclass(frozen=True)
class BinnedAxis:
    """Bins of one column: those of the values, then `OTHER` for categories, then `MISSING`.

    `edges` are the inner edges for numbers and dates, and `kept` the codes of the named categories.
    """

    labels: list[str]
    edges: np.ndarray | None = None
    kept: np.ndarray | None = None

    @property
    def has_ranges(self) -> bool:
        """Whether the bins are ranges of numbers or dates."""
        return self.edges is not None

    @property
    def n_value_bins(self) -> int:
        """The number of bins before `OTHER` and `MISSING`."""
        return len(self.labels) - (1 if self.has_ranges else 2)

    def place(self, values: np.ndarray) -> np.ndarray:
        """Each value's bin."""
        if self.edges is not None:
            places = np.searchsorted(self.edges, values, side="right")
        else:
            places = pd.Index(self.kept).get_indexer(values)
            places[places < 0] = self.n_value_bins
        return np.where(np.isnan(values), len(self.labels) - 1, places)


def axis_for(column: ScoredColumn, real: np.ndarray, units: Units, n_bins: int) -> BinnedAxis:
    """About `n_bins` bins for the `real` values of a column, which are about these `units`."""
    is_present = ~np.isnan(real)
    values = real[is_present]
    units = units.take(is_present)
    distinct, codes = np.unique(values, return_inverse=True)
    n_holders = units.count(codes)
    if column.categories is not None:
        n_holders[distinct == len(column.categories)] = 0  # pooled labels have no name
        commonest = np.argsort(-n_holders, kind="stable")[: min(n_bins, _MAX_CATEGORIES)]
        kept = np.sort(distinct[commonest[n_holders[commonest] >= MIN_GROUP]])
        return _named_bins(kept, [str(column.categories[int(code)]) for code in kept])

    are_whole = bool((distinct == distinct.round()).all())
    are_few_and_common = len(distinct) <= n_bins and (n_holders >= MIN_GROUP).all()
    if column.sdtype == "numerical" and are_few_and_common and not are_whole:
        return _named_bins(distinct, [f"{value:g}" for value in distinct])
    if len(units) < 2 * MIN_GROUP:
        return BinnedAxis(["(any)", MISSING], edges=np.empty(0))

    low, high = inner_range(values, units)
    if column.sdtype == "datetime":
        return _date_ranges(low, high, n_bins, column.datetime_format or "")
    edges = _round_edges(low, high, n_bins, are_whole)
    return _open_ended_ranges(edges, [_number_label(edge) for edge in edges])


def _named_bins(kept: np.ndarray, names: list[str]) -> BinnedAxis:
    labels = [_shortened(name) for name in names]
    return BinnedAxis([*labels, OTHER, MISSING], kept=kept)


def _open_ended_ranges(lower_edges: np.ndarray, names: list[str]) -> BinnedAxis:
    """The end bins are open, so that the axis can stop short of the extremes."""
    labels = [f"< {names[1]}", *names[1:-1], f"≥ {names[-1]}", MISSING]
    return BinnedAxis(labels, edges=lower_edges[1:])


def _date_ranges(low: float, high: float, n_bins: int, datetime_format: str) -> BinnedAxis:
    """With edges on whole years, months, days, hours or minutes: the coarsest that gives enough bins."""
    ends = np.array([low, high]).astype("datetime64[s]")
    for unit in "YMDhm":
        first, last = ends.astype(f"datetime64[{unit}]").astype(np.int64)
        if last - first >= n_bins / 2:
            break
    ticks = np.array([first, first + 1])
    if last > first:
        ticks = _round_edges(first, last, n_bins, are_whole=True)
    dates = ticks.astype(np.int64).astype(f"datetime64[{unit}]")
    if unit == "h":  # an hour is written with its minutes
        dates = dates.astype("datetime64[m]")

    names = [name.replace("T", " ") for name in np.datetime_as_string(dates)]
    if datetime_format.startswith(("%H", "%I")):  # a time of day, read as one in 1900
        names = [name.rpartition(" ")[2] for name in names]
    return _open_ended_ranges(dates.astype("datetime64[s]").astype(float), names)


def _round_edges(low: float, high: float, n_bins: int, are_whole: bool) -> np.ndarray:
    """At least two lower edges, which are multiples of a round step."""
    step = _round_step(low, high, n_bins)
    if are_whole:
        step = max(step, 1)
    first = np.floor(low / step)
    last = max(np.floor(high / step), first + 1)
    # Through text, so that the edge 3 x 0.1 is the 0.3 that the data holds.
    return np.array([float(f"{edge:.15g}") for edge in np.arange(first, last + 1) * step])


def _round_step(low: float, high: float, n_bins: int) -> float:
    """1, 2 or 5 times a power of ten: whichever comes nearest to giving `n_bins`."""
    rough = max(abs(high) / 10, 1)
    if high > low:
        rough = max((high - low) / n_bins, abs(high) * 1e-12)
    power = 10.0 ** np.floor(np.log10(rough))
    steps = [digit * power for digit in (1, 2, 5, 10)]
    return min(steps, key=lambda step: abs(np.log(step / rough)))


def _number_label(edge: float) -> str:
    edge += 0.0  # never minus zero
    if abs(edge) >= 10_000:  # a year has no comma
        return f"{edge:,.15g}"
    return f"{edge:.15g}"


def _shortened(text: str) -> str:
    if len(text) <= _LABEL_LENGTH:
        return text
    return f"{text[: _LABEL_LENGTH - 1]}…"
