"""The totals to fit: checked, and reconciled zone by zone.

Controls that between them count every record once imply a total. In each zone these totals must agree as
rounded figures would, and are scaled to one of them: that of the smaller zones inside it, or else the
control that counts everyone, or else the first. A margin that leaves labels out gains controls for the rest
and for the nulls, by the rule in `totals.apportioning`.
"""

import warnings
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.controls import Measure
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.reconciling import sums_to_one, totals_agree
from sdv_nogan2.ipf.totals.apportioning import Unlisted, apportion, may_be_percentages, sum_to_100
from sdv_nogan2.ipf.totals.coverage import MISSING, REST
from sdv_nogan2.ipf.totals.forms import are_percentages, as_numbers, require_columns, some
from sdv_nogan2.ipf.totals.labels import positions_in


@dataclass
class Targets:
    """For each measure, a number for each zone of its geography."""

    given: dict[Measure, np.ndarray]
    reconciled: dict[Measure, np.ndarray]
    totals: dict[str, np.ndarray] = field(default_factory=dict)
    """The households and the persons in each of the finest zones, where the controls imply them."""

    def add(self, beside: Measure, label: str, records: np.ndarray, numbers: np.ndarray) -> None:
        """A control that the user did not give."""
        name = f"{' & '.join(map(str, beside.margin or [beside.name]))}={label}"
        measure = replace(beside, name=name, amounts=records, is_mean=False)
        self.given[measure], self.reconciled[measure] = np.full(len(numbers), np.nan), numbers


@dataclass
class _Group:
    """Controls that share no record."""

    members: list[Measure]
    covered: np.ndarray
    sums: np.ndarray
    is_fractional: bool

    @property
    def first(self) -> Measure:
        return self.members[0]

    @property
    def is_complete(self) -> bool:
        return bool(self.covered.all())

    @property
    def are_shares(self) -> bool:
        sums = self.sums[self.sums > 0]
        fit_in_one = (
            all(map(sums_to_one, sums))
            if self.is_complete
            else all(one < 1 or sums_to_one(one) for one in sums)
        )
        return _is_percent(self.first) or (self.is_fractional and fit_in_one)

    @property
    def name(self) -> str:
        return some([measure.name for measure in self.members], 4)


def reconcile(
    sample: HouseholdSample,
    measures: list[Measure],
    geographies: list[Geography],
    areas: tuple[Hashable, pd.Series] | None,
    tolerance: float,
) -> Targets:
    """`areas` are the sample's column of areas, and the area of each of the finest zones."""
    given: dict[Measure, np.ndarray] = {}
    for geography in geographies:
        given |= _numbers([measure for measure in measures if measure.geography is geography])
    _require_records(given)
    targets, notes = Targets(given, dict(given)), []
    for geography in geographies:
        for table in sample.tables:
            own = [m for m in measures if m.geography is geography and m.table == table]
            groups, means = _groups(own, given), [measure for measure in own if measure.is_mean]
            total, source = _total(groups, table, targets.totals, geography, geographies[0])
            if total is None:
                if needy := [
                    *(group.name for group in groups if group.are_shares),
                    *(repr(m.name) for m in means),
                ]:
                    raise InputError(f"{needy[0]} are shares or means. Add a column that counts the {table}.")
                continue
            share_of = partial(_shares, sample, table, areas, geography, targets.totals.get(table))
            for group in groups:
                notes += _settle(
                    _read_percentages(group, total, targets), total, source, share_of, tolerance, targets
                )
            for mean in means:
                nulls = np.zeros(len(mean.amounts), bool) if mean.nulls is None else mean.nulls
                null_share = share_of(nulls)
                targets.reconciled[mean] = given[mean] * total * (1 - null_share)
                if nulls.any():
                    targets.add(mean, MISSING, nulls, total * null_share)
            if geography is geographies[0]:
                targets.totals[table] = total
    if notes:
        more = f" So are {len(notes) - 1:,} more; the fit report has both figures." if len(notes) > 1 else ""
        warnings.warn(f"{notes[0]} The second is scaled to the first.{more}", stacklevel=4)
    return targets


def _shares(
    sample: HouseholdSample,
    table: str,
    areas: tuple[Hashable, pd.Series] | None,
    geography: Geography,
    sizes: np.ndarray | None,
    records: np.ndarray,
) -> np.ndarray:
    """For each zone, the share that `records` have in the sample that it draws on. `sizes` are the finest zones'."""
    homes = np.arange(len(sample.weights)) if table == HOUSEHOLDS else sample.homes
    weights, n_zones = sample.weights[homes], len(geography.ids)
    if areas is None or not records.any():
        return np.full(n_zones, weights @ records / weights.sum())
    require_columns((areas[0],), sample.table(HOUSEHOLDS).columns, "the households")
    codes, names = pd.factorize(sample.table(HOUSEHOLDS)[areas[0]], use_na_sentinel=False)
    # The last entry is for a zone whose area the sample lacks.
    by_area = _weighted_means(codes[homes], records, weights, len(names) + 1)
    by_zone = by_area[positions_in(names, areas[1])]
    return _weighted_means(
        geography.holder, by_zone, np.ones(len(by_zone)) if sizes is None else sizes, n_zones
    )


