"""The totals to fit: checked, and reconciled zone by zone.

Controls that between them count every record once imply a total. In each zone these totals must agree as
rounded figures would, and are scaled to one of them: that of the smaller zones inside it, or else the
control that counts everyone, or else the first.
"""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import sums_to_one, totals_agree
from sdv_nogan2.population.controls import Measure
from sdv_nogan2.population.geography import Geography
from sdv_nogan2.population.sample import HOUSEHOLDS, PERSONS
from sdv_nogan2.totals.forms import as_numbers, some


@dataclass(frozen=True)
class Targets:
    """For each measure, a number for each zone of its geography."""

    given: dict[Measure, np.ndarray]
    reconciled: dict[Measure, np.ndarray]
    households: np.ndarray | None
    """The number in each of the finest zones, where the controls imply it."""


@dataclass
class _Group:
    """Controls that share no record."""

    members: list[Measure]
    covered: np.ndarray

    @property
    def is_complete(self) -> bool:
        return self.members[0].margin is not None or bool(self.covered.all())

    @property
    def name(self) -> str:
        return some([measure.name for measure in self.members], 4)


def reconcile(measures: list[Measure], geographies: list[Geography], tolerance: float) -> Targets:
    given: dict[Measure, np.ndarray] = {}
    for geography in geographies:
        given |= _numbers([measure for measure in measures if measure.geography is geography])
    _require_records(given)
    reconciled = dict(given)
    finest: dict[str, np.ndarray] = {}
    notes = []
    for geography in geographies:
        for table in (HOUSEHOLDS, PERSONS):
            groups = _groups([m for m in measures if m.geography is geography and m.table == table])
            sums = [np.sum([given[member] for member in group.members], axis=0) for group in groups]
            shares = [_are_shares(group, own, given) for group, own in zip(groups, sums, strict=True)]
            counted = [k for k, group in enumerate(groups) if group.is_complete and not shares[k]]
            if table in finest:
                total = np.bincount(geography.holder, finest[table], minlength=len(geography.ids))
                source = f"its zones by {geographies[0].name!r}"
            elif counted:
                first = min(counted, key=lambda k: len(groups[k].members) > 1)
                total, source = sums[first], groups[first].name
            elif any(shares):
                raise InputError(
                    f"{groups[shares.index(True)].name} are shares. Add a column that counts the {table}."
                )
            else:
                continue
            for group, own, is_share in zip(groups, sums, shares, strict=True):
                if not is_share:
                    notes += _compare(group, own, total, source, tolerance)
                if group.is_complete:
                    scale = np.divide(total, own, out=np.zeros(len(own)), where=own > 0)
                    reconciled |= {member: given[member] * scale for member in group.members}
            if geography is geographies[0]:
                finest[table] = total
    if notes:
        more = f" So are {len(notes) - 1:,} more; the fit report has both figures." if len(notes) > 1 else ""
        warnings.warn(f"{notes[0]} The second is scaled to the first.{more}", stacklevel=4)
    return Targets(given, reconciled, finest.get(HOUSEHOLDS))


def _numbers(measures: list[Measure]) -> dict[Measure, np.ndarray]:
    if not measures:
        return {}
    # An empty zone often has its zero in one column and blanks in the rest.
    cells = pd.concat([measure.given for measure in measures], axis=1, ignore_index=True)
    zeros = cells.isin([0])
    empty = zeros.any(axis=1) & (zeros | cells.isna()).all(axis=1)
    return {
        measure: as_numbers(
            measure.given.where(~empty, 0),
            f"The control {measure.name!r} of {measure.geography.name}",
            signed=bool((measure.amounts < 0).any()),
        )
        for measure in measures
    }


def _require_records(given: dict[Measure, np.ndarray]) -> None:
    for measure, numbers in given.items():
        if numbers.any() and not measure.amounts.any():
            zone = int(np.flatnonzero(numbers)[0])
            raise InputError(
                f"The control {measure.name!r} is {numbers[zone]:,.10g} in "
                f"{measure.geography.zone_name(zone)}, "
                f"but none of the sample's {measure.table} count towards it. Check its label, merge it with "
                "another, or add such records to the sample. "
                "If it counts blanks that a file spells NA, read the file with --missing NA."
            )


def _groups(measures: list[Measure]) -> list[_Group]:
    """A margin's labels form a group. Any other count joins the latest that it does not overlap."""
    groups: list[_Group] = []
    for measure in measures:
        if measure.amounts.dtype != bool or (measure.margin is None and not measure.amounts.any()):
            continue
        for group in reversed(groups):
            if group.members[0].margin == measure.margin and not (group.covered & measure.amounts).any():
                group.members.append(measure)
                group.covered |= measure.amounts
                break
        else:
            groups.append(_Group([measure], measure.amounts.copy()))
    return groups


def _are_shares(group: _Group, sums: np.ndarray, given: dict[Measure, np.ndarray]) -> bool:
    fractional = any((given[member] % 1).any() for member in group.members)
    return group.is_complete and fractional and all(map(sums_to_one, sums[sums > 0]))


def _compare(group: _Group, own: np.ndarray, total: np.ndarray, source: str, tolerance: float) -> list[str]:
    """A note for each zone whose totals differ a little. Raises where they differ a lot."""
    measure = group.members[0]
    notes = []
    for zone in np.flatnonzero(
        ~np.isclose(own, total, rtol=1e-9) & (group.is_complete | (own > total))
    ).tolist():
        both = (
            f"In {measure.geography.zone_name(zone)}, "
            f"the {measure.table} number {total[zone]:,.10g} by {source} "
            f"and {own[zone]:,.10g} by {group.name}."
        )
        if not totals_agree(total[zone], own[zone], tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, "
                "add any category that is left out, "
                f"or raise the total tolerance from {tolerance}."
            )
        if group.is_complete:
            notes.append(both)
    return notes
