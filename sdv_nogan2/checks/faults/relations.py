"""Pairs of columns that go together more, or less, than the real ones do."""

from collections.abc import Iterator, Sequence

import numpy as np

from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.correlations import Change, Paired, correlate_all, weigh_change
from sdv_nogan2.checks.faults.fault import Fault
from sdv_nogan2.checks.faults.features import Feature, values_of
from sdv_nogan2.checks.faults.rows import Rows

GROSS_CHANGE = 0.15
"""A correlation must move by this much to matter."""

_MOST_SUSPECTS = 200
"""All pairs are screened at once. Only so many, those that moved most, get an error of their own."""

ADVICE = (
    "Do not draw conclusions from how these columns go together. To hold a relation, name it in preserve."
)


class Relations:
    """The real correlations among some variables. Numbers count by their ranks, and labels as 0 or 1."""

    def __init__(self, real: Rows, variables: Sequence[Feature]) -> None:
        self._variables = variables
        self._correlations = _correlate(real, variables)

    def moved(self, contrast: Contrast, n_tests: int) -> Iterator[Fault]:
        places = [place for place, one in enumerate(self._variables) if one.column in contrast.made.cells]
        variables = [self._variables[place] for place in places]
        gaps = np.abs(_correlate(contrast.made, variables) - self._correlations[np.ix_(places, places)])
        names = np.array([variable.column for variable in variables])
        is_suspect = np.triu(gaps > GROSS_CHANGE * contrast.least_size) & (names[:, None] != names)
        suspects = np.argwhere(is_suspect)[np.argsort(-gaps[is_suspect])[:_MOST_SUSPECTS]]
        for first, second in suspects:
            yield from _moved_pair(contrast, variables[first], variables[second], n_tests)


def _correlate(rows: Rows, variables: Sequence[Feature]) -> np.ndarray:
    return correlate_all(values_of(rows, variables), rows.weights)


def _moved_pair(contrast: Contrast, first: Feature, second: Feature, n_tests: int) -> Iterator[Fault]:
    def paired(rows: Rows) -> Paired:
        return Paired.known(first.values(rows), second.values(rows), rows.weights, rows.units.of_rows)

    change = weigh_change(contrast, paired(contrast.real), paired(contrast.made), GROSS_CHANGE, n_tests)
    if change.size > contrast.least_size:
        sentence = f"The {describe_change(first, second, change)}."
        yield Fault("relation", (first.column, second.column), change.size, sentence, ADVICE)


def describe_change(first: Feature, second: Feature, change: Change) -> str:
    return (
        f"correlation of {_noun(first)} with {_noun(second)} is {_rounded(change.made)}, "
        f"and {_rounded(change.real)} in the real rows"
    )


def _rounded(correlation: float) -> str:
    """Adding zero takes the sign from -0.0."""
    return f"{round(correlation, 2) + 0.0:.2f}"


def _noun(variable: Feature) -> str:
    if variable.aspect == "rank":
        return str(variable)
    return f"whether {variable}"