def _weighted_means(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    sizes = np.bincount(groups, weights, n_groups)
    return np.bincount(groups, values * weights, n_groups) / np.where(sizes > 0, sizes, 1)


def _read_percentages(group: _Group, total: np.ndarray, targets: Targets) -> _Group:
    """A full margin that sums to 100 in every zone, where some are much larger, as shares."""
    is_full = (group.covered if group.first.nulls is None else group.covered | group.first.nulls).all()
    if group.are_shares or not is_full or total.max() <= 200 or not sum_to_100(group.sums[total > 0]):
        return group
    warnings.warn(f"{group.name} sum to 100 in every zone, so they are read as percentages.", stacklevel=5)
    targets.given |= {member: targets.given[member] / 100 for member in group.members}
    return replace(group, sums=group.sums / 100, is_fractional=True)


def _total(
    groups: list[_Group], table: str, known: dict[str, np.ndarray], geography: Geography, finest: Geography
) -> tuple[np.ndarray | None, str]:
    """The records of `table` in each zone, if the controls imply them, and what says so."""
    if table in known:
        return np.bincount(
            geography.holder, known[table], len(geography.ids)
        ), f"its zones by {finest.name!r}"
    counted = [group for group in groups if not group.are_shares]
    if complete := [group for group in counted if group.is_complete]:
        first = min(complete, key=lambda group: len(group.members) > 1)
        return first.sums, first.name
    # Where something else sets a zone's size, a margin of some labels says nothing of the others.
    margins = [
        group
        for group in counted
        if group.first.margin is not None and (not known or (group.covered | group.first.nulls).all())
    ]
    if not margins:
        return None, ""
    return np.max([group.sums for group in margins], axis=0), "its largest margin"


def _settle(
    group: _Group,
    total: np.ndarray,
    source: str,
    share_of: Callable[[np.ndarray], np.ndarray],
    tolerance: float,
    targets: Targets,
) -> list[str]:
    """Enter the group's targets, and return its notes."""
    first, are_shares = group.first, group.are_shares
    notes = _compare(group, group.sums * (total if are_shares else 1), total, source, tolerance)
    scale = total if are_shares else np.ones(len(total))
    if first.margin is not None or group.is_complete:
        nulls = np.zeros(len(group.covered), bool) if first.nulls is None else first.nulls
        rest = ~group.covered & ~nulls
        unlisted = Unlisted(float(share_of(rest).mean()), share_of(nulls))
        portions = apportion(group.sums, total, unlisted, are_shares, tolerance)
        if not are_shares and may_be_percentages(group.sums, total, unlisted):
            warnings.warn(
                f"{group.name} are read as counts, though far fewer than the sample suggests. If they are "
                "percentages, write them as '51%' or 0.51.",
                stacklevel=5,
            )
        scale = portions.scale
        for label, records, numbers in ((REST, rest, portions.rest), (MISSING, nulls, portions.nulls)):
            if records.any():
                targets.add(first, label, records, numbers)
        if rest.any() and total.any() and not portions.rest.any():
            warnings.warn(
                f"{rest.sum():,} of {len(rest):,} sample {first.table} are not used: {group.name} reach the total "
                f"without their values of {some(first.margin)}. "
                f"To keep them, list those labels or count the {first.table}.",
                stacklevel=5,
            )
        if nulls.any() and not are_shares and scale @ group.sums < (1 - tolerance) * group.sums.sum():
            warnings.warn(
                f"{nulls.sum():,} sample {first.table} have a null in {some(first.margin)}. They keep their share, so "
                f"{group.name} are scaled down. To set that share, add a column for the label 'missing'.",
                stacklevel=5,
            )
    targets.reconciled |= {member: targets.given[member] * scale for member in group.members}
    return [] if are_shares else notes


def _is_percent(measure: Measure) -> bool:
    return bool(are_percentages(measure.given).any())


def _numbers(measures: list[Measure]) -> dict[Measure, np.ndarray]:
    if not measures:
        return {}
    # An empty zone often has its zero in one column and blanks in the rest.
    cells = pd.concat([measure.given for measure in measures], axis=1, ignore_index=True)
    zeros = cells.isin([0, "0"])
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


def _groups(measures: list[Measure], given: dict[Measure, np.ndarray]) -> list[_Group]:
    """A margin's labels form a group. Any other count joins the latest that it does not overlap."""
    groups: list[_Group] = []
    for measure in measures:
        if measure.amounts.dtype != bool or (measure.margin is None and not measure.amounts.any()):
            continue
        numbers = given[measure]
        for group in reversed(groups):
            is_alike = group.first.margin == measure.margin and (
                measure.margin or _is_percent(group.first) == _is_percent(measure)
            )
            if is_alike and not (group.covered & measure.amounts).any():
                group.members.append(measure)
                group.covered |= measure.amounts
                group.sums = group.sums + numbers
                group.is_fractional |= bool((numbers % 1).any())
                break
        else:
            groups.append(_Group([measure], measure.amounts.copy(), numbers, bool((numbers % 1).any())))
    return groups


def _compare(group: _Group, own: np.ndarray, total: np.ndarray, source: str, tolerance: float) -> list[str]:
    """A note for each zone whose totals differ a little. Raises where they differ a lot."""
    measure = group.first
    notes = []
    for zone in np.flatnonzero(
        ~np.isclose(own, total, rtol=1e-9) & (group.is_complete | (own > total))
    ).tolist():
        both = (
            f"In {measure.geography.zone_name(zone)}, "
            f"the {measure.table} number {total[zone]:,.10g} by {source} "
            f"and {own[zone]:,.10g} by {group.name}."
        )
        if not total[zone] and zone not in measure.geography.holder:
            raise InputError(
                f"No zone lies in {measure.geography.zone_name(zone)}, whose totals count {own[zone]:,.10g} "
                f"{measure.table}. Add its zones, or leave its row out."
            )
        if not totals_agree(total[zone], own[zone], tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, "
                "add any category that is left out, "
                f"or raise total_tolerance from {tolerance}."
            )
        if group.is_complete or measure.margin is not None:
            notes.append(both)
    return notes
