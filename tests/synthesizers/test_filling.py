"""`fill_missing` on tables whose own gaps it was fitted to."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.sdv_versions import unwrap
from tests.columns.people.tables import accounts
from tests.synthesizers.support import describe, fit, people


def filled(real, holes=None, metadata=None, cls=NoGAN2Synthesizer):
    return unwrap(fit(cls, real, metadata).fill_missing(real if holes is None else holes))


def test_a_question_that_was_never_asked_is_answered_as_by_those_who_were_asked(cls, rng):
    shares = [0.55, 0.3, 0.1, 0.02, 0.02, 0.01]
    real = people(6000).assign(form=rng.choice(["old", "new"], 6000))
    for name in ("first", "second", "third"):
        real[name] = pd.Series(rng.choice(list("uvwxyz"), 6000, p=shares)).mask(real.form == "old")
    rows = filled(real, cls=cls)[real.form == "old"]
    assert (rows.form == "old").all()
    for name in ("first", "second", "third"):
        np.testing.assert_allclose(rows[name].value_counts(normalize=True).sort_index(), shares, atol=0.04)


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_one_gap_in_a_sum_is_solved_for(rng, share):
    whole = pd.DataFrame({"lent": rng.integers(10, 400, 4000) * 100.0})
    whole["repaid"] = (whole.lent * rng.beta(2, 20, 4000)).round(2)
    whole["owed"] = (whole.lent - whole.repaid).round(2)
    is_gap = rng.random(whole.shape) < share
    errors = (filled(whole.mask(is_gap)) - whole).abs()[is_gap.sum(1) == 1]
    assert (errors.max(axis=1) < 0.011).mean() > 0.97


def test_an_input_that_is_solved_for_stays_in_range(rng):
    real = pd.DataFrame(
        {"lent": rng.integers(10, 400, 3000) * 100.0, "rate": rng.uniform(5, 30, 3000).round(2)}
    )
    real["interest"] = (real.lent * real.rate * rng.gamma(1.5, 0.002, 3000)).round(2)
    rows = filled(real, real.mask(rng.random(real.shape) < 0.2))
    assert rows.rate.between(3.7, 31.3).all() and rows.lent.between(0, 42_000).all()


def test_a_column_that_a_rule_leaves_null_is_filled_too(rng):
    real = pd.DataFrame({"model": rng.integers(30, size=1500)})
    real = real.assign(speed=real.model.map({0: 90, 1: 120, 2: 430}), model="m" + real.model.astype(str))
    assert filled(real).speed.between(90, 430).all()


def test_a_persons_constant_columns_are_the_same_on_all_their_rows(rng):
    real = accounts(300).drop(columns=["c2", "c3"])
    holes = real.mask((rng.random(real.shape) < 0.3) & (real.columns != "c0"))
    rows = filled(real, holes, describe(real, c0="id"))
    assert rows.notna().all(axis=None) and (rows == holes)[holes.notna()].all(axis=None)
    for name in ("c1", "birthday", "plan", "income"):
        is_told = holes[name].notna().groupby(real.c0).transform("any")
        assert (rows[name] == real[name])[is_told].all() and (rows.groupby("c0")[name].nunique() == 1).all()


def test_the_given_order_index_and_dtypes_are_kept():
    real = people(600)
    holes = real[["bonus", "age", "group"]].astype({"age": "Int64", "group": "category", "bonus": "Float64"})
    holes = holes.set_axis(np.arange(600) // 2)
    holes.iloc[::7, 1:] = None
    rows = filled(real, holes)
    assert list(rows) == [*holes, "pay", "member"] and rows.index.equals(holes.index)
    assert rows.dtypes[list(holes)].equals(holes.dtypes) and rows.notna().all(axis=None)
