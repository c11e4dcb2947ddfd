"""Columns that are wrong on their own: in their nulls, their labels or their distribution."""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults.columns import SINGLE_PRECISION, ComparedColumn
from sdv_nogan2.checks.faults.contrast import FALSE_ALARMS, Contrast
from sdv_nogan2.checks.faults.fault import Fault, percent
from sdv_nogan2.checks.faults.rows import Distribution, Rows

GROSS_SHARE = 0.06
"""A share of the rows must move by this much to matter."""

_ADVICE = (
    "Do not rely on this column. See that its sdtype is right, and that no rule that was found spoils it."
)
_ADVICE_IF_MADE_UP = "If its labels belong to nobody, name it in public_columns."


def spoilt_columns(contrast: Contrast, columns: Sequence[ComparedColumn]) -> Iterator[Fault]:
    n_tests = sum(2 + len(column.labels) for column in columns)
    critical = contrast.critical(n_tests)
    for column in columns:
        yield from _moved_nulls(contrast, column, critical)
        if contrast.real.cells[column.name].is_null.all() or contrast.made.cells[column.name].is_null.all():
            continue
        if column.labels:
            yield from _moved_labels(contrast, column, critical)
        if column.is_quantity:
            yield from _moved_distribution(contrast, column, n_tests)


def _moved_nulls(contrast: Contrast, column: ComparedColumn, critical: float) -> Iterator[Fault]:
    name = column.name
    real = contrast.real.share(contrast.real.cells[name].is_null)
    made = contrast.made.share(contrast.made.cells[name].is_null)
    size = _size(contrast, real, made, contrast.real.n_independent(name), critical)
    if size > contrast.least_size:
        sentence = f"{name!r} is null in {percent(made)} of rows, and in {percent(real)} of the real ones."
        yield Fault("column", (name,), size, sentence, _ADVICE)


def _moved_labels(contrast: Contrast, column: ComparedColumn, critical: float) -> Iterator[Fault]:
    name = column.name
    real = _label_shares(contrast.real, column)
    made = _label_shares(contrast.made, column)
    n_real = _n_known(contrast.real, name)

    shared = float(made.sum())
    size = _size(contrast, column.shared_share, min(shared, column.shared_share), n_real, critical)
    if size > contrast.least_size and shared < column.shared_share / 2:
        sentence = (
            f"{name!r} has other labels: {percent(shared)} of its values are ones that real rows share, "
            f"against {percent(real.sum())}."
        )
        yield Fault("column", (name,), size, sentence, _ADVICE_IF_MADE_UP)
        return
    if size > contrast.least_size:
        sentence = (
            f"{name!r} holds its usual labels in {percent(shared)} of rows, against {percent(real.sum())}."
        )
        yield Fault("column", (name,), size, sentence, _ADVICE)

    worst = int(np.abs(real - made).argmax())
    size = _size(contrast, real[worst], made[worst], n_real, critical)
    if size > contrast.least_size:
        sentence = (
            f"{name!r} is {column.labels[worst]!r} in {percent(made[worst])} of rows, "
            f"and in {percent(real[worst])} of the real ones."
        )
        yield Fault("column", (name,), size, sentence, _ADVICE)


def _moved_distribution(contrast: Contrast, column: ComparedColumn, n_tests: int) -> Iterator[Fault]:
    """By the test of Kolmogorov and Smirnov."""
    name = column.name
    real = contrast.real.distribution(name)
    made = contrast.made.distribution(name)
    precision = 0.0 if contrast.is_strict or column.is_date else SINGLE_PRECISION
    too_low = _excess_below(made, real, precision)
    too_high = _excess_below(real, made, precision)
    gap = max(too_low, too_high)

    n_real = _n_known(contrast.real, name)
    n_made = n_real * np.sum(~contrast.made.cells[name].is_null) / np.sum(~contrast.real.cells[name].is_null)
    by_chance = np.sqrt(np.log(2 * n_tests / FALSE_ALARMS) / 2 * (1 / n_real + 1 / n_made))
    size = float(gap / max(GROSS_SHARE, by_chance * contrast.allowance))
    if size > contrast.least_size:
        down, up = ("early", "late") if column.is_date else ("low", "high")
        direction = down if too_low > too_high else up
        sentence = f"{name!r} has another distribution: {percent(gap)} of its values are too {direction}."
        yield Fault("column", (name,), size, sentence, _ADVICE)


def _excess_below(first: Distribution, second: Distribution, precision: float) -> float:
    """The most by which the first's share up to any value exceeds the second's, to within a relative `precision`."""
    spread = first.distinct[-1] - first.distinct[0]
    slack = np.minimum(precision * np.abs(first.distinct), spread / 1000 or np.inf)
    return float((first.shares_below[1:] - second.share_up_to(first.distinct + slack)).max())


def _label_shares(rows: Rows, column: ComparedColumn) -> np.ndarray:
    """Among the values that are not null."""
    codes = rows.codes(column.name)
    is_known = ~np.isnan(codes)
    masses = np.bincount(codes[is_known].astype(int), rows.weights[is_known], len(column.labels) + 1)
    return masses[:-1] / masses.sum()


def _n_known(rows: Rows, name: str) -> float:
    return rows.n_independent(name) * (1 - rows.share(rows.cells[name].is_null))


def _size(contrast: Contrast, real: float, made: float, n_real: float, critical: float) -> float:
    """Of the difference between two shares."""
    size = abs(real - made) / GROSS_SHARE
    if size <= contrast.least_size:
        return float(size)
    return float(min(size, contrast.shares_apart(np.array(real), np.array(made), n_real) / critical))
