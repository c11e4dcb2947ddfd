"""Warn of what a fit lost. Each warning is worked out from noisy answers and public quantities alone."""

from collections.abc import Sequence

import numpy as np

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.model.private.fields import Field
from sdv_nogan2.model.private.margins import NoisyMargin
from sdv_nogan2.model.private.measuring import Measured
from sdv_nogan2.model.private.schemes import LabelScheme, Scheme
from sdv_nogan2.model.private.writing import NOTABLE_SHARE

_MOST_NOISE = 0.5
"""As a share of the rows in a column's average cell. With more, its counts say little more than a guess does."""

_CELLS_OF_A_LOST_COLUMN = 50
"""Finding a column's labels or range takes about as many rows as measuring so many cells."""


def warn_of_losses(fields: Sequence[Field], measured: Measured, aliased: Sequence[str]) -> None:
    """`aliased` names the columns in which some labels were made up."""
    empty: list[str] = []
    withheld: list[str] = []
    constant: list[str] = []
    are_drowned: list[bool] = []
    for field, margin, cells in zip(fields, measured.margins, measured.cells, strict=True):
        if field.is_presence:
            continue
        are_drowned.append(_is_drowned(margin, measured.n_rows))
        scheme = margin.scheme
        if not cells.any():
            empty.append(field.name)
        elif isinstance(scheme, LabelScheme):
            if np.mean(cells == scheme.other) > NOTABLE_SHARE:
                withheld.append(field.name)
            elif len(scheme.labels) == 1 and not field.has_domain:
                constant.append(field.name)
    if 2 * sum(are_drowned) > len(are_drowned):
        warn_user(
            f"This fit is nearly all noise: in {sum(are_drowned)} of {len(are_drowned)} columns, the noise is "
            "about as large as the counts. Do not rely on its samples. Use "
            "fewer columns, more units, or a larger epsilon. Fitting again spends the budget again."
        )
    if empty:
        warn_user(
            f"Too few readable values of {empty} showed through the noise, so they are null. Give their domain "
            "or datetime_format, more units, or a larger epsilon."
        )
    if withheld:
        warn_user(
            f"Many rows of {withheld} have labels that are outside the domain, or too rare to release. "
            "If the labels are public, list them all in domain."
        )
    if constant:
        warn_user(
            f"Only one label of each of {constant} showed through the noise, so samples have no other. If there "
            "are rare ones, list them all in domain."
        )
    if aliased:
        warn_user(
            f"Labels of {list(aliased)} look personal, so samples have made-up ones in their place. If the "
            "labels are public, list them all in domain."
        )


def _is_drowned(margin: NoisyMargin, n_rows: int) -> bool:
    n_cells = int(np.count_nonzero(margin.is_used))
    if _is_lost(margin.scheme):
        n_cells = _CELLS_OF_A_LOST_COLUMN
    return margin.noise > _MOST_NOISE * n_rows / n_cells


def _is_lost(scheme: Scheme) -> bool:
    """Whether no range, or no choice of labels, showed through the noise."""
    if isinstance(scheme, LabelScheme):
        return len(scheme.labels) <= 1
    return scheme.is_empty
