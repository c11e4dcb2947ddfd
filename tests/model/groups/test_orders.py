"""Orders within a row, with its parent and with the row before."""

import numpy as np
import pandas as pd
import pytest
from sdv import cag

from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
from sdv_nogan2.model.groups import stretches
from sdv_nogan2.sdv_versions import unwrap
from tests.model.related.test_sequential import fitted

START = pd.Timestamp("2022-03-01")


def days(numbers):
    return pd.to_timedelta(np.asarray(numbers), "D")


@pytest.mark.parametrize("longest", [400, 15])
def test_numbers_that_move_by_steps_keep_their_order(longest, monkeypatch):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.repeat(np.arange(50), 60), "day": np.tile(np.arange(60), 50)})
    walk = (rng.normal(80, 25, (50, 1)) + rng.normal(0, 1, (50, 60)).cumsum(axis=1)).ravel()
    frame["mean"] = walk.round(1)
    frame["least"] = (walk - rng.exponential(0.6, len(walk))).round(1)
    frame["most"] = (walk + rng.exponential(0.6, len(walk))).round(1)
    monkeypatch.setattr(stretches, "LONGEST", longest)
    made = unwrap(fitted(frame, "patient", "day").sample_sequences(50))
    assert ((made.least <= made["mean"]) & (made["mean"] <= made.most)).all()
    assert (made.most - made.least).median() == pytest.approx((frame.most - frame.least).median(), rel=0.5)


def test_a_declared_order_wins_over_one_that_was_found():
    rng = np.random.default_rng(0)
    joined = START + days(rng.integers(900, size=60))
    span = rng.integers(30, 400, 60)
    people = pd.DataFrame({"patient": range(60), "joined": joined, "left": joined + days(span)})
    frame = people.loc[people.index.repeat(4)].reset_index(drop=True)
    frame["seen"] = frame.joined + days((rng.random(240) * span.repeat(4)).astype(int))
    metadata = detect_metadata(frame)
    metadata.update_column("patient", sdtype="id")
    metadata.set_sequence_key("patient")
    metadata.set_sequence_index("seen")
    synthesizer = NoGAN2SequentialSynthesizer(metadata)
    synthesizer.add_constraints([cag.Inequality("joined", "seen")])
    synthesizer.fit(frame)
    context = pd.DataFrame({"joined": START + days([500] * 20), "left": START + days([100] * 20)})
    made = unwrap(synthesizer.sample_sequential_columns(context))
    assert (made.seen >= made.joined).all()


def test_a_stay_does_not_begin_before_the_last_one_ended():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.repeat(np.arange(300), rng.integers(1, 7, 300))})
    stays = pd.Series(rng.integers(1, 40, len(frame)))
    waits = pd.Series(rng.integers(1, 30, len(frame)))
    ends = (stays + waits).groupby(frame.patient).cumsum() + rng.integers(700, size=300)[frame.patient]
    frame["admitted"] = START + days(ends - stays)
    frame["discharged"] = START + days(ends)
    synthesizer = fitted(frame, "patient", "admitted")
    assert "admitted > discharged of the row before" in synthesizer.get_rules().Rule.tolist()
    made = unwrap(synthesizer.sample_sequences(600))
    assert not (made.admitted <= made.groupby("patient").discharged.shift()).any()
    assert (made.admitted < made.discharged).all()
