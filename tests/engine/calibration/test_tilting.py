import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import rake
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.totals.method import Totals

TOTALS = {name: dict.fromkeys("0123", 0.25) for name in "abcd"}


def biased_sample(seed):
    """High codes are over-sampled, and each raises `yes` and `amount` a little."""
    rng = np.random.default_rng(seed)
    codes = rng.choice(4, (650, 4), p=[0.14, 0.2, 0.28, 0.38])
    score = codes.sum(1) - 6
    return (
        pd.DataFrame(codes, columns=[*"abcd"])
        .astype(str)
        .assign(yes=rng.random(650) < 0.4 + 0.05 * score, amount=rng.normal(score, 5).round(2))
    )


@pytest.mark.parametrize("seed", range(3))
def test_columns_without_totals_have_the_raked_shares(seed):
    frame = biased_sample(seed)
    weights, rows = rake(frame, TOTALS).weights, fit_table(frame, method=Totals(TOTALS)).model.sample(20_000)
    assert rows.yes.mean() == pytest.approx(np.average(frame.yes, weights=weights), abs=0.01)
    assert rows.amount.mean() == pytest.approx(np.average(frame.amount, weights=weights), abs=0.25)


def test_conditions_are_answered_without_the_bias_too():
    model = fit_table(biased_sample(0), method=Totals(TOTALS)).model
    rows = model.sample(20_000)
    assert model.complete(rows[[*"abcd"]]).yes.mean() == pytest.approx(rows.yes.mean(), abs=0.012)


def test_an_exclusion_stands_beside_a_label_that_the_sample_lacks():
    frame = biased_sample(0).assign(amount=lambda table: table.amount.where(table.a != "3"))
    totals = {"a": {"0": 0.3, "1": 0.2, "2": 0.1, "3": 0.1, "new": 0.3}}
    rows = fit_table(frame, method=Totals(totals)).model.sample(5000).query("a != 'new'")
    assert (rows.amount.isna() == (rows.a == "3")).all()
