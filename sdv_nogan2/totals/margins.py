"""The one form that every control total is brought to."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, common_total, totals_agree
from sdv_nogan2.totals.forms import Entries, as_numbers, flatten, some
from sdv_nogan2.totals.labels import Labels, match_labels, spelling_key

MAX_MARGIN_CELLS = 1_000_000
SUM_WORDS = {"all", "total", "totals", "grand total", "sum"}


@dataclass(frozen=True, eq=False)
class Margin:
    """Targets for every combination of the labels of one or more columns."""

    labels: tuple[Labels, ...]
    targets: np.ndarray
    """An axis for each of `labels`. A combination that was left out is zero."""
    given_total: float
    """What the targets summed to before they were reconciled with other margins."""

    @property
    def columns(self) -> tuple[Hashable, ...]:
        return tuple(labels.column for labels in self.labels)

    @property
    def name(self) -> str:
        return " × ".join(map(str, self.columns))


def parse_marginals(
    marginals: Any, sample: pd.DataFrame, total_tolerance: float = TOTAL_TOLERANCE
) -> list[Margin]:
    """Read control totals, match their labels to `sample`, and scale them to one total.

    `marginals` is a margin, a list of margins, or a dict of them by column name or tuple of names. A margin
    is a labelled Series, a long or cross-tab DataFrame, or a dict, of counts or shares. The first margin in
    counts sets the total, which is 1 if all are shares.
    """
    margins = [_margin(entries, sample) for entries in flatten(marginals, sample.columns)]
    total = common_total(
        [margin.given_total for margin in margins], [repr(margin.name) for margin in margins], total_tolerance
    )
    return [replace(margin, targets=margin.targets * (total / margin.given_total)) for margin in margins]


def require_match(labels: Labels, sample: pd.Series) -> None:
    """Labels that match no value at all are a slip, such as another coding, and never new categories."""
    if len(sample) and (labels.index_of(sample) < 0).all():
        raise InputError(
            f"The totals for column {labels.column!r} are labelled {some(labels.names)}, but the sample "
            f"holds {some(sample.unique())}. Label them as in the sample."
        )


def _margin(entries: Entries, sample: pd.DataFrame) -> Margin:
    what = f"the totals for {some(entries.columns)}"
    factorized = [pd.factorize(labels, use_na_sentinel=False) for labels in entries.labels]
    shape = tuple(len(names) for _, names in factorized)
    if math.prod(shape) > MAX_MARGIN_CELLS:
        raise InputError(
            f"There are {math.prod(shape):,} combinations in {what}, and the limit is {MAX_MARGIN_CELLS:,}. "
            "Merge labels, or give several margins over fewer columns."
        )
    index = pd.MultiIndex.from_arrays(entries.labels) if len(shape) > 1 else pd.Index(entries.labels[0])
    amounts = as_numbers(entries.amounts.set_axis(index), f"In {what}, the amount for")
    if not amounts.any():
        raise InputError(f"No amount in {what} is above zero. Give counts or shares.")
    cells = np.ravel_multi_index([codes for codes, _ in factorized], shape)
    if (repeated := pd.Index(cells).duplicated()).any():
        raise InputError(f"In {what}, {some(index[repeated][:1])} appears twice. Give each label once.")
    targets = np.zeros(shape)
    targets.flat[cells] = amounts

    matched = []
    for axis, (column, (_, distinct)) in enumerate(zip(entries.columns, factorized, strict=True)):
        names = list(distinct)
        if (position := _sum_row(names, np.moveaxis(targets, axis, 0), sample[column])) is not None:
            del names[position]
            targets = np.delete(targets, position, axis)
        matched.append(match_labels(names, sample[column]))
        require_match(matched[-1], sample[column])
    return Margin(tuple(matched), targets, float(targets.sum()))


def _sum_row(names: list[Any], targets: np.ndarray, sample: pd.Series) -> int | None:
    """The position of a "Total" row, as cross-tabs and published tables have."""
    for position, name in enumerate(names):
        if isinstance(name, str) and spelling_key(name) in SUM_WORDS and not sample.isin([name]).any():
            stated = targets[position].sum()
            if not totals_agree(stated, targets.sum() - stated, TOTAL_TOLERANCE):
                raise InputError(
                    f"The row {name!r} of the totals for {sample.name!r} is not the sum of the others. "
                    "Correct it, or leave it out."
                )
            return position
    return None
