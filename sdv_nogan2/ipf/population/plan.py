"""From a sample, controls and targets to independent blocks of arithmetic."""

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, tied_zones
from sdv_nogan2.ipf.population.geography import Geography, SampleAreas
from sdv_nogan2.ipf.population.measures import Measure
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.population.targets import Targets
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.labels import positions_in

MAX_OUTPUT_CELLS = 4_000_000_000
_MAX_IMPORTANCE_RATIO = 1e4
# A miss in a larger area is spread over many zones, so it costs less.
_LARGER_AREA_IMPORTANCE = 0.01


def plan(
    sample: HouseholdSample,
    geographies: list[Geography],
    measures: list[Measure],
    targets: Targets,
    areas: SampleAreas | None,
    *,
    beta: float,
    bounds: Bounds | None,
    entropy: int | None,
) -> tuple[list[ZoneBlock], Setup]:
    """The blocks of zones that hold anyone. A first control, held hardest, counts a zone's households."""
    finest = geographies[0]
    is_counted = HOUSEHOLDS in targets.totals
    sizes = targets.totals.get(HOUSEHOLDS, np.full(len(finest.ids), np.nan))
    local = [targets.reconciled[measure] for measure in measures if measure.geography is finest]
    local_targets = [np.nan_to_num(figures.least, neginf=0) for figures in local]
    zones = np.flatnonzero(sizes if is_counted else np.any(local_targets, axis=0))

    per_household = [sample.per_household(measure.table, measure.amounts) for measure in measures]
    incidence = np.array([np.full(len(sample.weights), is_counted), *per_household])
    household_areas, zone_areas = _areas(sample, areas, finest, zones)
    members = pd.Series(household_areas).groupby(household_areas).indices
    used, zone_areas = np.unique(zone_areas, return_inverse=True)
    kinds = [_kinds(incidence, sample.weights, members[area]) for area in used]

    if entropy is None:
        n_weights = sum(len(kinds[area].households) for area in zone_areas)
        _check_output(n_weights, len(geographies) + 2)
    elif is_counted:
        _check_population(np.sum(sizes), sample, geographies)
    else:
        _check_population(max(map(_fewest_households, local_targets, per_household)), sample, geographies)

    units = np.array([1, *map(_unit, measures)])
    tiers = np.array([0, *(geographies.index(measure.geography) for measure in measures)])
    setup = Setup(kinds, _importance(measures, finest), units, tiers, beta, bounds, entropy)
    rows, all_targets = _constraints(geographies, measures, targets, np.nan_to_num(sizes))
    whole = ZoneBlock(zones, zone_areas, sizes[zones], rows[zones], all_targets)
    return [whole.part(tied) for tied in tied_zones(whole.rows[:, ~setup.is_local])], setup


def _importance(measures: list[Measure], finest: Geography) -> np.ndarray:
    """How hard to hold the count of households, and then each control."""
    importance = np.array([measure.importance for measure in measures], dtype=np.float64)
    importance = np.minimum(importance / importance.min(), _MAX_IMPORTANCE_RATIO)
    is_local = [measure.geography is finest for measure in measures]
    importance *= np.where(is_local, 1, _LARGER_AREA_IMPORTANCE)
    return np.append(_MAX_IMPORTANCE_RATIO, importance)


def _check_population(n_households: float, sample: HouseholdSample, geographies: list[Geography]) -> None:
    for table in sample.tables.values():
        n_rows = n_households * len(table) / len(sample.weights)
        _check_output(n_rows, len(geographies) + 1 + table.shape[1])


def _fewest_households(targets: np.ndarray, amounts: np.ndarray) -> float:
    """The fewest that could meet one control in every zone."""
    return float(np.abs(targets).sum() / (np.abs(amounts).max() or 1))


def _check_output(n_rows: float, n_columns: int) -> None:
    if n_rows * n_columns > MAX_OUTPUT_CELLS:
        raise InputError(
            f"The output would have {n_rows:,.0f} rows of {n_columns} columns, and the limit is "
            f"{MAX_OUTPUT_CELLS:,} cells. Take fewer zones at a time, or fewer columns of the sample."
        )


def _areas(
    sample: HouseholdSample,
    areas: SampleAreas | None,
    finest: Geography,
    zones: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The sample area of each household, or -1 if it has none, and of each of `zones`."""
    if areas is None:
        return np.zeros(len(sample.weights), dtype=np.int64), np.zeros(len(zones), dtype=np.int64)
    column, of_zones = areas
    households = sample.table(HOUSEHOLDS)
    require_columns((column,), households.columns, "the households")
    codes, names = pd.factorize(households[column])
    found = positions_in(names, of_zones.iloc[zones])
    lost = zones[found < 0]
    if len(lost):
        raise InputError(
            f"{finest.zone_name(lost[0])} draws on {column} {some(of_zones.iloc[lost[:1]])}, "
            f"where the sample has no households. It has {some(names)}. Choose a larger sample area."
        )
    return codes, found


def _kinds(incidence: np.ndarray, weights: np.ndarray, households: np.ndarray) -> Kinds:
    """Gather one sample area's `households` into kinds. `incidence` is controls by all the sample's households."""
    profiles = pd.DataFrame(incidence[:, households].T)
    kinds = profiles.groupby(list(profiles.columns), sort=False).ngroup().to_numpy()
    order = np.argsort(kinds, kind="stable")
    households = households[order]
    kinds = kinds[order]
    kind_weights = np.bincount(kinds, weights[households])
    shares = weights[households] / kind_weights[kinds]
    lasts = np.cumsum(np.bincount(kinds)) - 1
    ends = np.minimum(kinds + pd.Series(shares).groupby(kinds).cumsum().to_numpy(), kinds + 1)
    ends[lasts] = kinds[lasts] + 1
    return Kinds(
        sparse.csc_array(incidence[:, households[lasts]]), kind_weights, households, kinds, shares, ends
    )


def _unit(measure: Measure) -> float:
    """One for a count, and for a numeric total a tenth of what a typical record adds."""
    sizes = np.abs(measure.amounts[measure.amounts != 0].astype(np.float64))
    if not len(sizes) or (sizes.mean() <= 10 and not (sizes % 1).any()):
        return 1.0
    return float(sizes.mean() / 10)


def _constraints(
    geographies: list[Geography], measures: list[Measure], targets: Targets, sizes: np.ndarray
) -> tuple[np.ndarray, Figures]:
    """Zones by controls, each an index into the targets. These run zone by zone, as the solver likes them."""
    rows = []
    values = []
    start = 0
    for geography in geographies:
        columns = [targets.reconciled[measure] for measure in measures if measure.geography is geography]
        if geography is geographies[0]:
            columns.insert(0, Figures.exact(sizes))
        rows.append(start + geography.holder[:, None] * len(columns) + np.arange(len(columns)))
        values.append(Figures.joined(columns, lambda ends: np.transpose(ends).ravel()))
        start += len(values[-1])
    return np.hstack(rows), Figures.joined(values)
