"""Saved files. Those in `saved/` are never remade: every later version must load them."""

import pickle
import pickletools
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sdv.utils import load_synthesizer

from sdv_nogan2 import InputError, load, sdv_versions
from sdv_nogan2.model.saved import records
from tests.columns.people.tables import accounts
from tests.synthesizers.support import describe, fit, given, people, ruled, sample

SAVED = Path(__file__).parent / "saved"


@pytest.mark.skipif(not sdv_versions.IS_SDV_2, reason="SDV 1.38 cannot read what SDV 2 saved")
@pytest.mark.filterwarnings("ignore::sdv.errors.SDVVersionWarning")
@pytest.mark.parametrize("name", ["nogan2", "moments", "beta_ipf"])
def test_format_1_loads_and_samples(name):
    """Each was fitted to `people(600)`, with a key, a date 10 days apart for each year of age, a code, and
    an age of joining.
    """
    synthesizer = load_synthesizer(SAVED / f"{name}_format_1.pkl")
    rows = sample(synthesizer, 600)
    totals = (
        {"a": 100, "b": 300, "c": 200} if name == "beta_ipf" else people(600).group.value_counts().to_dict()
    )
    assert rows.group.value_counts().to_dict() == totals
    assert rows.id.is_unique and synthesizer.get_parameters()["random_state"] == 7
    assert (rows.pay - 1000 * rows.age - 20_000 * (rows.group == "b")).std() < 6000
    years = pd.to_datetime(rows.day).astype("int64") // 864e12
    assert years.corr(rows.age) > 0.98
    if name != "moments":  # the paper's loss keeps correlations alone
        assert ((years - rows.age).abs() <= 2).mean() > 0.95
        assert (rows.joined <= rows.age).all() and (rows.code == rows.group.str.upper()).all()
    assert (rows.code == rows.group.str.upper()).mean() > 0.95
    assert (given(synthesizer, 50, bonus=None).group == "c").mean() > 0.9


@pytest.mark.skipif(not sdv_versions.IS_SDV_2, reason="SDV 1.38 cannot read what SDV 2 saved")
@pytest.mark.filterwarnings("ignore::sdv.errors.SDVVersionWarning")
def test_format_1_keeps_its_ids_and_protects_people_once_fitted_again():
    """It was fitted to this table. Format 1 took the repeated id for a category."""
    frame = accounts(60, 1)[["c0", "c3", "plan", "paid"]]
    numbers = range(len(frame))
    frame = frame.assign(
        row=numbers, ticket=[f"T{i:05}" for i in numbers], receipt=[f"r{i}" for i in numbers]
    )
    synthesizer = load_synthesizer(SAVED / "ids_format_1.pkl")
    rows = sample(synthesizer, len(frame))
    pd.testing.assert_series_equal(rows.dtypes, frame.dtypes)
    assert rows.row.is_unique and rows.receipt.is_unique and rows.c3.str.contains("@").all()
    assert (
        rows.receipt.str.fullmatch("sdv-id-[A-Za-z]{6}").all() and rows.ticket.str.fullmatch(r"T\d{5}").all()
    )
    assert sorted(rows.c0.value_counts()) == sorted(frame.c0.value_counts())
    treatments = synthesizer.get_column_summary().set_index("Column").Treatment
    assert treatments[["c0", "c3", "row"]].tolist() == ["labels kept", "made up", "made up"]

    synthesizer.fit(frame)
    rows = sample(synthesizer, len(frame))
    assert rows.c0.nunique() == pytest.approx(60, rel=0.1) and not rows.c0.isin(frame.c0).any()


def format_1(name):
    """`saved/make_format_1.py` says how each was made."""
    if not sdv_versions.IS_SDV_2:
        pytest.skip("SDV 1.38 cannot read what SDV 2 saved")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        synthesizer = load_synthesizer(SAVED / f"{name}_format_1.pkl")
    return pickle.loads(pickle.dumps(synthesizer))


def test_format_1_keeps_its_constraints():
    synthesizer, frame = format_1("constraints"), ruled(600)
    rows, asked = sample(synthesizer, 600), given(synthesizer, 50, town="b1", cap=60_000.0)
    for table in (rows, asked):
        synthesizer.validate_constraints(table)
        pd.testing.assert_series_equal(table.dtypes, frame.dtypes)
    assert (rows.total == rows.low + rows.packs).all() and (rows.packs % 6 == 0).all()
    assert (rows.cap - rows.pay).median() == pytest.approx((frame.cap - frame.pay).median(), rel=0.15)
    assert (rows.town.value_counts() - frame.town.value_counts()).abs().max() <= 6
    assert len(asked) == 50 and (asked.group == "b").mean() > 0.9 and len(synthesizer.get_constraints()) == 6
    synthesizer.fit(frame)
    assert "pay <= cap" in synthesizer.get_rules().Rule.tolist()


