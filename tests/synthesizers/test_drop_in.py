"""SDV's constraints on awkward dtypes, and the small things that its own synthesizers do."""

import inspect
import pickle
import warnings
from decimal import Decimal

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from rdt.transformers import AnonymizedFaker, FloatFormatter, PseudoAnonymizedFaker, UnixTimestampEncoder
from sdv import cag, single_table
from sdv.cag.programmable_constraint import ProgrammableConstraintHarness
from sdv.errors import InvalidDataError
from sdv.single_table.base import SYNTHESIZER_LOGGER, BaseSingleTableSynthesizer

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata, sdv_versions
from sdv_nogan2.sdv_versions import unwrap, wrap
from sdv_nogan2.synthesizers import sdv_private
from tests.synthesizers.support import Total, describe, fit, given, people, ruled, sample, twin

DAY = pd.Timedelta(days=1)
START = pd.Timestamp("2020-01-01")
FORMS = {
    "whole": (lambda days: days, "numerical"),
    "nullable": (lambda days: days.astype("Int32"), "numerical"),
    "decimal": (lambda days: days.map(lambda day: Decimal(day) / 4), "numerical"),
    "duration": (lambda days: days * DAY, "numerical"),
    "category": (lambda days: days.astype("category"), "numerical"),
    "zoned": (lambda days: (START + days * DAY).dt.tz_localize("Asia/Tokyo"), "datetime"),
    "date": (lambda days: (START + days * DAY).dt.date, "datetime"),
    "text": (
        lambda days: (START + days * DAY).dt.strftime("%d/%m/%Y"),
        {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"},
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_range_keeps_its_gaps_in_any_dtype(rng, form):
    write, sdtype = FORMS[form]
    low = pd.Series(rng.integers(900, size=600))
    days = pd.DataFrame({"a": low, "b": low + rng.choice([3, 5], 600)})
    days["c"] = days.b + rng.choice([7, 14], 600)
    frame, back = days.apply(write), dict(zip(write(pd.Series(range(950))), range(950), strict=True))
    metadata = describe(frame, a=sdtype, b=sdtype, c=sdtype)
    synthesizer = fit(NoGAN2Synthesizer, frame, metadata, [cag.Range("a", "b", "c")])
    for rows in (sample(synthesizer, 600), given(synthesizer, 20, c=frame.c[0])):
        read = rows.astype(object).map(back.__getitem__)
        assert set(read.b - read.a) <= {3, 5} and set(read.c - read.b) <= {7, 14}
        assert [dtype.name for dtype in rows.dtypes] == [dtype.name for dtype in frame.dtypes]


@pytest.mark.parametrize("options", [{}, {"loss": "moments"}])
def test_one_hot_and_overlapping_combinations(rng, options):
    frame = pd.DataFrame(np.eye(4, dtype=int).repeat([200, 99, 99, 2], 0), columns=list("abcd"))
    frame = frame.assign(
        x=rng.choice(list("pqrs"), 400), y=rng.choice(list("tuv"), 400), z=rng.choice(list("mn"), 400)
    )
    frame.loc[frame.x == "p", "y"], frame.loc[frame.y == "u", "z"] = "t", "m"
    constraints = [
        cag.OneHotEncoding(list("abcd")),
        cag.FixedCombinations(["x", "y"]),
        cag.FixedCombinations(["y", "z"]),
    ]
    synthesizer = fit(NoGAN2Synthesizer, frame, constraints=constraints, **options)
    rows = sample(synthesizer, 2000)
    synthesizer.validate_constraints(rows)
    assert (rows[list("abcd")].sum(axis=1) == 1).all()
    assert rows[list("abcd")].sum().tolist() == pytest.approx([1000, 495, 495, 10], abs=200 if options else 3)


def test_a_broken_constraint_is_named(cls):
    frame = people(300)
    with pytest.raises(Exception, match="Inequality"):
        fit(cls, frame, constraints=[cag.Inequality("pay", "age")])
    synthesizer = fit(cls, frame, constraints=[cag.Inequality("age", "pay")])
    with pytest.raises(sdv_private.ConstraintNotMetError, match=r"Inequality requirement .* \[0, 1"):
        synthesizer.validate_constraints(frame.assign(pay=0.0))


def test_a_renamed_private_name_stops_everything(monkeypatch):
    frame = ruled(200)[["low", "packs", "total"]]
    fitted = ProgrammableConstraintHarness.fit

    def fit_under_another_name(self, data, metadata):
        fitted(self, data, metadata)
        self._formats = vars(self).pop("_formatters")

    with monkeypatch.context() as patch:
        patch.setattr(ProgrammableConstraintHarness, "fit", fit_under_another_name)
        with pytest.raises(RuntimeError, match="_formatters"):
            fit(NoGAN2Synthesizer, frame, constraints=[Total()])
    monkeypatch.delattr(BaseSingleTableSynthesizer, "_sample_with_progress_bar")
    with pytest.raises(RuntimeError, match="_sample_with_progress_bar"):
        NoGAN2Synthesizer(describe(frame))


def test_a_programmable_constraint_saves_no_extreme(tmp_path):
    frame = ruled(300)[["low", "packs", "total"]].astype(float)
    frame.loc[5, ["packs", "total"]] = 987_654.0, 987_654.0 + frame.low[5]
    fit(NoGAN2Synthesizer, frame, constraints=[Total()]).save(tmp_path / "model.pkl")
    saved = (tmp_path / "model.pkl").read_bytes()
    assert not [order for order in "<>" if np.array(frame.total[5], f"{order}f8").tobytes() in saved]


def test_pseudonyms_and_generators():
    frame = pd.DataFrame(
        {"group": list("abc") * 40, "who": [f"n{i % 10}" for i in range(120)], "tint": "red"}
    )
    synthesizer = NoGAN2Synthesizer(describe(frame, who="name", tint="color_name"))
    chosen = {"who": PseudoAnonymizedFaker("person", "name"), "tint": AnonymizedFaker("color", "hex_color")}
    synthesizer.update_transformers(chosen)
    synthesizer.fit(frame)
    rows = sample(synthesizer, 120)
    assert set(rows.who) == set(chosen["who"].get_mapping().values()) and rows.tint.str.startswith("#").all()
    synthesizer.reset_sampling()
    pd.testing.assert_frame_equal(sample(synthesizer, 120), rows)


def test_personal_keys_never_repeat(cls):
    frame = people(200).assign(first=[f"n{i}" for i in range(200)])
    synthesizer = fit(cls, frame, describe(frame, "first", first="first_name"))
    assert pd.concat([sample(synthesizer, 500), sample(synthesizer, 500)])["first"].is_unique


def test_filling_spends_keys_only_where_they_are_missing(cls):
    frame = people(100).assign(id=pd.Series(range(100), dtype="Int8"), email=["u@example.org", None] * 50)
    synthesizer = fit(cls, frame, describe(frame, "id", id="id", email="email"))
    for _ in range(3):
        filled = unwrap(synthesizer.fill_missing(frame.assign(group=frame.group.replace("a", "new"))))
    assert filled.id.equals(frame.id) and filled.notna().all().all() and (filled.group == "new").any()
    assert unwrap(synthesizer.fill_missing(frame.assign(id=frame.id.mask(frame.id > 79)))).id.is_unique


def test_a_bad_date_far_down_fails_validation():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=200).astype(str)})
    frame.loc[150, "day"] = "soon"
    with pytest.raises(InvalidDataError, match="soon"):
        NoGAN2Synthesizer(
            describe(frame, day={"sdtype": "datetime", "datetime_format": "%Y-%m-%d"})
        ).validate(frame)


