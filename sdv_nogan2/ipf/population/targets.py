"""The totals to fit, reconciled zone by zone.

Controls that between them count every record once imply a total. In each zone these totals must agree as
rounded figures would, and are brought to one of them: that of the smaller zones inside it, or else the most exact,
which among equals is the control that counts everyone. A margin that leaves labels out gains controls for the rest
and for the nulls, by the rule in `totals.apportioning`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.geography import Geography, SampleAreas
from sdv_nogan2.ipf.population.given import ControlGroup, group_controls, require_records, with_bases
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.population.sizes import ZoneSizes, moved_to_agree, own_sizes, require_known
from sdv_nogan2.ipf.reconciling import sum_to_100, totals_agree
from sdv_nogan2.ipf.totals.apportioning import Unlisted, apportion, may_be_percentages, spread_margin
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.labels import positions_in
from sdv_nogan2.ipf.totals.rounded import to_last_digit
from sdv_nogan2.ipf.totals.words import MISSING, REST

_ShareOf = Callable[[np.ndarray], np.ndarray]
"""From a mask of records to their share, for each zone, of the sample that it draws on."""


@dataclass
class Targets:
    """Each control has a number for each zone of its geography."""

    given: dict[Measure, np.ndarray]
    reconciled: dict[Measure, Figures]
    totals: dict[str, np.ndarray] = field(default_factory=dict)
    """The households and the persons in each of the finest zones, where the controls imply them."""

    def add(self, beside: Measure, label: str, records: np.ndarray, figures: Figures) -> None:
        """Add a control that the user did not give, for the rest or the nulls of another, if it has records."""
        if not records.any():
            return
        subject = " & ".join(map(str, beside.margin or [beside.name]))
        measure = replace(beside, name=f"{subject}={label}", amounts=records, base=None, mergers=())
        self.given[measure] = np.full(len(figures), np.nan)
        self.reconciled[measure] = figures


def reconcile(
    sample: HouseholdSample,
    measures: list[Measure],
    geographies: list[Geography],
    areas: SampleAreas | None,
    tolerance: float,
) -> Targets:
    """Every control's target in every zone. Totals that differ a little warn, and those that differ a lot raise."""
    for measure in measures:
        require_records(measure)
    targets = Targets(
        {measure: measure.given for measure in measures},
        {measure: to_last_digit(measure.figures) for measure in measures},
    )
    finest = geographies[0]
    notes = []
    for table in sample.tables:
        own = {one: [m for m in measures if m.geography is one and m.table == table] for one in geographies}
        groups = {geography: _groups(controls, targets) for geography, controls in own.items()}
        weights = sample.weights if table == HOUSEHOLDS else sample.weights[sample.homes]
        implied = {
            one: own_sizes(groups[one], weights, are_given=bool(targets.totals)) for one in geographies
        }
        zones = _finest_sizes(implied, groups)
        if zones is not None:
            targets.totals[table] = zones.counts
        for geography in geographies:
            sizes = implied[geography]
            if zones is not None:
                sizes = zones if geography is finest else zones.within(geography, finest)
            ratios = [measure for measure in own[geography] if measure.base is not None]
            if sizes is None:
                _refuse_shares(groups[geography], ratios, table)
                continue
            if table == HOUSEHOLDS:
                # A zone needs a number of households, so a guess at that is binding.
                sizes = sizes._replace(is_guess=np.zeros(len(sizes.counts), bool))
            share_of = partial(_shares, sample, table, areas, geography, targets.totals.get(table))
            for group in groups[geography]:
                group = _read_percentages(group, sizes.counts, targets)
                notes += _compare(group, sizes, tolerance)
                _enter_group(targets, group, sizes, share_of, tolerance)
            _enter_ratios(targets, ratios, groups[geography], sizes, share_of)
    _warn_of_scaling(notes)
    return targets