def test_format_1_keeps_its_transformers_and_personal_columns():
    synthesizer, frame = format_1("transformers"), people(600)
    rows = sample(synthesizer, 600)
    assert rows.who.str.fullmatch("#[0-9a-f]{6}").all() and rows.email.dropna().str.contains("@").all()
    assert rows.email.isna().mean() == pytest.approx(0.25, abs=0.01)
    assert (rows.group.value_counts() - frame.group.value_counts()).abs().max() <= 10
    assert rows.pay.std() == pytest.approx(frame.pay.std(), rel=0.1) and (rows.pay == rows.pay.round(2)).all()
    assert (given(synthesizer, 200, group="c").bonus.isna()).mean() > 0.9
    assert type(synthesizer.get_transformers()["group"]).__name__ == "OneHotEncoder"


def test_format_1_keeps_its_totals_weights_and_formula():
    synthesizer = format_1("totals")
    rows = sample(synthesizer, 600)
    assert rows.group.value_counts().to_dict() == {"a": 100, "b": 300, "c": 100, "d": 100}
    assert (rows.age >= 70).sum() == 60 and rows.member.mean() > 0.75
    assert ((rows.cost - rows.pay - rows.fee).abs() < 0.02).mean() > 0.98
    assert synthesizer.get_fit_summary()["converged"] and len(synthesizer.get_diagnostics()) == 6
    assert (given(synthesizer, 5, group="d").group == "d").all()


def test_format_1_that_was_never_fitted():
    synthesizer, frame = format_1("unfitted"), people(300).assign(fee=1.0, cost=lambda table: table.pay + 1)
    assert synthesizer.get_parameters()["privacy"] == 0.7
    synthesizer.fit(frame)
    assert "pay <= cost" in synthesizer.get_rules().Rule.tolist()


def test_a_file_names_no_class_of_sdv_faker_or_pandas(cls):
    frame = people(300).assign(email="u@example.org", group=lambda table: table.group.astype("category"))
    operations = pickletools.genops(pickle.dumps(fit(cls, frame, describe(frame, email="email"))))
    texts = {argument for _, argument, _ in operations if isinstance(argument, str)}
    assert not [text for text in texts if text.startswith(("sdv.", "rdt.", "faker.", "pandas."))]


def test_a_loaded_synthesizer_goes_on_where_it_left_off(cls, tmp_path):
    frame = people(300).assign(id=range(300), email="u@example.org")
    synthesizer = fit(cls, frame, describe(frame, "id", id="id", email="email"))
    sample(synthesizer, 10)
    synthesizer.save(tmp_path / "model.pkl")
    loaded = load_synthesizer(tmp_path / "model.pkl")
    pd.testing.assert_frame_equal(sample(loaded, 300), sample(synthesizer, 300))
    pd.testing.assert_frame_equal(given(loaded, 9, age=30), given(synthesizer, 9, age=30))
    loaded.fit(frame[:100])
    assert sample(loaded, 100).group.value_counts().equals(frame.group[:100].value_counts())


def test_the_model_is_plain_data(cls):
    def leaves(value):
        if isinstance(value, dict | list | tuple):
            for part in value.values() if isinstance(value, dict) else value:
                yield from leaves(part)
        else:
            yield value

    frame = people().assign(
        id=range(1500),
        email="u@example.org",
        group=lambda table: table.group.astype("category"),
        age=lambda table: table.age.astype("Int16"),
        seen=pd.date_range("2020-01-01", periods=1500, freq="7h", tz="Europe/Oslo"),
    )
    state = fit(cls, frame, describe(frame, "id", id="id", email="email")).__reduce__()[2]
    plain = (np.ndarray, np.generic, np.dtype, str, int, float, type(None))
    assert all(isinstance(leaf, plain) for leaf in leaves(state))


def test_damaged_and_later_files(cls, tmp_path, monkeypatch):
    synthesizer, path = fit(cls, people(100)), tmp_path / "model.pkl"
    whole = pickle.dumps(synthesizer)
    for damaged in (b"", whole[:50], whole[: len(whole) // 2], whole[:-1], b"a,b\n1,2\n"):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="cut short"):
            load(path)
    with monkeypatch.context() as later:
        later.setattr(records, "FORMAT_VERSION", 99)
        synthesizer.save(path)
    with pytest.raises(InputError, match="format 99.*Upgrade"):
        load_synthesizer(path)
