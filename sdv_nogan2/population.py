"""Populations by zone, from one sample of households and tables of control totals.

`expand_households` repeats whole sample records, and `weight_households` gives them survey weights. The output
is as confidential as the sample, unless `new_households` has a model draw the records.
"""

import warnings
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.parallel import map_on_cluster
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.divergence import BetaDivergence, read_bounds
from sdv_nogan2.ipf.population.block_fit import fit_blocks
from sdv_nogan2.ipf.population.controls import Control, measure_controls
from sdv_nogan2.ipf.population.geography import read_geographies
from sdv_nogan2.ipf.population.plan import plan
from sdv_nogan2.ipf.population.report import fit_report, is_met, zone_report
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.population.targets import reconcile
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals.forms import some
from sdv_nogan2.model.households.pool import draw_pool

__all__ = ["Control", "Population", "SurveyWeights", "expand_households", "weight_households"]

NEW_ID = "synthetic_id"
# Enough to balance the load and to lose little with a worker, and few enough to cost the scheduler nothing.
_MAX_TASKS = 256


@dataclass(frozen=True, eq=False)
class Population:
    """What `expand_households` returns: copies of sample households, or new ones, placed in zones.

    Attributes:
        households: `synthetic_id`, a column for each geography, and the sample's columns. A name that clashes
            gets the prefix `sample_`.
        persons: Every member of those households, under the same `synthetic_id`. None if no persons were given.
        fit: For each zone and control: the amount `given`, the reconciled `target`, the amount `fitted` by
            weights, the output's `result`, and its `residual`.
        zones: For each zone: whether weights could meet every control (`converged`), and the worst relative miss.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import expand_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> expand_households(households, {"zone": zones}).zones["converged"].tolist()
        [True, True]
    """

    households: pd.DataFrame
    persons: pd.DataFrame | None
    fit: pd.DataFrame
    zones: pd.DataFrame


@dataclass(frozen=True, eq=False)
class SurveyWeights:
    """What `weight_households` returns: weights for the sample's households, which their persons share.

    Attributes:
        weights: A column for each geography, the household's id (or its index as `sample_row`), and `weight`.
        fit: As in `Population`.
        zones: As in `Population`.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import weight_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> weight_households(households, {"zone": zones}).weights.columns.tolist()
        ['zone', 'sample_row', 'weight']
    """

    weights: pd.DataFrame
    fit: pd.DataFrame
    zones: pd.DataFrame


def expand_households(
    households: pd.DataFrame,
    totals: Mapping[Any, Any],
    *,
    new_households: bool = False,
    public_columns: Collection[Hashable] = (),
    random_state: int | None = 0,
    **options: Any,
) -> Population:
    """Repeat whole sample households until every zone has its number, and meets its controls.

    Args:
        households: The sample. Records of any other unit will do.
        totals: For each geography, smallest first, the name of its zone column and a table of totals, or a
            list of tables: `{"zone": by_zone, "tract": by_tract}`.
        new_households: Fill the zones with households and persons that a model of the sample draws.
        public_columns: Those of new households or persons that need no protection, such as a district's code.
        random_state: Fixes the rows. None draws a new seed.
        **options: As for `weight_households`.

    Returns:
        A `Population`. Without `new_households` it holds real records, and is as confidential as the sample.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import expand_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> expand_households(households, {"zone": zones}).households["zone"].value_counts().to_dict()
        {'A': 50, 'B': 45}
    """
    check_whole("random_state", random_state, 0, optional=True)
    entropy = int(np.random.SeedSequence(random_state).generate_state(1, np.uint64)[0])
    public: list[Hashable] = [public_columns] if isinstance(public_columns, str) else list(public_columns)
    run = _FittedZones(households, totals, entropy, public if new_households else None, **options)
    places = run.places()
    places.insert(0, NEW_ID, np.arange(1, len(places) + 1))
    persons = None
    if PERSONS in run.sample.tables:
        members, owners = run.sample.members(run.chosen)
        persons = _beside(places.take(owners), run.sample.table(PERSONS), members)
    return Population(_beside(places, run.sample.table(HOUSEHOLDS), run.chosen), persons, run.fit, run.zones)