@pytest.mark.parametrize(
    ("column", "sdtype"),
    [(["1"] * 9, "numerical"), ([True] * 9, "numerical"), ([1] * 9, "boolean"), (["x"] * 9, "datetime")],
)
def test_a_column_of_another_type_fails_validation_among_sure_ones(column, sdtype):
    frame = people(9).assign(odd=column)
    with pytest.raises(InvalidDataError, match=f"{sdtype} column 'odd'"), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        NoGAN2Synthesizer(describe(frame, odd=sdtype)).validate(frame)


@pytest.mark.parametrize(
    "form",
    [
        lambda days: days.astype("datetime64[s]"),
        lambda days: days.dt.tz_localize("Europe/Paris"),
        lambda days: days.mask(days.index < 20).dt.date,
        lambda days: days.astype(object),
        lambda days: days.dt.strftime("%d/%m/%Y"),
        lambda days: days.dt.strftime("%Y%m%d").astype(int),
    ],
    ids=["seconds", "zoned", "dates and nulls", "objects", "day first", "digits"],
)
def test_dates_under_a_transformer_come_back_in_their_form(form, rng):
    frame = pd.DataFrame({"day": form(START + pd.Series(rng.integers(700, size=200)) * DAY)})
    synthesizer = NoGAN2Synthesizer(detect_metadata(frame))
    synthesizer.update_transformers({"day": UnixTimestampEncoder()})
    synthesizer.fit(frame)
    made = sample(pickle.loads(cloudpickle.dumps(synthesizer)), 100)["day"].dropna()
    every_day = form(START + pd.Series(np.r_[np.zeros(20, int), np.arange(700)]) * DAY).dropna()
    assert made.dtype == frame["day"].dtype and type(made.iloc[0]) is type(every_day.iloc[0])
    assert made.isin(every_day).all() and made.nunique() > 50


