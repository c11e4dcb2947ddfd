"""The totals to fit, reconciled zone by zone.

Controls that between them count every record once imply a total. In each zone these totals must agree as
rounded figures would, and are scaled to one of them: that of the smaller zones inside it, or else the
control that counts everyone, or else the first. A margin that leaves labels out gains controls for the rest
and for the nulls, by the rule in `totals.apportioning`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.geography import Geography, SampleAreas
from sdv_nogan2.ipf.population.given import ByMeasure, ControlGroup, group_controls, read_given
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.reconciling import sum_to_100, totals_agree
from sdv_nogan2.ipf.totals.apportioning import Unlisted, apportion, may_be_percentages
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.coverage import MISSING, REST
from sdv_nogan2.ipf.totals.labels import positions_in

_ShareOf = Callable[[np.ndarray], np.ndarray]
"""From a mask of records to their share, for each zone, of the sample that it draws on."""


@dataclass
class Targets:
    given: ByMeasure
    reconciled: ByMeasure
    totals: dict[str, np.ndarray] = field(default_factory=dict)
    """The households and the persons in each of the finest zones, where the controls imply them."""

    def add(self, beside: Measure, label: str, records: np.ndarray, numbers: np.ndarray) -> None:
        """Add a control that the user did not give, for the rest or the nulls of another, if it has records."""
        if not records.any():
            return
        subject = " & ".join(map(str, beside.margin or [beside.name]))
        measure = replace(beside, name=f"{subject}={label}", amounts=records, is_mean=False)
        self.given[measure] = np.full(len(numbers), np.nan)
        self.reconciled[measure] = numbers


class _ZoneSizes(NamedTuple):
    """The number of households, or of persons, in each zone of one geography."""

    counts: np.ndarray
    source: str  # what implies them, for a message


def reconcile(
    sample: HouseholdSample,
    measures: list[Measure],
    geographies: list[Geography],
    areas: SampleAreas | None,
    tolerance: float,
) -> Targets:
    """Every control's target in every zone. Totals that differ a little warn, and those that differ a lot raise."""
    given = read_given(measures, geographies)
    targets = Targets(given, dict(given))
    finest = geographies[0]
    notes = []
    for geography, table in product(geographies, sample.tables):
        own = [measure for measure in measures if measure.geography is geography and measure.table == table]
        groups = group_controls(own, given)
        means = [measure for measure in own if measure.is_mean]
        sizes = _zone_sizes(groups, table, targets.totals, geography, finest)
        if sizes is None:
            _refuse_shares(groups, means, table)
            continue
        share_of = partial(_shares, sample, table, areas, geography, targets.totals.get(table))
        for group in groups:
            group = _read_percentages(group, sizes.counts, targets)
            notes += _compare(group, sizes, tolerance)
            _enter_group(targets, group, sizes.counts, share_of, tolerance)
        for mean in means:
            _enter_mean(targets, mean, sizes.counts, share_of)
        if geography is finest:
            targets.totals[table] = sizes.counts
    _warn_of_scaling(notes)
    return targets


def _zone_sizes(
    groups: list[ControlGroup],
    table: str,
    known: dict[str, np.ndarray],
    geography: Geography,
    finest: Geography,
) -> _ZoneSizes | None:
    """The records of `table` in each zone, if the controls imply them. `known` is `Targets.totals` so far."""
    if table in known:
        counts = np.bincount(geography.holder, known[table], len(geography.ids))
        return _ZoneSizes(counts, f"its zones by {finest.name!r}")
    counted = [group for group in groups if not group.are_shares]
    complete = [group for group in counted if group.is_complete]
    if complete:
        first = min(complete, key=lambda group: len(group.members) > 1)
        return _ZoneSizes(first.sums, first.name)
    margins = [group for group in counted if group.first.margin is not None]
    if known:
        # Where something else sets a zone's size, a margin of some labels says nothing of the others.
        margins = [group for group in margins if group.covers_known_values]
    if not margins:
        return None
    return _ZoneSizes(np.max([group.sums for group in margins], axis=0), "its largest margin")


def _refuse_shares(groups: list[ControlGroup], means: list[Measure], table: str) -> None:
    """Shares and means say nothing where the number of records is unknown."""
    names = [group.name for group in groups if group.are_shares] + [repr(mean.name) for mean in means]
    if names:
        raise InputError(f"{names[0]} are shares or means. Add a column that counts the {table}.")


def _read_percentages(group: ControlGroup, total: np.ndarray, targets: Targets) -> ControlGroup:
    """A full margin that sums to 100 in every zone, where some are much larger, as shares."""
    if group.are_shares or not group.covers_known_values:
        return group
    if total.max() <= 200 or not sum_to_100(group.sums[total > 0]):
        return group
    warn_user(f"{group.name} sum to 100 in every zone, so they are read as percentages.")
    for member in group.members:
        targets.given[member] = targets.given[member] / 100
    return replace(group, sums=group.sums / 100, is_fractional=True)


