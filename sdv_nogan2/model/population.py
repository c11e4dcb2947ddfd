"""`expand_households` and `weight_households`.

The fit to each zone's totals is in `ipf.population`. Only new households need a model, which `households` makes.
"""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.ipf.population.results import Population, SurveyWeights, as_population, as_weights
from sdv_nogan2.ipf.population.sample import HouseholdSample
from sdv_nogan2.ipf.population.stages import fit_zones
from sdv_nogan2.model.households.pool import draw_pool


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

    def draw(sample: HouseholdSample, n_wanted: float, place_columns: list[Hashable]) -> HouseholdSample:
        return draw_pool(sample, n_wanted, place_columns, public, entropy % 2**32)

    fitted = fit_zones(households, totals, entropy, draw if new_households else None, **options)
    return as_population(fitted)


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
    fitted = fit_zones(households, totals, None, None, **options)
    return as_weights(fitted)