def test_conditions_are_logged_and_ignored_arguments_kept(cls, monkeypatch):
    events = []
    monkeypatch.setattr(SYNTHESIZER_LOGGER, "info", events.append)
    with pytest.warns(UserWarning, match="epochs"):
        synthesizer = fit(cls, people(100), epochs=5)
    given(synthesizer, 7, group="a")
    assert synthesizer.get_parameters()["epochs"] == 5
    assert (events[-1]["EVENT"], events[-1]["TOTAL NUMBER OF ROWS"]) == ("Sample", 7)


def test_metadata_that_turns_data_into_noise_is_pointed_out(rng):
    frame = people(300).assign(latitude=rng.uniform(40, 41, 300).round(4), email="u@example.org")
    with pytest.warns(
        UserWarning, match=r"plain data: 'latitude' \(latitude, not numerical\)\. To"
    ) as caught:
        fit(NoGAN2Synthesizer, frame, describe(frame, latitude="latitude", email="email"))
    assert len(caught) == 1


@pytest.mark.parametrize("marginals", [None, {"member": {True: 0.6, False: 0.4}}])
def test_weights_that_follow_from_a_column(marginals):
    frame = people()
    synthesizer = BetaIPFSynthesizer(describe(frame), marginals=marginals)
    synthesizer.fit(frame, sample_weight=frame.age**2)
    assert sample(synthesizer, 3000).age.mean() == pytest.approx(
        np.average(frame.age, weights=frame.age**2), abs=1
    )


def test_the_fitted_table_of_weighted_numbers():
    frame = people(300)[["age", "pay"]]
    synthesizer = BetaIPFSynthesizer(describe(frame))
    synthesizer.fit(frame, sample_weight=frame.age)
    assert synthesizer.get_fitted_table().sum() == 1
    assert sample(synthesizer, 3000).age.mean() == pytest.approx(
        np.average(frame.age, weights=frame.age), abs=0.7
    )


