"""One thing that is wrong with a sample."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

Kind = Literal[
    "copies",  # real rows came back
    "leak",  # so did values that few parties hold
    "layout",  # a column is missing, or holds another type
    "effect",  # a term of an analysis that the user named has moved
    "impossible",  # rows break a sign, an order or an exclusion
    "column",  # its nulls, labels or distribution are spoilt
    "total",
    "relation",  # between two columns
    "persistence",  # a unit's rows are less alike than they should be
]
GRAVEST_FIRST = get_args(Kind)
LEAKS = ("copies", "leak")


class Fault(NamedTuple):
    """Its words show no value that few units hold."""

    kind: Kind
    columns: tuple[str, ...]
    size: float  # the difference over the largest that would pass, so over 1
    sentence: str
    advice: str


def worst_of_each(faults: Iterable[Fault]) -> list[Fault]:
    """The largest fault of each kind in each set of columns, largest first."""
    worst: dict[tuple[Kind, frozenset[str]], Fault] = {}
    for fault in sorted(faults, key=lambda fault: -fault.size):
        worst.setdefault((fault.kind, frozenset(fault.columns)), fault)
    return list(worst.values())


def percent(share: float) -> str:
    """Rounded, so that it counts nobody."""
    if 0 < share < 0.01:
        return "under 1%"
    return f"{share:.0%}"
