import numpy as np
import pandas as pd
import pytest
from sdv import cag
from sdv.errors import SynthesizerInputError

from sdv_nogan2 import InputError, NoGAN2SequentialSynthesizer, detect_metadata, load
from sdv_nogan2.model.groups import stretches
from sdv_nogan2.sdv_versions import IS_SDV_2, unwrap


def metadata_of(frame, key="patient", index="day"):
    metadata = detect_metadata(frame)
    if key:
        metadata.update_column(key, sdtype="id")
        metadata.set_sequence_key(key)
    if index:
        metadata.set_sequence_index(index)
    return type(metadata).load_from_dict(metadata.to_dict())


def fitted(frame, key="patient", index="day", **arguments):
    synthesizer = NoGAN2SequentialSynthesizer(metadata_of(frame, key, index), **arguments)
    synthesizer.fit(frame)
    return synthesizer


@pytest.fixture(scope="module")
def visits():
    rng = np.random.default_rng(0)
    sizes = rng.integers(2, 16, 300)
    frame = pd.DataFrame({"patient": (patients := np.repeat(np.arange(300), sizes))})
    frame["arm"] = rng.choice(["drug", "placebo"], 300)[patients]
    days = (
        rng.integers(900, size=300)[patients]
        + pd.Series(rng.integers(5, 60, len(frame))).groupby(patients).cumsum()
    )
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    frame["end"] = frame.groupby("patient").day.transform("max") + pd.to_timedelta(
        rng.integers(30, size=300)[patients], "D"
    )
    steps = pd.Series(rng.normal(np.where(frame.arm == "drug", -0.5, 0.5), 0.5))
    frame["weight"] = (rng.normal(80, 12, 300)[patients] + steps.groupby(patients).cumsum()).round(1)
    frame["pulse"] = (rng.normal(70, 6, 300)[patients] + rng.normal(0, 6, len(frame))).round()
    moves = pd.Series(rng.random(len(frame)) < 0.2).groupby(patients).cumsum()
    frame["ward"] = np.array([f"W{n}" for n in range(30)])[(patients * 7 + moves * 11) % 30]
    return frame


@pytest.fixture(scope="module")
def synthesizer(visits):
    return fitted(visits)


@pytest.fixture(scope="module")
def sample(synthesizer):
    synthesizer.reset_sampling()
    return unwrap(synthesizer.sample_sequences(600))


def test_context_lengths_and_time(visits, synthesizer, sample):
    assert synthesizer.get_context_columns() == ["arm", "end"]
    pd.testing.assert_series_equal(sample.dtypes, visits.dtypes)
    by_patient = sample.groupby("patient")
    assert by_patient.ngroups == 600 and not sample.patient.isin(visits.patient).any()
    assert (by_patient[["arm", "end"]].nunique() == 1).all(axis=None)
    assert by_patient.size().mean() == pytest.approx(len(visits) / 300, rel=0.03)
    gaps = by_patient.day.diff().dropna().dt.days
    assert gaps.min() > 0 and gaps.mean() == pytest.approx(32, abs=3)
    assert (sample.day <= sample.end).all()


def test_trends_and_persistence(visits, sample):
    steps = sample.groupby("patient").weight.diff().groupby(sample.arm)
    assert steps.mean().to_dict() == pytest.approx({"drug": -0.5, "placebo": 0.5}, abs=0.1)
    assert steps.std().to_numpy() == pytest.approx(0.5, abs=0.1)
    for lag in (1, 5):
        real, drawn = (one.pulse.corr(one.groupby("patient").pulse.shift(lag)) for one in (visits, sample))
        assert drawn == pytest.approx(real, abs=0.12)
    real, drawn = ((one.ward == one.groupby("patient").ward.shift()).mean() for one in (visits, sample))
    assert drawn == pytest.approx(real, abs=0.04)


def test_a_given_length_and_context(synthesizer):
    assert (unwrap(synthesizer.sample_sequences(7, sequence_length=9)).groupby("patient").size() == 9).all()
    context = pd.DataFrame({"patient": np.arange(60) + 5, "arm": "drug"})
    sample = unwrap(synthesizer.sample_sequential_columns(context, sequence_length=6))
    assert sample.patient.tolist() == context.patient.repeat(6).tolist() and (sample.arm == "drug").all()
    assert sample.groupby("patient").weight.diff().mean() == pytest.approx(-0.5, abs=0.15)
    ends = pd.DataFrame({"end": pd.to_datetime(["2021-03-04", "2022-05-06"])})
    sample = unwrap(synthesizer.sample_sequential_columns(ends))
    assert sample.end.unique().tolist() == ends.end.tolist() and (sample.day <= sample.end).all()
    with pytest.raises(InputError, match="'pulse' is not context"):
        synthesizer.sample_sequential_columns(pd.DataFrame({"pulse": [60]}))
    with pytest.raises(InputError, match="no category 'other'"):
        synthesizer.sample_sequential_columns(pd.DataFrame({"arm": ["other"]}))


@pytest.mark.parametrize("frequency", ["MS", pd.offsets.MonthEnd(), "B", "6h", "7D"])
def test_even_steps_stay_even_past_the_real_range(rng, frequency):
    calendar = pd.date_range("2015-01-01", periods=60, freq=frequency)
    places = (rng.integers(50, size=(80, 1)) + np.arange(10)).ravel()
    frame = pd.DataFrame(
        {"patient": np.repeat(np.arange(80), 10), "day": calendar[places], "x": rng.normal(size=800)}
    )
    synthesizer, longer = fitted(frame), pd.date_range("2015-01-01", periods=200, freq=frequency)
    for length, known in ((None, calendar), (70, longer)):
        sample = unwrap(synthesizer.sample_sequences(20, length))
        found = pd.Series(known.get_indexer(sample.day))
        assert found.min() >= 0 and (found.groupby(sample.patient).diff().dropna() == 1).all()


