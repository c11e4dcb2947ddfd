"""The stages that `expand_households` and `weight_households` share."""

import warnings
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.common.parallel import map_on_cluster
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import read_bounds
from sdv_nogan2.ipf.population.block_fit import fit_blocks
from sdv_nogan2.ipf.population.blocks import Setup, ZoneBlock, ZoneFit
from sdv_nogan2.ipf.population.controls import measure_controls
from sdv_nogan2.ipf.population.geography import Geography, place_columns, read_geographies
from sdv_nogan2.ipf.population.plan import plan
from sdv_nogan2.ipf.population.report import fit_report, warn_of_misses, zone_report
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, HouseholdSample
from sdv_nogan2.ipf.population.targets import Targets, reconcile
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals.merging import warn_of_mergers

_MAX_TASKS = 256
"""Enough to balance the load and to lose little with a worker, and few enough to cost the scheduler nothing."""

HouseholdDrawer = Callable[[HouseholdSample, float, list[Hashable]], HouseholdSample]
"""Makes new households from the sample, the number that the zones hold, and the columns that name places."""


class FittedZones(NamedTuple):
    sample: HouseholdSample  # or the new households that replaced it
    geographies: list[Geography]
    fits: list[ZoneFit]  # in the order of the zones
    control_report: pd.DataFrame
    zone_report: pd.DataFrame

    def households(self) -> np.ndarray:
        """For each row of the output, the position of its household in the sample."""
        return np.concatenate([np.zeros(0, np.int64), *(fit.households for fit in self.fits)])

    def weights(self) -> np.ndarray:
        """For each row of the output, if the fit was not rounded."""
        return np.concatenate([np.zeros(0), *(fit.weights for fit in self.fits if fit.weights is not None)])

    def places(self) -> pd.DataFrame:
        """For each row of the output, its zone in every geography."""
        sizes = [len(fit.households) for fit in self.fits]
        zones = np.repeat([fit.zone for fit in self.fits], sizes).astype(np.int64)
        return pd.DataFrame({level.name: level.ids.take(level.holder[zones]) for level in self.geographies})


def fit_zones(
    households: pd.DataFrame,
    totals: Mapping[Any, Any],
    entropy: int | None,
    draw_households: HouseholdDrawer | None,
    /,
    *,
    controls: Any = None,
    persons: pd.DataFrame | None = None,
    household_id: Hashable | None = None,
    weight: Hashable | None = None,
    sample_area: Hashable | None = None,
    crosswalk: pd.DataFrame | None = None,
    ignore: Collection[Hashable] = (),
    beta: float = 1.0,
    bounds: tuple[float | None, float | None] | None = None,
    total_tolerance: float = TOTAL_TOLERANCE,
    client: Any = None,
) -> FittedZones:
    """Fit the households to every zone's totals. The keywords are those of `weight_households`.

    `entropy` seeds the rounding to whole households, and is None for weights. If there is a `draw_households`,
    what it draws replaces the sample.
    """
    check_between("beta", beta, 0, np.inf)
    limits = read_bounds(bounds)
    ignored = {ignore} if isinstance(ignore, str) else set(ignore)
    sample = HouseholdSample(households, persons, household_id, weight)
    geographies, areas = read_geographies(totals, sample, sample_area, ignored, crosswalk)

    def targets_for(sample: HouseholdSample) -> Targets:
        measures = measure_controls(sample, geographies, controls, ignored)
        return reconcile(sample, measures, geographies, areas, total_tolerance)

    targets = targets_for(sample)
    if draw_households is not None:
        n_wanted = np.sum(targets.totals.get(HOUSEHOLDS, np.inf))
        sample = draw_households(sample, n_wanted, place_columns(totals, sample_area))
        with _of_new_households():
            targets = targets_for(sample)

    measures = sorted(targets.reconciled, key=lambda measure: geographies.index(measure.geography))
    warn_of_mergers([merger.phrase for measure in measures for merger in measure.mergers])
    blocks, setup = plan(
        sample, geographies, measures, targets, areas, beta=beta, bounds=limits, entropy=entropy
    )
    fits = sorted(_fit_all(blocks, setup, client), key=lambda fit: fit.zone)

    by_control = fit_report(measures, targets, fits)
    by_zone = zone_report(by_control)
    warn_of_misses(by_control, by_zone, is_bounded=limits is not None)
    return FittedZones(sample, geographies, fits, by_control, by_zone)


def _fit_all(blocks: list[ZoneBlock], setup: Setup, client: Any) -> list[ZoneFit]:
    """Fit every block, here or on a Dask cluster."""
    if client is None:
        return fit_blocks(setup, blocks)
    tasks = [blocks[start::_MAX_TASKS] for start in range(min(len(blocks), _MAX_TASKS))]
    return [fit for fits in map_on_cluster(fit_blocks, setup, tasks, client) for fit in fits]


@contextmanager
def _of_new_households() -> Iterator[None]:
    """The controls have been read on the sample, so their warnings are given, and an error is the pool's own."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)
            yield
    except InputError as error:
        raise InputError(
            "The controls suit the sample, but not the new households, which have none of its ids, personal "
            "details or extremes. Name a column of codes in public_columns (--public), or merge or leave out "
            f"the control. {error}"
        ) from None
