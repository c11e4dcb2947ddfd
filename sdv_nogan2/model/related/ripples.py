"""Which columns of a drawn table must change, or may have to, when one of them is given a new value."""

from collections.abc import Callable, Sequence

from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.model.groups.siblings import Siblings
from sdv_nogan2.model.related.kinship import HIDDEN


def computed_from(siblings: Siblings, name: str) -> list[str]:
    """The columns that rules compute from it; and where a rule computes it, that rule's inputs."""

    def onward(rule: Rule, names: list[str]) -> Sequence[int]:
        is_result = any(names[column] == name for column in rule.results)
        return rule.columns if is_result else rule.results

    return _reached(siblings, name, onward)


def tied_to(siblings: Siblings, name: str) -> list[str]:
    """The columns that any rule ties to it."""
    return _reached(siblings, name, lambda rule, _: rule.columns)


def _reached(siblings: Siblings, name: str, onward: Callable[[Rule, list[str]], Sequence[int]]) -> list[str]:
    """Of the user's columns, without the one that puts the rows in order."""
    reached = [name]
    for latest in reached:
        for drawer in siblings.drawers:
            names = drawer.names
            rules = [
                rule for rule in drawer.engine.rules if any(names[one] == latest for one in rule.columns)
            ]
            found = {names[column] for rule in rules for column in onward(rule, names)}
            reached += sorted(found.difference(reached))
    movable = {one for one in siblings.codecs if one != siblings.context.time and not one.startswith(HIDDEN)}
    return [one for one in reached[1:] if one in movable]
