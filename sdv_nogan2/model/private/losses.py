"""Warn of what a fit lost. Each warning is worked out from noisy answers and public quantities alone."""

import warnings
from collections.abc import Sequence

import numpy as np

from sdv_nogan2.model.private.fields import Field, Labelled
from sdv_nogan2.model.private.margins import Margin
from sdv_nogan2.model.private.rounds import Release
from sdv_nogan2.model.private.views import Bins, Labels
from sdv_nogan2.model.private.writing import NOTABLE_SHARE

_ONE_LABEL = len(Labels([("",)]))
_MOST_NOISE = 0.5
"""As a share of the rows in a column's average cell. With more, its counts say little more than a guess does."""

_CELLS_OF_A_LOST_COLUMN = 50
"""Finding a column's labels or range takes about as many rows as measuring so many cells."""


def warn_of_losses(fields: Sequence[Field], measured: Release, aliased: Sequence[str]) -> None:
    """`aliased` names the columns in which some labels were made up."""
    empty: list[str] = []
    withheld: list[str] = []
    constant: list[str] = []
    are_drowned: list[bool] = []
    for field, margin, own in zip(fields, measured.margins, measured.cells, strict=True):
        if isinstance(field, Labelled) and field.is_presence:
            continue
        are_drowned.append(_is_drowned(margin, measured.n_rows))
        if not own.any():
            empty.append(field.name)
        elif isinstance(margin.scheme, Labels) and np.mean(own == len(margin.scheme) - 1) > NOTABLE_SHARE:
            withheld.append(field.name)
        elif isinstance(field, Labelled) and field.labels is None and len(margin.scheme) == _ONE_LABEL:
            constant.append(field.name)
    if 2 * sum(are_drowned) > len(are_drowned):
        _warn(
            f"This fit is nearly all noise: in {sum(are_drowned)} of {len(are_drowned)} columns, the noise is "
            "about as large as the counts. Do not rely on its samples. Use "
            "fewer columns, more units, or a larger epsilon. Fitting again spends the budget again."
        )
    if empty:
        _warn(
            f"Too few readable values of {empty} showed through the noise, so they are null. Give their domain "
            "or datetime_format, more units, or a larger epsilon."
        )
    if withheld:
        _warn(
            f"Many rows of {withheld} have labels that are outside the domain, or too rare to release. "
            "If the labels are public, list them all in domain."
        )
    if constant:
        _warn(
            f"Only one label of each of {constant} showed through the noise, so samples have no other. If there "
            "are rare ones, list them all in domain."
        )
    if aliased:
        _warn(
            f"Labels of {list(aliased)} look personal, so samples have made-up ones in their place. If the "
            "labels are public, list them all in domain."
        )


def _is_drowned(margin: Margin, n_rows: int) -> bool:
    n_cells = int(np.count_nonzero(margin.is_used))
    if _is_lost(margin.scheme):
        n_cells = _CELLS_OF_A_LOST_COLUMN
    return margin.noise > _MOST_NOISE * n_rows / n_cells


def _is_lost(scheme: Bins | Labels) -> bool:
    """Whether no range, or no choice of labels, showed through the noise."""
    if isinstance(scheme, Labels):
        return len(scheme) <= _ONE_LABEL
    return not np.ptp(scheme.edges)


def _warn(message: str) -> None:
    warnings.warn(message, stacklevel=5)  # the line that called `fit`
