"""Declared rules, kept in the rows that were drawn from noisy counts."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.model.private.keeping import keep_rules
from sdv_nogan2.rules.declared import Ascending


def test_a_row_is_dropped_only_if_no_draw_within_its_bins_keeps_the_rules():
    rng = np.random.default_rng(0)
    cells = np.repeat(["above", "same", "below"], 1000)
    starts = pd.Series(cells).map({"above": 1.0, "same": 0.0, "below": -1.0}).to_numpy()

    def draw(rows):
        return rows.assign(low=rng.random(len(rows)), high=starts[rows.index] + rng.random(len(rows)))

    columns = dict.fromkeys(["low", "high"], Description("numerical"))
    kept = keep_rules(draw(pd.DataFrame({"cell": cells})), draw, [Ascending(["low", "high"])], {}, columns)
    assert (kept.low <= kept.high).all()
    assert kept.cell.tolist() == ["above"] * 1000 + ["same"] * 1000
