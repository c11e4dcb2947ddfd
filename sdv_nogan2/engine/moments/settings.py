"""What a user may set: the terms of the loss, and the runs that lower it."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from sdv_nogan2.errors import InputError

Function = str | Callable[[np.ndarray], np.ndarray]

BINS = "bins"
LOSSES = ("sum", "max", "squares")


def _rank(values: np.ndarray) -> np.ndarray:
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[position]


FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": np.asarray,
    "abs": np.abs,
    "square": np.square,
    "inverse": lambda values: 1 / (0.01 + np.abs(values)),
    "log": lambda values: np.sign(values) * np.log1p(np.abs(values)),
    "rank": _rank,
}


@dataclass(frozen=True)
class Term:
    """A kind of correlation that `loss="moments"` keeps, for every pair or triple of columns.

    For columns X and Y, the sample is given the training table's correlation of g(X) with h(Y). With `k`,
    it is given the mean of g(X) h(Y) k(Z) for three columns, each factor standardised.

    Args:
        g: "identity", "abs", "square", "inverse", "log", "rank", "bins" (indicators of quantile bins),
            or a callable from an array to an array. Categories always enter as indicators.
        h: The same, for the second column. By default, `g`.
        k: The same, for a third column. It makes the term three-way.
        weight: How much the term counts. By default it adapts during each run.

    Raises:
        InputError: If a function is unknown, or the weight is not a finite number of 0 or more.

    Example:
        Pearson's correlations, and those of each square with each other column:

        >>> from sdv_nogan2 import Term
        >>> terms = [Term("identity", weight=0.7), Term("square", "identity", weight=0.3)]
        >>> [term.functions for term in terms]
        [('identity', 'identity'), ('square', 'identity')]
    """

    g: Function
    h: Function | None = None
    k: Function | None = None
    weight: float | None = None

    def __post_init__(self) -> None:
        for function in self.functions:
            if not (callable(function) or (isinstance(function, str) and function in (*FUNCTIONS, BINS))):
                raise InputError(
                    f"A term's function is {function!r}. Give a callable or one of {[*FUNCTIONS, BINS]}."
                )
        if self.weight is not None:
            _check_amount("A term's weight", self.weight)

    @property
    def functions(self) -> tuple[Function, ...]:
        """One function for each column that the term joins."""
        second = self.g if self.h is None else self.h
        if self.k is None:
            return self.g, second
        return self.g, second, self.k


@dataclass(frozen=True)
class Run:
    """One round of swaps under `loss="moments"`, which starts from the table that the run before it left.

    A run proposes to swap two values within a column, and makes the swap if that lowers its loss.

    Args:
        probabilities: How often each column is picked for a swap, as {name: share}; or a list of
            names, whose shares then adapt. Other columns stay put. By default all flagged columns move.
        flags: The names of the columns that count in the loss. By default, all.
        proposals_per_row: Swaps to propose for each row. By default, 30 for each column that moves.
        batches: Parts into which the rows are split. Each is worked on in turn, under the whole loss.
        loss: A pair of columns is as far off as its worst weighted term. "sum" adds up the pairs and
            "max" takes the worst. "squares" adds up the square of every weighted term.
        temperature: Above 0, a swap that adds x / rows to the loss passes with probability
            exp(-x / temperature). It falls to 0 in the course of each batch.
        terms: This run's own terms. By default, the synthesizer's.
        guided: Propose rare rows, and towards the end wrong ones, more often. The paper picks all alike.

    Raises:
        InputError: If an argument is out of range, or a column would move without being flagged.

    Example:
        Place two measurements first, and then the species given them:

        >>> from sdv_nogan2 import Run
        >>> sizes = Run(flags=["bill_length_mm", "body_mass_g"], proposals_per_row=100)
        >>> labels = Run({"species": 1, "sex": 0}, loss="squares", temperature=0.01)
        >>> labels.moving
        ['species']
    """

    probabilities: Mapping[Hashable, float] | Sequence[Hashable] | None = None
    flags: Sequence[Hashable] | None = None
    proposals_per_row: float | None = None
    batches: int = 1
    loss: str = "sum"
    temperature: float = 0.0
    terms: Sequence[Term] | None = None
    guided: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.probabilities, Mapping):
            for name, share in self.probabilities.items():
                _check_amount(f"The probability of column {name!r}", share)
            if not any(self.probabilities.values()):
                raise InputError(f"The probabilities {self.probabilities} move no column. Make one positive.")
            object.__setattr__(self, "probabilities", dict(self.probabilities))
        elif self.probabilities is not None:
            object.__setattr__(self, "probabilities", _names("probabilities", self.probabilities))
        if self.flags is not None:
            object.__setattr__(self, "flags", _names("flags", self.flags))
            unflagged = [name for name in self.moving or () if name not in self.flags]
            if unflagged:
                raise InputError(f"Columns {unflagged} would move without counting. Add them to flags.")
        if self.proposals_per_row is not None:
            _check_amount("proposals_per_row", self.proposals_per_row)
        if isinstance(self.batches, bool) or not isinstance(self.batches, Integral) or self.batches < 1:
            raise InputError(f"batches is {self.batches!r}. Give a whole number, 1 or more.")
        if self.loss not in LOSSES:
            raise InputError(f"A run's loss is {self.loss!r}. Give one of {list(LOSSES)}.")
        _check_amount("temperature", self.temperature)
        check_settings(self.terms, None)

    @property
    def moving(self) -> list[Hashable] | None:
        """The columns that `probabilities` lets move; None if it was not given."""
        if isinstance(self.probabilities, Mapping):
            return [name for name, share in self.probabilities.items() if share > 0]
        if self.probabilities is None:
            return None
        return list(self.probabilities)


def check_settings(terms: Sequence[Term] | None, runs: Sequence[Run] | None) -> None:
    """Refuse anything but None or a list of the right objects. Needs no data."""
    for name, given, kind in (("terms", terms, Term), ("runs", runs, Run)):
        is_list = isinstance(given, list | tuple) and given and all(isinstance(one, kind) for one in given)
        if given is not None and not is_list:
            raise InputError(f"{name} is {given!r}. Give a list of one or more {kind.__name__}, or None.")
    if terms is not None and all(term.weight == 0 for term in terms):
        raise InputError("Every term has weight 0. Make one positive, or leave the weights out.")


def function_name(function: Function) -> str:
    """What to call a term's function in tables and messages."""
    if isinstance(function, str):
        return function
    return getattr(function, "__name__", type(function).__name__)


def _names(argument: str, given: Any) -> tuple[Hashable, ...]:
    """`given` as a tuple of column names, which must not be empty."""
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    names = tuple(given) if is_list else ()
    if not names:
        raise InputError(f"{argument} is {given!r}. Give a list of one or more column names.")
    return names


def _check_amount(what: str, value: Any) -> None:
    """Refuse anything but a finite number of 0 or more."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise InputError(f"{what} is {value!r}. Give a finite number, 0 or more.")