def _groups(measures: list[Measure], targets: Targets) -> list[ControlGroup]:
    """One geography's counts of one table. Until they are reconciled, they stand as given."""
    groups = with_bases(group_controls(measures))
    for group in groups:
        loosest = group.loosest()
        targets.reconciled |= {member: loosest[place] for place, member in enumerate(group.members)}
    return groups


def _finest_sizes(
    implied: dict[Geography, ZoneSizes | None], groups: dict[Geography, list[ControlGroup]]
) -> ZoneSizes | None:
    """What the finest zones' own controls imply, moved as far as larger areas require."""
    finest, *larger = implied
    zones = implied[finest]
    if zones is None:
        return None
    for geography in larger:
        areas = implied[geography]
        if areas is not None and any(group.is_complete for group in groups[geography]):
            zones = moved_to_agree(zones, areas, geography.holder)
    if groups[finest][0].first.table == HOUSEHOLDS:
        require_known(zones, groups[finest])
    return zones


def _refuse_shares(groups: list[ControlGroup], ratios: list[Measure], table: str) -> None:
    """Shares and means say nothing where the number of records is unknown."""
    names = [group.name for group in groups if group.are_shares] + [repr(ratio.name) for ratio in ratios]
    if names:
        raise InputError(f"{names[0]} are shares or means. Add a column that counts the {table}.")


def _read_percentages(group: ControlGroup, total: np.ndarray, targets: Targets) -> ControlGroup:
    """A full margin that sums to 100 in every zone, where some are much larger, as shares."""
    if group.are_shares or not group.covers_known_values:
        return group
    figures = Figures.joined([member.figures for member in group.members], np.stack)
    sums = figures.least.sum(axis=0)
    is_telling = (total > 0) & ~(group.sums.is_free & (sums < 100))
    if total.max() <= 200 or not is_telling.any() or not sum_to_100(sums[is_telling]):
        return group
    warn_user(f"{group.name} sum to 100 in every zone, so they are read as percentages.")
    for member in group.members:
        targets.given[member] = member.given / 100
    return replace(group, figures=figures * 0.01, given=group.given / 100, is_percent=True)


def _compare(group: ControlGroup, sizes: ZoneSizes, tolerance: float) -> list[str]:
    """A note for each zone where the group's counts will be scaled a little. Raises where they differ a lot."""
    geography = group.first.geography
    table = group.first.table
    total = sizes.counts
    sums = group.sums
    if group.are_shares:
        sums = group.loosest().total()[0] * total
    own = np.where(sums.is_free, np.clip(total, sums.low, sums.high), sums.targets)
    nearest = np.clip(total, sums.low, sums.high)
    is_scaled = not group.are_shares and (group.is_complete or group.first.margin is not None)
    differs = (
        ~np.isclose(nearest, total, rtol=1e-9) & (group.is_complete | (nearest > total)) & ~sizes.is_guess
    )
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
        allowed = np.clip(nearest[zone], sizes.figures.low[zone], sizes.figures.high[zone])
        if not totals_agree(allowed, nearest[zone], tolerance):
            raise InputError(
                f"{both} That is more than rounding explains. Correct one, add any category that is left out, "
                f"or raise total_tolerance from {tolerance}."
            )
        if is_scaled:
            notes.append(both)
    return notes


def _enter_group(
    targets: Targets, group: ControlGroup, sizes: ZoneSizes, share_of: _ShareOf, tolerance: float
) -> None:
    """Bring the group's controls to each zone's total. Counts of just some records stand as they are."""
    if group.first.margin is not None or group.is_complete:
        figures = _apportion_margin(targets, group, sizes, share_of, tolerance)
    elif group.are_shares:
        figures = group.loosest() * sizes.counts
    else:
        return
    unbound = Figures.free(group.given.shape) if group.are_shares else group.loosest()
    figures = figures.where(~sizes.is_guess, unbound)
    targets.reconciled |= {member: figures[place] for place, member in enumerate(group.members)}


