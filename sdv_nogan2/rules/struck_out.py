"""The rules that a search is not to find."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sdv_nogan2.engine.rule import Rule

Names = frozenset[str]


@dataclass(frozen=True)
class StruckOut:
    """A rule is known by its set of columns, so that it cannot come back turned round, or with another constant."""

    is_everything: bool = False
    by_user: frozenset[Names] = frozenset()  # no rule of any kind may tie just these
    by_trial: frozenset[Names] = frozenset()  # only an order or an exclusion may

    def with_users(self, rules: Iterable[Rule], names: Sequence[str]) -> "StruckOut":
        return replace(self, by_user=self.by_user | _keys(rules, names))

    def with_trials(self, rules: Iterable[Rule], names: Sequence[str]) -> "StruckOut":
        return replace(self, by_trial=self.by_trial | _keys(rules, names))


def _keys(rules: Iterable[Rule], names: Sequence[str]) -> set[Names]:
    return {frozenset(names[column] for column in rule.named) for rule in rules}
