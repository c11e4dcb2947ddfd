"""Draw, compare, correct: a found rule stays only if the sample is no worse for it.

The search for rules goes by evidence in the real rows, and cannot see what a rule will do to a sample. So the fit
draws one, compares it with the real table, and learns again without the rules that may be to blame.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Generic, NamedTuple, TypeVar

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.engine.rule import Rule, rules_by_column
from sdv_nogan2.errors import InputError
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.struck_out import StruckOut

Fitted = TypeVar("Fitted")

_MOST_CORRECTIONS = 2
"""A rule that is struck out may make room for another that is no better."""

_LEAST_GAIN = 0.5
"""In the summed sizes of faults, each of which is over 1. Any two samples differ by a little."""

_LARGEST_SIZE = 5
"""One wild fault must not outweigh all others."""


class Rulebook(NamedTuple):
    """A model's rules."""

    rules: Sequence[Rule]
    listed: Sequence[Rule]
    names: Sequence[str]


class Corrector(Generic[Fitted]):
    """`learn` fits without some rules, `read` gives a fit's rules, and `compare` its trial sample's faults.

    `ignored` are the words of the rules that the user refuses.
    """

    def __init__(
        self,
        learn: Callable[[StruckOut], Fitted],
        read: Callable[[Fitted], Rulebook],
        compare: Callable[[Fitted], list[Fault]],
        ignored: Sequence[str] = (),
    ) -> None:
        self._learn = learn
        self._read = read
        self._compare = compare
        self._ignored = {_plain(text): text for text in ignored}
        self._matched: set[str] = set()

    def best(self, struck_out: StruckOut) -> tuple[Fitted, StruckOut]:
        """The best attempt, and what was struck out of it."""
        best, struck_out = self._attempt(struck_out)
        for _ in range(_MOST_CORRECTIONS):
            rulebook = self._read(best)
            if all(rule.is_firm for rule in rulebook.rules):
                break
            faults = self._compare(best)
            suspects = find_suspects(rulebook, faults)
            if not suspects:
                break
            other, further = self._attempt(struck_out.with_trials(suspects, rulebook.names))
            if _harm(self._compare(other)) > _harm(faults) - _LEAST_GAIN:
                break
            best, struck_out = other, further
        self._refuse_unmatched(self._read(best))
        return best, struck_out

    def _attempt(self, struck_out: StruckOut) -> tuple[Fitted, StruckOut]:
        """The user knows a rule by its words, so it must be found before it can be struck out."""
        while True:
            fitted = self._learn(struck_out)
            if not self._ignored:
                return fitted, struck_out
            rules, _, names = self._read(fitted)
            found = {_plain(rule.describe(names)): rule for rule in rules}
            refused = found.keys() & self._ignored.keys()
            if not refused:
                return fitted, struck_out
            for key in refused & self._matched:
                raise InputError(f"The rule {self._ignored[key]!r} is declared, so it cannot be ignored.")
            self._matched |= refused
            struck_out = struck_out.with_users([found[key] for key in refused], names)

    def _refuse_unmatched(self, rulebook: Rulebook) -> None:
        for text in [text for key, text in self._ignored.items() if key not in self._matched]:
            found = [rule.describe(rulebook.names) for rule in rulebook.listed]
            nearest = get_close_matches(text, found, cutoff=0)
            advice = f"The nearest are {nearest}." if found else "No other rule was found either."
            raise InputError(f"The rule {text!r} was not found, so it cannot be ignored. {advice}")


def find_suspects(rulebook: Rulebook, faults: Sequence[Fault]) -> list[Rule]:
    """The rules that could give way, and that shape a faulty column or one that it is computed from.

    A rule that users are shown is worth more than a relation, and so answers only for its own columns' values. So is
    the gap between two dates.
    """
    shaping = rules_by_column(rule for rule in rulebook.rules if rule.results or not rule.is_firm)
    columns = {name: column for column, name in enumerate(rulebook.names)}
    suspects: dict[Rule, None] = {}
    for fault in faults:
        faulty = [columns[name] for name in fault.columns if name in columns]
        for rule in _soft_rules_behind(faulty, shaping):
            is_gap = isinstance(rule, Formula) and rule.is_gap
            if fault.kind != "relation" or not (is_gap or rule in rulebook.listed):
                suspects[rule] = None
    return list(suspects)


def _soft_rules_behind(columns: list[int], shaping: Mapping[int, Sequence[Rule]]) -> Iterator[Rule]:
    """Firm rules are followed back to their inputs."""
    reached = list(columns)
    for column in reached:
        for rule in shaping[column]:
            if rule.results and column not in rule.results:
                continue
            if rule.is_firm:
                reached += [other for other in rule.columns if other not in reached]
            else:
                yield rule


def _harm(faults: Sequence[Fault]) -> float:
    return sum(min(fault.size, _LARGEST_SIZE) for fault in faults)


def _plain(text: str) -> str:
    return "".join(text.split())
