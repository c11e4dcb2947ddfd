"""A unit's times in one table."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata
from tests.synthesizers.support import fit, sample


def synthetic(real):
    return sample(fit(NoGAN2Synthesizer, real, detect_metadata({"table": real})), len(real))


def test_gaps_that_grow_along_a_unit_still_do():
    rng = np.random.default_rng(0)
    weeks = np.tile([1, 2, 4, 12, 26, 52], 250) * rng.normal(1, 0.04, 1500)
    real = pd.DataFrame({"patient_id": np.repeat(np.arange(250), 6), "day": (7 * weeks).round().astype(int)})
    real["pain"] = rng.normal(5, 2, 1500).round(1)
    made = synthetic(real)
    medians = [frame.day.groupby(frame.groupby("patient_id").cumcount()).median() for frame in (real, made)]
    assert medians[1].tolist() == pytest.approx(medians[0].tolist(), rel=0.1)


@pytest.mark.parametrize("share_missed", [0, 0.2])
def test_an_age_rises_with_the_year(share_missed):
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {"person_id": np.repeat(np.arange(400), 5), "year": np.tile(np.arange(2015, 2020), 400)}
    )
    real["age"] = rng.integers(20, 60, 400)[real.person_id] + real.year - 2015
    real["hours"] = rng.normal(38, 6, 2000).round(1)
    made = synthetic(real[rng.random(2000) >= share_missed].reset_index(drop=True))
    steps = made.groupby("person_id")[["year", "age"]].diff().dropna()
    assert (steps.year > 0).all()
    assert (steps.age == steps.year).mean() > 0.97


def test_times_stay_on_a_grid_that_the_first_rows_do_not_show():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(
        {"firm_id": np.repeat(np.arange(40), 14), "year": np.tile(np.arange(1950, 2020, 5), 40)}
    )
    real["sales"] = rng.lognormal(5, 1, len(real)).round(2)
    made = synthetic(real[rng.random(len(real)) > 0.25].reset_index(drop=True))
    assert (made.year % 5 == 0).all()
    assert not made.duplicated(["firm_id", "year"]).any()


@pytest.mark.parametrize("cls", [NoGAN2Synthesizer, BetaIPFSynthesizer])
def test_spells_join_up_whatever_other_rules_the_table_has(cls):
    rng = np.random.default_rng(0)
    people = np.repeat(np.arange(300), rng.integers(1, 6, 300))
    real = pd.DataFrame({"person_id": people, "ward": rng.choice(list("abcdef"), 300)[people]})
    real["site"] = np.where(real.ward < "d", "east", "west")
    real["spell"] = real.groupby("person_id").cumcount() + 1
    real["stop"] = pd.Series(rng.integers(5, 200, len(real))).groupby(people).cumsum()
    real["start"] = real.groupby("person_id").stop.shift(fill_value=0)
    made = sample(fit(cls, real, detect_metadata({"table": real})), len(real))
    assert (made.site == np.where(made.ward < "d", "east", "west")).all()
    assert (made.start == made.groupby("person_id").stop.shift(fill_value=0)).all()
    assert (made.start < made.stop).all()