def weight_households(households: pd.DataFrame, totals: Mapping[Any, Any], **options: Any) -> SurveyWeights:
    """Weight the sample's households, zone by zone, to meet the controls.

    Args:
        households: The sample.
        totals: As for `expand_households`.
        **options: Any of the keyword arguments below.

    Keyword Args:
        controls: What each column of the totals counts: `{column: expression}`, a list of `Control`, or a
            table such as PopulationSim's `controls.csv`. Without it, the headers must say.
        persons: The members of the households.
        household_id: The column that joins them.
        weight: The households' column of design weights.
        sample_area: A column of the households and of the totals. A zone then draws only on its own area.
        crosswalk: A table with a column for each geography, and for `sample_area`, that says where each of the
            smallest zones lies.
        ignore: Columns of the totals to leave out.
        beta: 1 is raking, and 2 linear calibration, which can give a household no weight.
        bounds: The least and greatest ratio of a weight to its design weight, once those are scaled to the
            zone's total. A household under a control of zero still gets no weight.
        total_tolerance: How far, as a share, the totals that a zone's controls imply may differ.
        client: A `dask.distributed.Client` to share the zones among. The result is the same.

    Returns:
        A `SurveyWeights`.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import weight_households
        >>> households = pd.DataFrame({"size": [1, 2, 3]})
        >>> zones = pd.DataFrame({"zone": ["A", "B"], "size=1": [30, 5], "size=2+": [20, 40]})
        >>> weight_households(households, {"zone": zones}).weights["weight"].round(3).tolist()
        [30.0, 10.0, 10.0, 5.0, 20.0, 20.0]
    """
    run = _FittedZones(households, totals, None, None, **options)
    records, key = run.sample.table(HOUSEHOLDS), options.get("household_id")
    ids = pd.DataFrame({"sample_row": records.index.to_flat_index()}) if key is None else records[[key]]
    weights = np.concatenate([np.zeros(0), *(fit.weights for fit in run.fits if fit.weights is not None)])
    return SurveyWeights(_beside(run.places(), ids, run.chosen).assign(weight=weights), run.fit, run.zones)


class _FittedZones:
    """The work that both operations share."""

    def __init__(
        self,
        households: pd.DataFrame,
        totals: Mapping[Any, Any],
        entropy: int | None,
        public: list[Hashable] | None,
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
    ) -> None:
        """`entropy` is None for weights. `public` is None unless new households are to replace the sample."""
        BetaDivergence(beta)
        limits = read_bounds(bounds)
        ignore = {ignore} if isinstance(ignore, str) else set(ignore)
        self.sample = HouseholdSample(households, persons, household_id, weight)
        self.geographies, zone_areas = read_geographies(totals, self.sample, sample_area, ignore, crosswalk)
        measures = measure_controls(self.sample, self.geographies, controls, ignore)
        areas = None if zone_areas is None else (sample_area, zone_areas)
        targets = reconcile(self.sample, measures, self.geographies, areas, total_tolerance)
        if public is not None:
            assert entropy is not None
            n_wanted = np.sum(targets.totals.get(HOUSEHOLDS, np.inf))
            places = [*totals, *([] if sample_area is None else [sample_area])]
            self.sample = draw_pool(self.sample, n_wanted, places, public, entropy % 2**32)
            with _of_new_households():
                measures = measure_controls(self.sample, self.geographies, controls, ignore)
                targets = reconcile(self.sample, measures, self.geographies, areas, total_tolerance)
        measures = sorted(targets.reconciled, key=lambda measure: self.geographies.index(measure.geography))
        blocks, setup = plan(
            self.sample, self.geographies, measures, targets, areas, beta=beta, bounds=limits, entropy=entropy
        )

        if client is None:
            fits = fit_blocks(setup, blocks)
        else:
            batches = [blocks[start::_MAX_TASKS] for start in range(min(len(blocks), _MAX_TASKS))]
            fits = [fit for batch in map_on_cluster(fit_blocks, setup, batches, client) for fit in batch]
        self.fits = sorted(fits, key=lambda fit: fit.zone)
        self.chosen = np.concatenate([np.zeros(0, dtype=np.int64), *(fit.households for fit in self.fits)])
        self.fit = fit_report(measures, targets, self.fits)
        self.zones = zone_report(self.fit)
        if not self.zones["converged"].all():
            self._warn("within the bounds" if limits else "on the sample")

    def _warn(self, which: str) -> None:
        missed = self.fit[~is_met(self.fit)]
        geography, zone = missed.iloc[0][["geography", "zone"]]
        missed = missed[(missed["geography"] == geography) & (missed["zone"] == zone)]
        controls = missed["control"].iloc[np.argsort(-(missed["fitted"] - missed["target"]).abs().to_numpy())]
        warnings.warn(
            f"No weights {which} met every control in {(~self.zones['converged']).sum():,} of {len(self.zones):,} "
            f"zones, such as {geography} {zone}, where they miss {some(controls)}. They have the nearest fit, and "
            "the report has the residuals.",
            stacklevel=4,
        )

    def places(self) -> pd.DataFrame:
        """The zone, in every geography, of each row of the output."""
        zones = np.repeat([fit.zone for fit in self.fits], [len(fit.households) for fit in self.fits]).astype(
            np.int64
        )
        return pd.DataFrame({level.name: level.ids.take(level.holder[zones]) for level in self.geographies})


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
            f"details or extremes. Name a column of codes in public_columns (--public), or merge or leave out "
            f"the control. {error}"
        ) from None


def _beside(places: pd.DataFrame, table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """`rows` of `table` after the columns of `places`. A sample column of the same name gets a prefix."""
    records = table.take(rows).reset_index(drop=True)
    for position, name in enumerate(places.columns):
        renamed = name
        while renamed in records.columns:
            renamed = f"sample_{renamed}"
        records.columns = pd.Index([renamed if column == name else column for column in records.columns])
        records.insert(position, name, places[name].array)
    return records
