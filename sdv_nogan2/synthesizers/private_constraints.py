"""Which of SDV's constraints a differentially private fit can keep, and how."""

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from sdv import cag

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.fitting_privately import Joined
from sdv_nogan2.synthesizers.builtin_constraints import as_rule, parameters_of


def refuse(what: str, why: str, remedy: str) -> NoReturn:
    raise InputError(f"{what} cannot be differentially private, since {why}. {remedy}.")


def made_anew(constraints: Iterable[Any]) -> list[Any]:
    """Built-in constraints, from their parameters alone: one that was fitted before holds that table's values."""
    fresh = []
    for constraint in constraints:
        kind = type(constraint)
        if as_rule(constraint) is None:
            refuse(
                f"A {kind.__name__}", "it is fitted to the real rows", "Use a built-in constraint, or rules"
            )
        fresh.append(kind(**parameters_of(constraint)))
    return fresh


def refuse_overlaps(constraints: Iterable[Any]) -> None:
    """Columns with fixed combinations are measured as one, and a column can be in only one such group."""
    names = pd.Index([name for one in constraints for name in parameters_of(one).get("column_names", [])])
    if names.has_duplicates:
        raise InputError(
            f"Two constraints fix the combinations of {names[names.duplicated()][0]!r}. "
            "Give one FixedCombinations of all their columns."
        )


def joined_columns(constraints: Iterable[Any]) -> Joined:
    """The combinations of one-hot columns are public. Any others must be learnt."""
    joined: dict[tuple[str, ...], list[tuple[Any, ...]] | None] = {}
    for constraint in constraints:
        names = tuple(parameters_of(constraint).get("column_names", ()))
        if isinstance(constraint, cag.OneHotEncoding):
            joined[names] = [tuple(row) for row in np.eye(len(names), dtype=int).tolist()]
        elif isinstance(constraint, cag.FixedCombinations):
            joined[names] = None
    return joined
