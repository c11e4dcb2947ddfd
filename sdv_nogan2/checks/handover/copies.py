"""Real rows, and rare real values, that a sample repeats.

With no holdout, chance is told from the real table alone. A fresh row repeats a real one about as often as a
real row repeats one of another unit (Good, 1953).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.faults.columns import as_floats
from sdv_nogan2.checks.faults.fault import percent
from sdv_nogan2.checks.leaks import Leak
from sdv_nogan2.columns.description import Description
from sdv_nogan2.common.fingerprints import cell_fingerprints
from sdv_nogan2.engine.units import MIN_GROUP, Units

DO_NOT_SHARE = "Do not hand this sample over."
REMAKE = f"{DO_NOT_SHARE} Make it again with more privacy, or with another synthesizer."

_GROSS_SHARE = 0.25
"""Of the values of one column. A smoothed column is a little nearer to its own rows than to fresh ones."""

_OVER_SHUFFLED = 10
"""A faithful sample may hit real rows so many times as often as it does with its finest column shuffled."""

_LONGEST_SERIAL = 15

_FEWEST_EXPECTED = 20
"""Rows with new values, and with rare ones, that it takes to tell fresh rows from copied ones."""


class CodedColumn(NamedTuple):
    """A column of both tables as floats, equal where the values are. NaN is a null."""

    name: str
    real: np.ndarray
    made: np.ndarray
    decoys: np.ndarray  # values next to the sample's; none for labels

    @classmethod
    def of(cls, real: pd.Series, made: pd.Series, description: Description) -> "CodedColumn":
        name = str(real.name)
        if description.sdtype in ("numerical", "datetime") or real.dtype.kind in "iuf":
            real_numbers = as_floats(real, description)
            made_numbers = as_floats(made, description)
            return cls(name, real_numbers, made_numbers, _next_to(made_numbers, real_numbers))
        both = pd.concat([real.astype(object), made.astype(object)], ignore_index=True)
        codes, labels = pd.factorize(both)
        numbers = np.append(np.arange(len(labels), dtype=float), np.nan)[codes]
        return cls(name, numbers[: len(real)], numbers[len(real) :], np.empty(0))


def copied_rows(columns: Sequence[CodedColumn], units: Units) -> Iterator[Fault]:
    """Rows that agree with a real one in all these columns."""
    if len(columns) < 2:
        return
    n_real = len(units.of_rows)
    cells = cell_fingerprints(np.array([np.append(column.real, column.made) for column in columns]))
    rows = cells.sum(axis=0)
    finest = max(cells, key=lambda column: len(pd.unique(column[:n_real])))[n_real:]
    shuffled = rows[n_real:] - finest + np.random.default_rng(0).permutation(finest)
    codes = pd.factorize(np.append(rows, shuffled))[0]
    real, made, apart = np.split(codes, [n_real, len(rows)])
    n_holders = units.count(real, codes.max() + 1)
    leak = Leak.weigh([], n_holders[made] > 0, [n_holders[real] > 1])
    # In a planned study no two real rows agree, and yet there are few rows that could be. Shuffling shows that.
    in_a_small_space = _OVER_SHUFFLED * int(np.count_nonzero(n_holders[apart]))
    half_of_the_new = (len(made) - leak.by_chance) / 2
    limit = float(max(leak.limit, min(in_a_small_space, half_of_the_new)))
    if leak.excess > limit:
        sentence = (
            f"{leak.n_found:,} of {leak.n_at_risk:,} rows are copies of real ones, "
            f"where chance gives {leak.by_chance:,.0f}."
        )
        yield Fault("copies", (), leak.excess / limit, sentence, REMAKE)


def copied_values(column: CodedColumn, units: Units) -> Iterator[Fault]:
    """Values that come back on their own, as a salary or an address would."""
    is_known = ~np.isnan(column.real)
    distinct, real = np.unique(column.real[is_known], return_inverse=True)
    made = column.made[~np.isnan(column.made)]
    if not len(distinct) or not len(made):
        return
    n_holders = units.take(is_known).count(real, len(distinct))

    def are_rare(values: np.ndarray) -> np.ndarray:
        places = np.searchsorted(distinct, values).clip(max=len(distinct) - 1)
        return (distinct[places] == values) & _is_rare(n_holders[places])

    controls = [_is_rare(n_holders[real] - 1), are_rare(column.decoys[~np.isnan(column.decoys)])]
    leak = Leak.weigh([column.name], are_rare(made), controls)
    size = leak.excess / max(leak.limit, _GROSS_SHARE * leak.n_at_risk)
    if size > 1:
        sentence = (
            f"{column.name!r} holds real values that few units have in {percent(leak.n_found / leak.n_at_risk)} "
            f"of rows, where chance gives {percent(leak.by_chance / leak.n_at_risk)}."
        )
        advice = f"{DO_NOT_SHARE} If the column belongs to nobody, name it in public_columns."
        yield Fault("leak", (column.name,), size, sentence, advice)


def recur_as_in_fresh_rows(columns: Sequence[CodedColumn], units: Units) -> bool:
    """Whether the sample has new combinations, and rare real ones, within twice as often as fresh rows would.

    A copier has no new ones, and a synthesizer that keeps only what is common has no rare ones.
    """
    cells = cell_fingerprints(np.array([np.append(column.real, column.made) for column in columns]))
    codes = pd.factorize(cells.sum(axis=0))[0]
    real, made = np.split(codes, [len(units.of_rows)])
    n_holders = units.count(real, codes.max() + 1)
    n_others = n_holders[real] - 1
    for expected, found in (
        (n_others == 0, n_holders[made] == 0),
        (_is_rare(n_others), _is_rare(n_holders[made])),
    ):
        is_telling = expected.mean() * min(len(real), len(made)) >= _FEWEST_EXPECTED
        if not is_telling or not 1 / 2 < found.mean() / expected.mean() < 2:
            return False
    return True


def is_serial(ids: pd.Series) -> bool:
    """Whether ids only count, as "P001" to "P500" do. A sample that counts too repeats them, and tells nothing."""
    parts = (
        ids.dropna().drop_duplicates().astype(str).str.extract(rf"^(\D*)(\d{{1,{_LONGEST_SERIAL}}})(?:\.0)?$")
    )
    if parts.empty or parts[1].isna().any() or parts[0].nunique() > 1:
        return False
    return bool(np.ptp(parts[1].to_numpy(float)) < MIN_GROUP * len(parts))


def _is_rare(n_holders: np.ndarray) -> np.ndarray:
    return (n_holders > 0) & (n_holders < MIN_GROUP)


def _next_to(made: np.ndarray, real: np.ndarray) -> np.ndarray:
    """One usual step on. Where the real values fill a grid, as a year's days do, these hit them just as often."""
    steps = np.diff(np.unique(real[np.isfinite(real)]))
    if not len(steps):
        return np.empty(0)
    return made + np.quantile(steps, 0.25, method="lower")