def test_uneven_times_keep_their_time_of_day(rng):
    days = rng.integers(200, size=2000) + rng.uniform(9, 17, 2000) / 24
    frame = pd.DataFrame(
        {"patient": rng.integers(200, size=2000), "day": pd.to_datetime(days + 19_000, unit="D").round("s")}
    )
    sample = unwrap(fitted(frame).sample_sequences(200))
    assert sample.day.dt.hour.between(9, 16).mean() > 0.99
    assert (sample.groupby("patient").day.diff().dropna() >= pd.Timedelta(0)).all()


def test_one_long_series_has_no_seams(rng, monkeypatch):
    monkeypatch.setattr(stretches, "LONGEST", 25)
    frame = pd.DataFrame({"day": np.arange(3000) + 5, "level": rng.normal(size=3000).cumsum().round(2)})
    sample = unwrap(fitted(frame, None, None).sample_sequences(1))
    assert len(sample) == 3000 and (sample.day.diff().dropna() == 1).all()
    assert sample.level.diff().abs().max() < 5 and sample.level.diff().std() == pytest.approx(1, abs=0.15)


def test_constraints(visits):
    frame = visits.assign(dose=visits.pulse * 5, start=visits.groupby("patient").day.transform("min"))
    synthesizer = NoGAN2SequentialSynthesizer(metadata_of(frame))
    synthesizer.add_constraints([cag.FixedIncrements("dose", 5), cag.Range("start", "day", "end", False)])
    synthesizer.fit(frame)
    sample = synthesizer.sample_sequences(100)
    synthesizer.validate_constraints(sample)
    assert unwrap(sample).day.between(unwrap(sample).start, unwrap(sample).end).all()
    synthesizer.add_constraints([cag.FixedCombinations(["arm", "ward"])])
    synthesizer.fit(frame)
    assert synthesizer.get_context_columns() == ["end", "start"]
    sample = synthesizer.sample_sequences(100)
    synthesizer.validate_constraints(sample)
    assert unwrap(sample).groupby("patient").arm.nunique().max() == 1
    synthesizer.context_columns = ["arm"]
    with pytest.raises(SynthesizerInputError, match="mixes context"):
        synthesizer.fit(frame)


def test_a_programmable_constraint_finds_its_context(visits):
    class KnownArm(cag.ProgrammableConstraint):
        _is_single_table = True

        def fit(self, data, metadata): ...

        def transform(self, data):
            return data

        reverse_transform = get_updated_metadata = transform

        def is_valid(self, data):
            is_known = unwrap(data).arm.notna()
            return dict.fromkeys(data, is_known) if isinstance(data, dict) else is_known

    frame = visits[["patient", "day", "arm"]]
    synthesizer = NoGAN2SequentialSynthesizer(metadata_of(frame))
    synthesizer.add_constraints([KnownArm()])
    synthesizer.fit(frame)
    assert synthesizer.get_context_columns() == ["arm"]
    assert fitted(frame, context_columns=[]).get_context_columns() == []


def test_sequences_are_carried_on(visits, synthesizer):
    begun = visits.groupby("patient").head(2)
    whole = unwrap(synthesizer.continue_sequences(begun[::-1]))
    given = whole.groupby("patient").head(2).sort_values(["patient", "day"], ignore_index=True)
    pd.testing.assert_frame_equal(given, begun.reset_index(drop=True))
    assert len(whole) == pytest.approx(len(visits), rel=0.15)
    steps = whole.groupby("patient")[["day", "weight"]].diff()[whole.groupby("patient").cumcount() == 2]
    assert (steps.day.dt.days > 0).all() and steps.weight.abs().max() < 3
    assert (whole.day <= whole.end).all()
    with pytest.raises(InputError, match="'pulse' has nulls"):
        synthesizer.continue_sequences(begun.assign(pulse=begun.pulse.shift()))


def test_uneven_times_are_carried_on_past_the_real_ones(visits):
    frame = visits[["patient", "day", "weight"]]
    last = frame[frame.patient == frame.patient[frame.day.idxmax()]]
    gaps = unwrap(fitted(frame).continue_sequences(last, 8)).day.diff()[len(last) :].dt.days
    assert len(gaps) == 8 and gaps.min() > 0 and gaps.mean() > 15


def test_saving_and_streaming(synthesizer, tmp_path):
    synthesizer.save(tmp_path / "visits.pkl")
    loaded = load(tmp_path / "visits.pkl")
    pd.testing.assert_frame_equal(unwrap(loaded.sample_sequences(9)), unwrap(synthesizer.sample_sequences(9)))
    loaded.sample_to_file(tmp_path / "visits.parquet", 40)
    assert pd.read_parquet(tmp_path / "visits.parquet").patient.nunique() == 40
    assert loaded.get_loss_values_plot().data


def test_the_calls_of_par(visits, synthesizer):
    with pytest.warns(UserWarning, match="ignores epochs, segment_size"):
        other = NoGAN2SequentialSynthesizer(
            metadata_of(visits), context_columns=["pulse"], epochs=3, segment_size=4
        )
    with pytest.raises(InputError, match="'pulse' changes within the sequence 0"):
        other.fit(visits)
    if IS_SDV_2:
        with pytest.raises(NotImplementedError, match="sample_sequences"):
            synthesizer.sample(3)
    else:
        assert synthesizer.sample(3).patient.nunique() == 3