@pytest.mark.skipif(not sdv_versions.IS_SDV_2, reason="ranges came with SDV 2")
def test_a_range_that_the_data_does_not_cover():
    frame = people(300)
    age = {"sdtype": "numerical", "range_min": 20, "range_max": 64}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        NoGAN2Synthesizer(describe(frame, age=age)).validate(wrap(frame, "table"))
    with pytest.warns(UserWarning, match="does not cover the full range"):
        NoGAN2Synthesizer(describe(frame, age=age | {"range_max": 99})).validate(wrap(frame, "table"))


@pytest.mark.skipif(sdv_versions.IS_SDV_2, reason="SDV 2 has neither")
def test_sdv_1_representations_and_disabled_output(rng, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"x": np.r_[rng.integers(200, 254, 30), rng.integers(100, 200, 300)]})
    metadata = describe(frame, x={"sdtype": "numerical", "computer_representation": "UInt8"})
    assert twin(NoGAN2Synthesizer, frame, 20_000, metadata, enforce_min_max_values=False).x.max() <= 255
    fit(NoGAN2Synthesizer, frame).sample(5, output_file_path="disable")
    assert not list(tmp_path.iterdir())


def test_a_column_of_arrows_null_type(cls):
    frame = pd.DataFrame({"size": np.arange(50) % 7, "unused": pd.array([None] * 50, "null[pyarrow]")})
    assert sample(fit(cls, frame), 20).unused.isna().all()


def test_a_transformer_on_decimals(cls, rng):
    frame = pd.DataFrame({"price": [Decimal(int(one)) / 4 for one in rng.integers(300, size=200)]})
    synthesizer = cls(describe(frame, price="numerical"))
    synthesizer.update_transformers({"price": FloatFormatter()})
    synthesizer.fit(wrap(frame, "table"))
    assert sample(synthesizer, 200).price.mean() == pytest.approx(float(frame.price.mean()), rel=0.05)


def test_huge_whole_numbers_close_together(rng):
    frame = pd.DataFrame({"count": 2**60 + rng.integers(300, size=400), "kind": list("xy") * 200})
    assert len(twin(NoGAN2Synthesizer, frame)) == 400


@pytest.mark.parametrize("model", ["CTGAN", "TVAE", "GaussianCopula", "CopulaGAN"])
def test_every_argument_of_sdvs_synthesizers_is_taken(model):
    parameters = inspect.signature(getattr(single_table, f"{model}Synthesizer")).parameters
    defaults = {name: one.default for name, one in parameters.items() if name != "metadata"}
    with pytest.warns(UserWarning, match="so it ignores") as caught:
        synthesizer = NoGAN2Synthesizer(describe(people(9)), **defaults)
    assert len(caught) == 1 and defaults.keys() <= synthesizer.get_parameters().keys()


def keyed(keys, pattern):
    frame = people(len(keys))[["age"]].assign(code=keys)
    return fit(
        NoGAN2Synthesizer, frame, describe(frame, "code", code={"sdtype": "id", "regex_format": pattern})
    )


@pytest.mark.parametrize(
    ("pattern", "dtype", "made_dtype"),
    [
        ("[1-9][0-9]{3,4}", "int16", "int16"),
        (r"[1-9]\d+", "Int16", "Int16"),
        (r"[1-9]\d{4}", "int16", "int64"),
    ],
)
def test_keys_from_a_regex_stay_whole_numbers(pattern, dtype, made_dtype):
    keys = sample(keyed(pd.array(range(10_000, 10_100), dtype), pattern), 300)["code"]
    assert keys.dtype == made_dtype and keys.is_unique and keys.astype(str).str.fullmatch(pattern).all()


def test_a_regex_that_runs_out_is_warned_of():
    synthesizer = keyed([f"K{number:02}" for number in range(50)], r"K\d\d")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert sample(synthesizer, 100)["code"].str.fullmatch(r"K\d\d").all()
    with pytest.warns(UserWarning, match="column 'code' has room for 100 values"):
        assert sample(synthesizer, 50)["code"].is_unique
