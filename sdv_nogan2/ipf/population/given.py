"""The totals as they were given: read as numbers, and gathered into groups that share no record."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.reconciling import sums_to_one
from sdv_nogan2.ipf.totals.amounts import are_percentages, as_numbers
from sdv_nogan2.ipf.totals.checks import some

ByMeasure = dict[Measure, np.ndarray]
"""For each control, a number for each zone of its geography."""


@dataclass
class ControlGroup:
    """Controls that count records, and share none."""

    members: list[Measure]
    covered: np.ndarray  # marks the records that a member counts
    sums: np.ndarray  # of the members' totals, in each zone
    is_fractional: bool

    @property
    def first(self) -> Measure:
        return self.members[0]

    @property
    def name(self) -> str:
        return some([measure.name for measure in self.members], 4)

    @property
    def is_complete(self) -> bool:
        """Whether it counts every record."""
        return bool(self.covered.all())

    @property
    def covers_known_values(self) -> bool:
        """Whether it counts every record that has no null in its columns."""
        return bool((self.covered | self.first.nulls).all())

    @property
    def are_shares(self) -> bool:
        if _is_percent(self.first):
            return True
        if not self.is_fractional:
            return False
        sums = self.sums[self.sums > 0]
        if self.is_complete:
            return all(map(sums_to_one, sums))
        return all(total < 1 or sums_to_one(total) for total in sums)

    def admits(self, measure: Measure) -> bool:
        """Whether the control is of the same margin, or of none and written alike, and counts other records."""
        if self.first.margin != measure.margin:
            return False
        if measure.margin is None and _is_percent(self.first) != _is_percent(measure):
            return False
        return not (self.covered & measure.amounts).any()

    def add(self, measure: Measure, numbers: np.ndarray) -> None:
        self.members.append(measure)
        self.covered |= measure.amounts
        self.sums = self.sums + numbers
        self.is_fractional |= _has_fractions(numbers)


def read_given(measures: list[Measure], geographies: list[Geography]) -> ByMeasure:
    """Every control's totals, checked."""
    given: ByMeasure = {}
    for geography in geographies:
        given |= _numbers([measure for measure in measures if measure.geography is geography])
    for measure, numbers in given.items():
        _require_records(measure, numbers)
    return given


def group_controls(measures: list[Measure], given: ByMeasure) -> list[ControlGroup]:
    """A margin's labels form a group. Any other count joins the latest that it does not overlap."""
    groups: list[ControlGroup] = []
    for measure in measures:
        is_count = measure.amounts.dtype == bool
        if not is_count or (measure.margin is None and not measure.amounts.any()):
            continue
        numbers = given[measure]
        for group in reversed(groups):
            if group.admits(measure):
                group.add(measure, numbers)
                break
        else:
            groups.append(ControlGroup([measure], measure.amounts.copy(), numbers, _has_fractions(numbers)))
    return groups


def _is_percent(measure: Measure) -> bool:
    return bool(are_percentages(measure.given).any())


def _has_fractions(numbers: np.ndarray) -> bool:
    return bool((numbers % 1).any())


def _numbers(measures: list[Measure]) -> ByMeasure:
    """The totals of one geography's controls."""
    if not measures:
        return {}
    # An empty zone often has its zero in one column and blanks in the rest.
    cells = pd.concat([measure.given for measure in measures], axis=1, ignore_index=True)
    is_zero = cells.isin([0, "0"])
    is_empty = is_zero.any(axis=1) & (is_zero | cells.isna()).all(axis=1)
    return {
        measure: as_numbers(
            measure.given.where(~is_empty, 0),
            f"The control {measure.name!r} of {measure.geography.name}",
            signed=bool((measure.amounts < 0).any()),
        )
        for measure in measures
    }


def _require_records(measure: Measure, numbers: np.ndarray) -> None:
    if numbers.any() and not measure.amounts.any():
        zone = int(np.flatnonzero(numbers)[0])
        raise InputError(
            f"The control {measure.name!r} is {numbers[zone]:,.10g} in {measure.geography.zone_name(zone)}, "
            f"but none of the sample's {measure.table} count towards it. Check its label, merge it with "
            "another, or add such records to the sample. "
            "If it counts blanks that a file spells NA, read the file with --missing NA."
        )
