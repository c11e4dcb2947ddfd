"""From a sample, controls and targets to independent blocks of arithmetic."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy import sparse

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import Bounds
from sdv_nogan2.ipf.population.blocks import Kinds, Setup, ZoneBlock, tied_zones
from sdv_nogan2.ipf.population.controls import Measure
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.population.targets import Targets
from sdv_nogan2.ipf.totals.forms import require_columns, some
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
    areas: tuple[Hashable, pd.Series] | None,
    *,
    beta: float,
    bounds: Bounds | None,
    entropy: int | None,
) -> tuple[list[ZoneBlock], Setup]:
    """The blocks of zones that hold anyone. A first control, held hardest, counts a zone's households."""
    finest = geographies[0]
    is_local = np.array([measure.geography is finest for measure in measures])
    counted = HOUSEHOLDS in targets.totals
    sizes = targets.totals.get(HOUSEHOLDS, np.full(len(finest.ids), np.nan))
    local_targets = [targets.reconciled[measure] for measure in measures if measure.geography is finest]
    zones = np.flatnonzero(sizes if counted else np.any(local_targets, axis=0))

    incidence = np.array(
        [np.full(len(sample.weights), counted), *(sample.per_household(m.table, m.amounts) for m in measures)]
    )
    household_areas, zone_areas = _areas(sample, areas, finest, zones)
    members = pd.Series(household_areas).groupby(household_areas).indices
    used, zone_areas = np.unique(zone_areas, return_inverse=True)
    kinds = [_kinds(incidence, sample.weights, members[area]) for area in used]

    importance = np.array([measure.importance for measure in measures], dtype=np.float64)
    importance = np.minimum(importance / importance.min(), _MAX_IMPORTANCE_RATIO)
    importance *= np.where(is_local, 1, _LARGER_AREA_IMPORTANCE)
    units = np.array([1, *map(_unit, measures)])
    tiers = np.array([0, *(geographies.index(measure.geography) for measure in measures)])
    setup = Setup(kinds, np.append(_MAX_IMPORTANCE_RATIO, importance), units, tiers, beta, bounds, entropy)

    if entropy is None:
        _check_output(sum(len(kinds[area].households) for area in zone_areas), len(geographies) + 2)
    else:
        n_households = (
            np.sum(sizes) if counted else max(map(_fewest_households, local_targets, incidence[1:]))
        )
        for table in sample.tables.values():
            _check_output(
                n_households * len(table) / len(sample.weights), len(geographies) + 1 + table.shape[1]
            )
    rows, all_targets = _constraints(geographies, measures, targets, np.nan_to_num(sizes))
    whole = ZoneBlock(zones, zone_areas, sizes[zones], rows[zones], all_targets)
    return [whole.part(tied) for tied in tied_zones(whole.rows[:, ~setup.is_local])], setup


def _fewest_households(targets: np.ndarray, amounts: np.ndarray) -> float:
    return float(np.abs(targets).sum() / (np.abs(amounts).max() or 1))


def _check_output(n_rows: float, n_columns: int) -> None:
    if n_rows * n_columns > MAX_OUTPUT_CELLS:
        raise InputError(
            f"The output would have {n_rows:,.0f} rows of {n_columns} columns, and the limit is "
            f"{MAX_OUTPUT_CELLS:,} cells. Take fewer zones at a time, or fewer columns of the sample."
        )


def _areas(
    sample: HouseholdSample,
    areas: tuple[Hashable, pd.Series] | None,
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
    if len(lost := zones[found < 0]):
        raise InputError(
            f"{finest.zone_name(lost[0])} draws on {column} {some(of_zones.iloc[lost[:1]])}, "
            "where the sample has "
            f"no households. It has {some(names)}. Choose a larger sample area."
        )
    return codes, found


def _kinds(incidence: np.ndarray, weights: np.ndarray, households: np.ndarray) -> Kinds:
    profiles = pd.DataFrame(incidence[:, households].T)
    kinds = profiles.groupby(list(profiles.columns), sort=False).ngroup().to_numpy()
    order = np.argsort(kinds, kind="stable")
    households, kinds = households[order], kinds[order]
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
) -> tuple[np.ndarray, np.ndarray]:
    """Zones by controls, each an index into the targets. These run zone by zone, as the solver likes them."""
    rows, values = [], []
    start = 0
    for geography in geographies:
        columns = [targets.reconciled[measure] for measure in measures if measure.geography is geography]
        if geography is geographies[0]:
            columns.insert(0, sizes)
        rows.append(start + geography.holder[:, None] * len(columns) + np.arange(len(columns)))
        values.append(np.transpose(columns).ravel())
        start += len(values[-1])
    return np.hstack(rows), np.concatenate(values)
