"""The totals as they were given, gathered into groups that share no record."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.reconciling import sums_to_one
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.rounded import base_errors, last_digit_errors


@dataclass(frozen=True, eq=False)
class ControlGroup:
    """Controls that count records, and share none. Arrays are (members, zones)."""

    members: list[Measure]
    covered: np.ndarray  # marks the records that a member counts
    figures: Figures
    given: np.ndarray
    is_percent: bool

    @property
    def first(self) -> Measure:
        return self.members[0]

    @property
    def name(self) -> str:
        return some([measure.name for measure in self.members], 4)

    @cached_property
    def sums(self) -> Figures:
        return self.figures.total()[0]

    @property
    def is_complete(self) -> bool:
        """Whether it counts every record."""
        return bool(self.covered.all())

    @property
    def covers_known_values(self) -> bool:
        """Whether it counts every record that has no null in its columns."""
        return bool((self.covered | self.first.nulls).all())

    @cached_property
    def are_shares(self) -> bool:
        if self.is_percent:
            return True
        if not (np.nan_to_num(self.given) % 1).any():
            return False
        sums = self.figures.least.sum(axis=0)
        may_fall_short = (self.sums.is_free | (not self.is_complete)) & (sums < 1)
        return all(map(sums_to_one, sums[(sums > 0) & ~may_fall_short]))

    def loosest(self) -> Figures:
        """With intervals that take in the rounding of the last digit, and each member's doubt."""
        doubts = np.array([np.broadcast_to(member.doubt, self.given.shape[1]) for member in self.members])
        errors = last_digit_errors(self.given, self.are_shares) + doubts
        return self.figures.give_or_take(errors)


def group_controls(measures: list[Measure]) -> list[ControlGroup]:
    """A margin's labels form a group. Any other count joins the latest that it does not overlap."""
    groups: list[tuple[list[Measure], np.ndarray]] = []
    for measure in measures:
        is_count = measure.amounts.dtype == bool and measure.base is None
        if not is_count or (measure.margin is None and not measure.amounts.any()):
            continue
        for members, covered in reversed(groups):
            if _are_alike(members[0], measure) and not (covered & measure.amounts).any():
                members.append(measure)
                covered |= measure.amounts
                break
        else:
            groups.append(([measure], measure.amounts.copy()))
    return [
        ControlGroup(
            members,
            covered,
            Figures.joined([member.figures for member in members], np.stack),
            np.array([member.given for member in members]),
            any(member.is_percent for member in members),
        )
        for members, covered in groups
    ]


def _are_alike(first: Measure, second: Measure) -> bool:
    """Whether they are of the same margin, or of none and written alike."""
    if (first.margin, first.section) != (second.margin, second.section):
        return False
    return first.margin is not None or first.is_percent == second.is_percent


def with_bases(groups: list[ControlGroup]) -> list[ControlGroup]:
    """With the intervals of counts that are rounded to a base. A label that no record has stays at zero."""
    counts = [group for group in groups if not group.are_shares]
    widened = {}
    for group, error in zip(counts, base_errors([group.given for group in counts]), strict=True):
        has_records = np.array([[member.amounts.any()] for member in group.members])
        widened[group] = replace(group, figures=group.figures.give_or_take(error * has_records))
    return [widened.get(group, group) for group in groups]


def require_records(measure: Measure) -> None:
    """Refuse a control that asks for someone, and that no record counts towards."""
    asked = np.nan_to_num(measure.figures.least, neginf=0)
    if asked.any() and not measure.amounts.any():
        zone = int(np.flatnonzero(asked)[0])
        raise InputError(
            f"The control {measure.name!r} is {asked[zone]:,.10g} in {measure.geography.zone_name(zone)}, "
            f"but none of the sample's {measure.table} count towards it. Check its label, merge it with "
            "another, or add such records to the sample. "
            "If it counts blanks that a file spells NA, read the file with --missing NA."
        )
