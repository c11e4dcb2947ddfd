"""Every constraint holds, with conditions and nulls, and spoils nothing else."""

import numpy as np
import pandas as pd
import pytest
from sdv import cag

from sdv_nogan2 import InputError
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.support import (
    Rejecting,
    Total,
    describe,
    fit,
    given,
    remaining,
    ruled,
    sample,
)


class Even(Rejecting):
    def is_valid(self, data):
        return {"table": (data["table"].low + data["table"].high) % 2 == 0}


@pytest.fixture
def frame():
    return ruled()


CASES = {
    "inequality": (lambda: [cag.Inequality("pay", "cap")], {"cap": 50_000.0}),
    "null high": (lambda: [cag.Inequality("pay", "cap")], {"cap": None}),
    "dates": (lambda: [cag.Inequality("start", "end")], {"end": pd.Timestamp("1974-01-01")}),
    "range": (lambda: [cag.Range("low", "middle", "high")], {"middle": 60}),
    "combinations": (lambda: [cag.FixedCombinations(["town", "tier"])], {"town": "b1"}),
    "increments": (lambda: [cag.FixedIncrements("packs", 6)], {"packs": 36}),
    "one hot": (lambda: [cag.OneHotEncoding(["is_a", "is_b", "is_c"])], {"is_b": 1}),
    "total": (lambda: [Total()], {"total": 150}),
    "rejection": (lambda: [Even()], {"low": 41}),
    "overlapping": (
        lambda: [cag.Inequality("low", "middle"), cag.Inequality("middle", "high")],
        {"group": "c"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_constraints_hold(cls, frame, case):
    constraints, values = CASES[case]
    synthesizer = fit(cls, frame, constraints=constraints())
    rows, asked = sample(synthesizer, 1500), given(synthesizer, 100, **values)
    assert (len(rows), len(asked)) == (1500, 100)
    for table in (rows, asked):
        synthesizer.validate_constraints(table)
        pd.testing.assert_series_equal(table.dtypes, frame.dtypes)
        assert (table.bonus.isna() == (table.group == "c")).all()
    for name, value in values.items():
        assert (asked[name].isna() if value is None else asked[name] == value).all()
    assert rows.age.corr(rows.pay) == pytest.approx(frame.age.corr(frame.pay), abs=0.04)
    assert (rows.isna().mean() - frame.isna().mean()).abs().max() < 0.03


def test_other_columns_follow_a_replaced_one(cls, frame):
    synthesizer = fit(cls, frame, constraints=[cag.Inequality("pay", "cap")])
    rows = remaining(synthesizer, pd.DataFrame({"cap": np.linspace(30_000, 70_000, 400).round()}))
    assert (rows.cap >= rows.pay).all() and (rows.cap - rows.pay).median() == pytest.approx(624, abs=150)
    assert rows.age.corr(rows.cap) > 0.5
    holes = frame.query("pay > 25_000")[:200].assign(pay=lambda table: table.pay.mask(table.index % 2 == 0))
    filled = unwrap(synthesizer.fill_missing(holes))
    assert len(filled) == 200 and (filled.pay <= filled.cap).all()


def test_impossible_conditions_say_so(cls, frame):
    table = frame[["low", "high", "age"]]
    synthesizer = fit(cls, table, describe(table), [cag.Inequality("low", "high")])
    with pytest.raises(InputError, match="Unable to sample any rows"):
        given(synthesizer, 3, low=60, high=30)
    with pytest.warns(UserWarning, match="1 of 2 rows"):
        filled = unwrap(synthesizer.fill_missing(pd.DataFrame({"low": 50, "high": [70, -5], "age": np.nan})))
    assert filled.high.tolist() == [70, -5] and filled.age.isna().tolist() == [False, True]
