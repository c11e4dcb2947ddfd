"""Planted records must not come back, in samples or in the saved file."""

import pickle
import struct

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.stats import norm
from sdv import cag
from sklearn.metrics import roc_auc_score

from sdv_nogan2 import NoGAN2Synthesizer
from tests.sdv_detection import detected_by_sdv
from tests.synthesizers.support import describe, fit, given, people, sample, twin

EXTREME = 9_876_543.21


def planted():
    frame = people(1000)
    frame.loc[500] = ["astronaut", 64, EXTREME, 4321.9, True]
    return frame


def traces(number):
    cents = round(number * 100)
    forms = [struct.pack(order, number) for order in ("<d", ">d")]
    return [*forms, struct.pack("<q", cents), struct.pack("<d", cents), str(number).encode()]


def test_a_unique_category_keeps_its_share_and_loses_its_record(cls):
    frame = planted()
    synthesizer = fit(cls, frame)
    rows = sample(synthesizer, 100_000)
    assert rows.pay.max() < frame.pay.nlargest(2).iloc[1]
    for astronauts in (rows[rows.group == "astronaut"], given(synthesizer, 100, group="astronaut")):
        assert len(astronauts) == 100
        assert astronauts.age.mean() == pytest.approx(frame.age.mean(), abs=5)
        assert (astronauts.pay > frame.pay.quantile(0.95)).mean() < 0.12
        assert astronauts.member.mean() < 0.75


@pytest.mark.parametrize("constrained", [False, True])
def test_the_saved_file_holds_no_extreme_key_or_name(cls, tmp_path, constrained):
    frame = planted().assign(
        id=pd.Categorical([f"real-key-{i}" for i in range(1000)]),
        account=[f"real-account-{i}" for i in range(1000)],
        email=[f"real-name-{i}@example.org" for i in range(1000)],
    )
    metadata = detected_by_sdv(frame.astype({"id": object}))
    metadata.update_column("account", sdtype="id")
    constraints = [cag.Inequality("age", "pay")] if constrained else None
    synthesizer = fit(cls, frame, metadata, constraints)
    assert not sample(synthesizer, 1000).account.isin(frame.account).any()
    synthesizer.save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    names = [value.encode() for value in frame[["id", "account", "email"]].to_numpy().ravel()]
    assert not [trace for trace in [*traces(EXTREME), *names] if trace in saved]


@pytest.mark.parametrize("options", [{}, {"enforce_min_max_values": False}, {"loss": "moments"}])
def test_the_size_of_an_extreme_leaves_no_trace(options):
    frame = planted()
    other = frame.assign(pay=frame.pay.replace(EXTREME, 7_654_321.98))
    models = [
        fit(NoGAN2Synthesizer, table, **options).__reduce__()[2]["fit"]["model"] for table in (frame, other)
    ]
    assert pickle.dumps(models[0]) == pickle.dumps(models[1])


def test_lone_values_among_zeros_or_nulls_are_not_replayed(cls):
    frame = people(300).assign(gain=0.0, claim=np.nan)
    frame.loc[7, ["gain", "claim"]] = 5432.1
    rows = twin(cls, frame, 3000)
    assert (rows.gain == 0).all() and rows.claim.isna().all()


def test_unique_labels_are_not_paired_up(cls, rng):
    frame = pd.DataFrame(
        {"first": [f"f{i}" for i in rng.permutation(500)], "last": [f"l{i}" for i in range(500)]}
    )
    assert len(twin(cls, frame).merge(frame)) <= 5


def test_rows_are_no_nearer_to_training_than_to_fresh_data(cls):
    tables = [people(1500, seed) for seed in (0, 1)]
    synthetic = twin(cls, tables[0], 4000)

    def points(table):
        return pd.get_dummies(table).fillna(0).to_numpy(float) / [13, 16_000, 1000, 1, 1, 1, 1]

    to_training, to_fresh = (KDTree(points(table)).query(points(synthetic))[0] for table in tables)
    assert (to_training < to_fresh).mean() < 0.55
    assert to_training.min() > 0


@pytest.mark.parametrize("loss", ["counts", "moments"])
def test_fine_marginals_say_little_of_who_was_in(loss):
    """A value is suspect if a sample has more rows near it than the population has."""

    def membership(privacy):
        found = []
        for seed in range(6):
            members, strangers = np.random.default_rng(seed).normal(size=(2, 250, 6)).round(3)
            rows = twin(NoGAN2Synthesizer, pd.DataFrame(members), 5000, loss=loss, privacy=privacy).to_numpy()
            counts = [np.histogram(norm.cdf(column), 25, (0, 1))[0] for column in rows.T]
            bins = (norm.cdf(np.vstack([members, strangers])) * 25).astype(int)
            found.append(
                roc_auc_score(np.repeat([1, 0], 250), np.take_along_axis(np.array(counts), bins.T, 1).sum(0))
            )
        return np.mean(found)

    bold, default, strict = map(membership, (0, 0.5, 1))
    assert default < 0.62 and strict < default - 0.01 and default < bold - 0.01


def test_privacy_trades_detail_for_distance(rng):
    frames = [
        pd.DataFrame({"a": a, "b": b, "y": np.sin(9 * a) * np.cos(7 * b) + rng.normal(0, 0.1, 500)})
        for a, b in rng.random((4, 2, 500))
    ]
    details, distances = [], []
    for level in (0, 0.5, 1):
        fits = [(frame, fit(NoGAN2Synthesizer, frame, describe(frame), privacy=level)) for frame in frames]
        details.append(np.mean([one.get_dependencies().Information.sum() for _, one in fits]))
        distances.append(np.mean([KDTree(frame).query(sample(one, 5000))[0] for frame, one in fits]))
    assert details[0] > details[1] > details[2]
    assert distances[0] < distances[1] < distances[2] and distances[2] > 1.4 * distances[0]