def _compare(group: ControlGroup, sizes: _ZoneSizes, tolerance: float) -> list[str]:
    """A note for each zone where the group's counts will be scaled a little. Raises where they differ a lot."""
    geography = group.first.geography
    table = group.first.table
    total = sizes.counts
    are_shares = group.are_shares
    own = group.sums * total if are_shares else group.sums
    is_scaled = not are_shares and (group.is_complete or group.first.margin is not None)
    differs = ~np.isclose(own, total, rtol=1e-9) & (group.is_complete | (own > total))
    notes = []
    for zone in np.flatnonzero(differs).tolist():
        place = geography.zone_name(zone)
        if not total[zone] and zone not in geography.holder:
            raise InputError(
                f"No zone lies in {place}, whose totals count {own[zone]:,.10g} {table}. Add its zones, or leave "
                "its row out."
            )
        both = (
            f"In {place}, the {table} number {total[zone]:,.10g} by {sizes.source} "
            f"and {own[zone]:,.10g} by {group.name}."
        )
        if not totals_agree(total[zone], own[zone], tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, add any category that is left out, "
                f"or raise total_tolerance from {tolerance}."
            )
        if is_scaled:
            notes.append(both)
    return notes


def _enter_group(
    targets: Targets, group: ControlGroup, total: np.ndarray, share_of: _ShareOf, tolerance: float
) -> None:
    """Scale the group's controls to each zone's total. Counts of just some records stand as they are."""
    if group.first.margin is not None or group.is_complete:
        scale = _apportion_margin(targets, group, total, share_of, tolerance)
    elif group.are_shares:
        scale = total
    else:
        return
    for member in group.members:
        targets.reconciled[member] = targets.given[member] * scale


def _apportion_margin(
    targets: Targets, group: ControlGroup, total: np.ndarray, share_of: _ShareOf, tolerance: float
) -> np.ndarray:
    """Add controls for a margin's rest and its nulls. Returns what its own are scaled by in each zone."""
    first = group.first
    are_shares = group.are_shares
    nulls = first.nulls
    rest = ~group.covered & ~nulls
    unlisted = Unlisted(float(share_of(rest).mean()), share_of(nulls))
    portions = apportion(group.sums, total, unlisted, are_shares, tolerance)
    targets.add(first, REST, rest, portions.rest)
    targets.add(first, MISSING, nulls, portions.nulls)

    if not are_shares and may_be_percentages(group.sums, total, unlisted):
        warn_user(
            f"{group.name} are read as counts, though far fewer than the sample suggests. If they are "
            "percentages, write them as '51%' or 0.51."
        )
    if rest.any() and total.any() and not portions.rest.any():
        warn_user(
            f"{rest.sum():,} of {len(rest):,} sample {first.table} are not used: {group.name} reach the total "
            f"without their values of {some(first.margin)}. To keep them, list those labels or count the "
            f"{first.table}."
        )
    if nulls.any() and not are_shares and portions.scale @ group.sums < (1 - tolerance) * group.sums.sum():
        warn_user(
            f"{nulls.sum():,} sample {first.table} have a null in {some(first.margin)}. They keep their share, so "
            f"{group.name} are scaled down. To set that share, add a column for the label 'missing'."
        )
    return portions.scale


def _enter_mean(targets: Targets, mean: Measure, total: np.ndarray, share_of: _ShareOf) -> None:
    """A mean is met as a sum over the known values, while the nulls keep their share."""
    null_share = share_of(mean.nulls)
    targets.reconciled[mean] = targets.given[mean] * total * (1 - null_share)
    targets.add(mean, MISSING, mean.nulls, total * null_share)


def _warn_of_scaling(notes: list[str]) -> None:
    if not notes:
        return
    message = f"{notes[0]} The second is scaled to the first."
    if len(notes) > 1:
        message += f" So are {len(notes) - 1:,} more; the fit report has both figures."
    warn_user(message)


def _shares(
    sample: HouseholdSample,
    table: str,
    areas: SampleAreas | None,
    geography: Geography,
    sizes: np.ndarray | None,
    records: np.ndarray,
) -> np.ndarray:
    """For each zone, the share that `records` have in the sample that it draws on. `sizes` are the finest zones'."""
    homes = np.arange(len(sample.weights)) if table == HOUSEHOLDS else sample.homes
    weights = sample.weights[homes]
    if areas is None or not records.any():
        return np.full(len(geography.ids), weights @ records / weights.sum())
    households = sample.table(HOUSEHOLDS)
    require_columns((areas.column,), households.columns, "the households")
    codes, names = pd.factorize(households[areas.column], use_na_sentinel=False)
    # The last entry is for a zone whose area the sample lacks.
    by_area = _weighted_means(codes[homes], records, weights, len(names) + 1)
    by_zone = by_area[positions_in(names, areas.of_zones)]
    if sizes is None:
        sizes = np.ones(len(by_zone))
    return _weighted_means(geography.holder, by_zone, sizes, len(geography.ids))


def _weighted_means(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n_groups: int) -> np.ndarray:
    sizes = np.bincount(groups, weights, n_groups)
    return np.bincount(groups, values * weights, n_groups) / np.where(sizes > 0, sizes, 1)