def _apportion_margin(
    targets: Targets, group: ControlGroup, sizes: ZoneSizes, share_of: _ShareOf, tolerance: float
) -> Figures:
    """Add controls for a margin's rest and its nulls. Returns its own (members, zones) figures."""
    first = group.first
    total = sizes.counts
    are_shares = group.are_shares
    nulls = first.nulls
    rest = ~group.covered & ~nulls
    unlisted = Unlisted(float(share_of(rest).mean()), share_of(nulls))
    portions = apportion(group.sums, total, unlisted, are_shares, tolerance)
    cells, others = spread_margin(group.figures, group.loosest(), portions, total)
    unknown = Figures.free(len(total))
    targets.add(first, REST, rest, others.where(~sizes.is_guess, unknown))
    targets.add(first, MISSING, nulls, Figures.exact(portions.nulls).where(~sizes.is_guess, unknown))

    listed = group.sums.least
    if not are_shares and not group.sums.is_free.any() and may_be_percentages(listed, total, unlisted):
        warn_user(
            f"{group.name} are read as counts, though far fewer than the sample suggests. If they are "
            "percentages, write them as '51%' or 0.51."
        )
    if rest.any() and total.any() and not portions.rest.high.any():
        warn_user(
            f"{rest.sum():,} of {len(rest):,} sample {first.table} are not used: {group.name} reach the total "
            f"without their values of {some(first.margin)}. To keep them, list those labels or count the "
            f"{first.table}."
        )
    if nulls.any() and not are_shares and portions.scale @ listed < (1 - tolerance) * listed.sum():
        warn_user(
            f"{nulls.sum():,} sample {first.table} have a null in {some(first.margin)}. They keep their share, so "
            f"{group.name} are scaled down. To set that share, add a column for the label 'missing'."
        )
    return cells


def _enter_ratios(
    targets: Targets, ratios: list[Measure], groups: list[ControlGroup], sizes: ZoneSizes, share_of: _ShareOf
) -> None:
    """A mean or a conditional share is met as a sum over the known values, while the nulls keep their share."""
    has_null_control = set()
    for ratio in ratios:
        assert ratio.base is not None
        counts = _size_of_base(ratio, groups, targets, sizes)
        null_share = share_of(ratio.nulls) / np.maximum(share_of(ratio.base), 1e-300)
        own = to_last_digit(ratio.figures, are_shares=ratio.amounts.dtype == bool)
        sums = own * (counts.least * (1 - null_share))
        # The sum moves with its base.
        sums = sums.give_or_take(
            np.abs(own.targets) * np.where(counts.is_free, 0, counts.high - counts.low) / 2
        )
        unknown = Figures.free(len(counts))
        targets.reconciled[ratio] = sums.where(~counts.is_free, unknown.reaching(-unknown.high, unknown.high))
        subject = (ratio.margin or ratio.name, ratio.base_name)
        if subject not in has_null_control:
            has_null_control.add(subject)
            label = f"{MISSING} of {ratio.base_name}" if ratio.margin else MISSING
            targets.add(ratio, label, ratio.nulls, counts * null_share)


def _size_of_base(ratio: Measure, groups: list[ControlGroup], targets: Targets, sizes: ZoneSizes) -> Figures:
    """The number of records that a ratio is taken over, from the controls that between them count just those."""
    assert ratio.base is not None
    if ratio.base.all():
        return Figures.exact(sizes.counts).where(~sizes.is_guess, Figures.free(len(sizes.counts)))
    for group in groups:
        inside = [member for member in group.members if (member.amounts & ratio.base).any()]
        if inside and np.array_equal(np.any([member.amounts for member in inside], axis=0), ratio.base):
            return Figures.joined([targets.reconciled[member] for member in inside], np.stack).total()[0]
    raise InputError(
        f"The control {ratio.name!r} is a share or a mean within {ratio.base_name!r}, but no control by "
        f"{ratio.geography.name!r} counts those {ratio.table}. Add a column that does."
    )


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
