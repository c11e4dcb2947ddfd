"""The noise takes no seed, so each tolerance here is many times what it could cause."""

import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from rdt.transformers import FloatFormatter
from sdv import cag
from sdv.metadata import Metadata

from sdv_nogan2 import DPNoGAN2Synthesizer, InputError, compare, load
from sdv_nogan2.cli import fit_request, main
from sdv_nogan2.evaluation.comparison.entrants import entrants_from
from tests.synthesizers.support import describe, fit, given, sample


def staff(n_rows=6000):
    """Pay rises with age and is higher in group b. Only group c lacks a bonus."""
    rng = np.random.default_rng(0)
    group, age = rng.choice(list("abc"), n_rows, p=[0.5, 0.3, 0.2]), rng.integers(20, 65, n_rows)
    pay = (1000 * age + 20_000 * (group == "b") + rng.normal(0, 3000, n_rows)).round(2)
    bonus = np.where(group == "c", np.nan, rng.integers(1, 900, n_rows) * (rng.random(n_rows) < 0.5))
    joined = pd.Timestamp("2019-03-01") + pd.to_timedelta(rng.integers(0, 400, n_rows), unit="D")
    return pd.DataFrame({"group": group, "age": age, "pay": pay, "bonus": bonus, "joined": joined})


def private(frame, metadata=None, constraints=None, **options):
    return fit(DPNoGAN2Synthesizer, frame, metadata, constraints, **{"epsilon": 10} | options)


@pytest.fixture(scope="module")
def fitted():
    return private(staff())


def test_a_plain_table_needs_no_domain(fitted):
    real, made = staff(), sample(fitted, 6000)
    assert made.dtypes.equals(real.dtypes) and set(made["group"]) == set("abc")
    assert made["age"].corr(made["pay"]) == pytest.approx(real["age"].corr(real["pay"]), abs=0.1)
    assert made["pay"].mean() == pytest.approx(real["pay"].mean(), rel=0.03)
    assert (made["bonus"].isna() == (made["group"] == "c")).mean() > 0.95
    assert (made["bonus"] == 0).mean() == pytest.approx(0.4, abs=0.03)
    assert made["joined"].between("2019-02-15", "2020-04-20").mean() > 0.97
    assert made["joined"].equals(made["joined"].dt.normalize()) and made["pay"].equals(made["pay"].round(2))
    assert fitted.get_privacy_ledger().attrs["rows"] == pytest.approx(6000, abs=100)


def test_conditions_streaming_and_saving_are_those_of_the_other_synthesizers(fitted, tmp_path):
    assert given(fitted, 500, group="b")["pay"].mean() > given(fitted, 500, group="a")["pay"].mean() + 14_000
    fitted.save(tmp_path / "model.pkl")
    loaded = load(tmp_path / "model.pkl")
    assert pd.concat(loaded.sample_chunks(50)).equals(sample(fitted, 50))
    assert loaded.get_privacy_ledger().equals(fitted.get_privacy_ledger())
    assert loaded.get_column_summary().equals(fitted.get_column_summary())


def test_samples_stay_in_the_domain_and_nothing_is_spent_on_learning_it():
    domain = {"group": ["a", "b", "d"], "age": [30, 40, 50], "pay": (30_000, 50_000.5), "bonus": (0, 1000)}
    with pytest.warns(UserWarning, match=r"\['group', 'age'\] have labels that are outside the domain"):
        synthesizer = private(staff(), domain=domain | {"joined": ("2019-06-01", "2019-12-31")})
    made = sample(synthesizer, 3000)
    assert set(made["group"]) <= set("abd") and set(made["age"]) == {30, 40, 50}
    assert (
        made["pay"].between(30_000, 50_000.5).all()
        and made["joined"].between("2019-06-01", "2019-12-31").all()
    )
    assert not synthesizer.get_privacy_ledger()["Measurement"].str.match("labels|range").any()


@pytest.mark.filterwarnings("ignore:Too few")
def test_every_dtype_comes_back():
    rng, n_rows = np.random.default_rng(0), 4000
    small, days = (
        pd.Series(rng.integers(1, 100, n_rows)),
        pd.to_timedelta(rng.integers(0, 99, n_rows), unit="D"),
    )
    dates, is_null = pd.Series(pd.Timestamp("2020-01-01") + days), rng.random(n_rows) < 0.3
    columns = {
        7: small.astype("uint8"),
        "nullable": small.astype("Int32").mask(is_null),
        "single": (small / 10).astype("float32"),
        "tiny": rng.normal(0, 1e-9, n_rows),
        "flag": small > 50,
        "maybe": (small > 50).astype("boolean").mask(is_null),
        "code": small % 3,
        "text": (small % 3).astype("string").mask(is_null),
        "zoned": dates.dt.tz_localize("Europe/Paris"),
        "spelt": dates.dt.strftime("%d.%m.%Y").mask(is_null),
        "digits": dates.dt.strftime("%Y%m%d").astype(int),
        "span": days,
        "constant": 5,
        "empty": None,
    }
    frame, patterns = pd.DataFrame(columns), {"spelt": "%d.%m.%Y", "digits": "%Y%m%d"}
    dated = {name: {"sdtype": "datetime", "datetime_format": pattern} for name, pattern in patterns.items()}
    metadata = describe(frame, code="categorical", span="numerical", **dated)
    # One number fixes most of the columns, as a person's id would.
    made = sample(private(frame, metadata, epsilon=50, unit=False), 2000)
    assert made.dtypes.equals(frame.dtypes)
    assert np.allclose(made.isna().mean(), frame.isna().mean(), atol=0.03)
    assert made["empty"].isna().all()
    assert set(made["code"]) == {0, 1, 2} and set(made["text"].dropna()) == set("012")
    assert made["tiny"].std() == pytest.approx(1e-9, rel=0.3) and (made["constant"] == 5).mean() > 0.99
    assert (made["zoned"].dt.hour == 0).all() and made["digits"].between(20200101, 20200420).mean() > 0.95
    assert made["spelt"].dropna().str.fullmatch(r"\d\d\.0[1-4]\.2020").mean() > 0.95


def test_labels_that_few_hold_and_columns_that_cannot_be_read_are_withheld_with_a_warning():
    frame = pd.DataFrame({"note": [f"note {row}" for row in range(900)], "when": "soon", "age": 30})
    with pytest.warns(UserWarning) as caught:
        made = sample(private(frame, describe(frame, when="datetime")), 100)
    assert set(made["note"]) == {"(other)"} and made["when"].isna().all()
    assert all(name in " ".join(str(one.message) for one in caught) for name in ("['note']", "['when']"))


def test_an_id_that_may_repeat_is_the_unit():
    frame = staff()[["group", "age"]].assign(person=np.arange(6000) // 4)
    frame = pd.concat([frame, pd.DataFrame({"group": ["mine"] * 3000, "age": 30, "person": -1})])
    synthesizer = private(frame, describe(frame, person="id"))
    ledger, made = synthesizer.get_privacy_ledger(), sample(synthesizer, 2000)
    assert set(made["group"]) == set("abc") and made["person"].is_unique
    assert set(ledger["Sensitivity"][ledger["Measurement"].str.startswith("counts")]) == {4}
    assert "the same person, up to 4" in synthesizer.get_column_summary().attrs["unit"]


def test_a_key_that_repeats_counts_once():
    frame = pd.DataFrame({"number": np.r_[np.arange(500), np.zeros(2000, int)], "flag": True})
    ledger = private(frame, describe(frame, "number", number="id")).get_privacy_ledger()
    assert ledger.attrs["rows"] == pytest.approx(500, abs=50)


def test_rows_are_never_silently_taken_for_people():
    frame = pd.DataFrame({"a": ["x"], "b": ["y"]})
    with pytest.raises(InputError, match="may each repeat"):
        DPNoGAN2Synthesizer(describe(frame, a="id", b="id"), 1)
    with pytest.warns(UserWarning, match=r"for each row, yet \['a'\] may name people"):
        DPNoGAN2Synthesizer(describe(frame, a="email"), 1)


@pytest.mark.parametrize("sdtype", ["categorical", "numerical"])
def test_an_id_that_detection_took_for_something_else_is_not_released(sdtype):
    frame = pd.DataFrame({"patient_id": np.arange(2000) // 20, "flag": True})
    metadata = describe(frame, patient_id=sdtype)
    with pytest.raises(InputError, match=r"\['patient_id'\] may each repeat"):
        DPNoGAN2Synthesizer(metadata, 1)
    assert sample(private(frame, metadata, unit="patient_id"), 500)["patient_id"].is_unique
    public = private(frame, metadata, domain={"patient_id": list(range(100))})
    assert public.get_column_summary().attrs["unit"].startswith("each row")


@pytest.mark.parametrize("spelling", [(0, 1), (0.0, 1.0), ("false", "TRUE"), ("0", "1")])
def test_truth_values_are_read_however_they_are_held(spelling):
    frame = pd.DataFrame({"flag": np.repeat(spelling, [900, 100])})
    made = sample(private(frame, describe(frame, flag="boolean")), 1000)
    assert made["flag"].astype(float).mean() == pytest.approx(0.1, abs=0.02)


def test_a_column_that_loses_all_labels_but_one_brings_a_warning():
    frame = pd.DataFrame({"ill": np.repeat([0, 1], [2000, 5])})
    with pytest.warns(UserWarning, match=r"Only one label of each of \['ill'\]"):
        private(frame, describe(frame, ill="categorical"), epsilon=1)


def test_whole_hours_stay_whole_and_the_order_of_day_and_month_is_never_guessed():
    stamps = pd.Series(pd.date_range("2021-01-01", periods=3000, freq="h"))
    frame = pd.DataFrame({"hourly": stamps, "spelt": stamps.dt.strftime("%d/%m/%Y")})
    with pytest.warns(UserWarning, match=r"\['spelt'\].*datetime_format"):
        made = sample(private(frame, describe(frame, spelt="datetime")), 500)
    assert made["spelt"].isna().all()
    assert set(made["hourly"].dt.minute) == {0} and made["hourly"].dt.hour.nunique() == 24


def test_ids_and_names_come_from_the_metadata_alone():
    frame = pd.DataFrame({"code": "ACME-0001", "ref": "ACME-0002", "mail": ["ann@acme.org"] * 9})
    metadata = describe(
        frame, "code", code={"sdtype": "id", "regex_format": r"K\d{4}"}, ref="id", mail="email"
    )
    made = sample(private(frame, metadata, unit=False), 300)
    assert made["code"].str.fullmatch(r"K\d{4}").all() and made["code"].is_unique
    assert made["mail"].str.contains("@").all() and not made["mail"].str.contains("acme.org").any()
    assert made["ref"].str.startswith("sdv-id-").all()


def test_samples_keep_rules_and_constraints_that_a_real_row_breaks(tmp_path):
    rng, frame = np.random.default_rng(1), staff()[["group", "age", "pay", "joined"]]
    frame["left"] = frame["joined"] + pd.to_timedelta(rng.integers(1, 200, 6000), unit="D")
    frame = frame.assign(site=frame["group"].str.upper(), hours=5 * rng.integers(1, 9, 6000))
    frame = frame.assign(total=frame["pay"] * frame["hours"], on=frame["age"] % 2, off=1 - frame["age"] % 2)
    frame.loc[0, ["site", "hours", "total", "left", "on"]] = ["Z", 7, 0, pd.Timestamp("2000-01-01"), 5]
    constraints = [
        cag.Inequality("joined", "left", strict_boundaries=True),
        cag.FixedIncrements("hours", 5),
        cag.FixedCombinations(["group", "site"]),
        cag.OneHotEncoding(["on", "off"]),
    ]
    private(frame, constraints=constraints, rules=["total = pay * hours"]).save(tmp_path / "model.pkl")
    made = sample(load(tmp_path / "model.pkl"), 2000)
    assert list(made) == list(frame) and len(made) == 2000
    assert (made["joined"] < made["left"]).all() and set(made["hours"] % 5) == {0}
    assert made["site"].equals(made["group"].str.upper()) and set(made["on"] + made["off"]) == {1}
    assert np.allclose(made["total"], made["pay"] * made["hours"]) and made["on"].mean() > 0.4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 0}, "epsilon is 0"),
        ({"epsilon": np.inf}, "epsilon is inf"),
        ({"delta": 0}, "delta is 0"),
        ({"domain": [1]}, "Give a dict"),
        ({"domain": {"aeg": (0, 1)}}, "not a column"),
        ({"domain": {"age": (9, 1)}}, "the lower first"),
        ({"domain": {"age": (0, np.nan)}}, "two finite numbers"),
        ({"domain": {"joined": (0, datetime.date.today())}}, "two finite dates"),
        ({"domain": {"group": ("a", "b")}}, "a list of its labels"),
        ({"max_rows_per_unit": 3}, "Give unit too"),
        ({"rules": ["age = pay", "pay = age"]}, "from each other"),
        ({"rules": ["group = age"]}, "has labels"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        private(staff(50), **options)


def test_what_cannot_be_private_is_refused():
    class Own(cag.SingleTableProgrammableConstraint):
        pass

    frame = staff(50)
    synthesizer = DPNoGAN2Synthesizer(describe(frame), 1)
    for call in (
        lambda: synthesizer.add_constraints([Own()]),
        lambda: synthesizer.update_transformers({"pay": FloatFormatter()}),
        lambda: synthesizer.preprocess(frame),
        lambda: synthesizer.fit_processed_data(frame),
        lambda: synthesizer.fit_parquet("table.parquet", 1000),
    ):
        with pytest.raises(InputError, match="cannot be differentially private"):
            call()


def run(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_the_command_fits_every_row_and_writes_a_noisy_number(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(fit_request, "MOST_CELLS", 100)
    staff(3000)[["group", "age"]].to_parquet("in.parquet")
    sizes = set()
    for turn in range(4):
        said = run(f"synthesize in.parquet -o out{turn}.csv --epsilon 0.5 --seed 1")
        sizes.add(len(pd.read_csv(f"out{turn}.csv")))
    assert "each row, at epsilon 0.5" in said and "drawn at random" not in said
    assert len(sizes) > 1 and min(sizes) > 2500
    assert "does not go with" in run("fit in.parquet -o m.pkl --epsilon 1 --public age", 2)
    assert "needs --epsilon" in run("fit in.parquet -o m.pkl --delta 1e-6", 2)
    assert "belongs to" in run("fit in.parquet -o m.pkl --epsilon 1 --method beta-ipf", 2)


def test_the_command_keeps_no_spelling_of_the_cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    staff(3000)[["group", "pay"]].to_csv("in.csv", index=False, sep=";", decimal=",")
    run("fit in.csv -o model.pkl --epsilon 5")
    run("sample model.pkl -o out.csv --rows 9")
    assert pd.read_csv("out.csv").dtypes.to_dict() == {"group": object, "pay": float}


def write_metadata(**columns):
    Path("meta.json").write_text(json.dumps({"columns": columns}))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_with_metadata_one_row_changes_no_type_and_no_message_of_the_command(suffix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sdtypes = {"age": "numerical", "grade": "categorical", "flag": "boolean"}
    write_metadata(**{name: {"sdtype": sdtype} for name, sdtype in sdtypes.items()})
    rows = [(20 + row % 40, row % 3, row % 4 == 0) for row in range(1200)]
    odd = {"csv": [("Smith", "x", "?"), ("N/A", 1, True)], "jsonl": [(41.5, 0.5, True)], "parquet": []}
    seen = set()
    for added in [rows[0], (None, None, True), (30, 1, None), *odd[suffix]]:
        frame = pd.DataFrame([*rows, added], columns=list(sdtypes), dtype=object)
        options = {"orient": "records", "lines": True} if suffix == "jsonl" else {"index": False}
        getattr(frame, f"to_{suffix.removesuffix('l')}")(f"in.{suffix}", **options)
        said = run(f"fit in.{suffix} -o model.pkl --epsilon 10 --metadata meta.json")
        made = sample(load("model.pkl"), 1000)
        assert made["age"].mean() == pytest.approx(39.5, abs=2) and made["age"].dtype == "Int64"
        assert made["flag"].mean() == pytest.approx(0.25, abs=0.05)
        seen.add((said, str(made.dtypes), str(sorted(made["grade"].dropna().unique()))))
    assert len(seen) == 1


def test_a_null_in_parquet_changes_no_dtype(tmp_path):
    seen = []
    for last in (1, None):
        frame = pd.DataFrame(
            {"age": [30] * 500 + [last], "flag": [True] * 500 + [last and True]}, dtype=object
        )
        frame.to_parquet(tmp_path / "in.parquet")
        synthesizer = DPNoGAN2Synthesizer(describe(frame, age="numerical", flag="boolean"), 10)
        synthesizer.fit_parquet(tmp_path / "in.parquet")
        seen.append(sample(synthesizer, 5).dtypes.tolist())
    assert seen == [["Int64", "boolean"]] * 2


def test_the_command_reads_the_given_decimal_mark_and_saves_no_range(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    real = staff(3000)[["group", "pay", "joined"]]
    real.to_csv("in.csv", index=False, sep=";", decimal=",")
    Metadata.detect_from_dataframes({"table": real}).save_to_json("meta.json")
    command = "synthesize in.csv -o out.csv --epsilon 10 --metadata meta.json"
    run(f"{command} --decimal , --save-metadata saved.json")
    made = pd.read_csv("out.csv")
    assert made["pay"].mean() == pytest.approx(real["pay"].mean(), rel=0.05)
    assert made["joined"].between("2019-02", "2020-05").mean() > 0.95
    assert "range" not in Path("saved.json").read_text()
    assert "datetime_format" in run(f"{command} --date-format %d/%m/%Y", 2)


@pytest.mark.parametrize("choice", ["", "--metadata meta.json"])
def test_the_command_takes_a_domain(choice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    staff(1500).eval("grade = age % 3")[["age", "joined", "grade"]].to_csv("in.csv", index=False)
    write_metadata(
        age={"sdtype": "numerical"}, joined={"sdtype": "datetime"}, grade={"sdtype": "categorical"}
    )
    ranges = {"age": {"min": 30, "max": 50}, "joined": {"min": "2019-06-01", "max": "2019-12-31"}}
    Path("domain.json").write_text(json.dumps(ranges | {"grade": [0, 1, 2]}))
    said = run(f"synthesize in.csv -o out.csv --epsilon 10 --domain domain.json {choice}")
    made = pd.read_csv("out.csv")
    assert "learnt" not in said and "Warning" not in said and set(made["grade"]) == {0, 1, 2}
    assert made["age"].between(30, 50).all() and made["joined"].between("2019-06-01", "2019-12-31").all()
    assert ("outside the guarantee" in said) == (not choice)
    assert "checked for repeated people" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age: 3", "not a JSON object"),
        ("[1]", "not a JSON object"),
        ('{"age": {"min": 3}}', "its min and max"),
        ('{"age": {"min": 3, "max": null}}', "two finite numbers"),
        ('{"aeg": [1]}', "not a column"),
    ],
)
def test_the_command_refuses_a_bad_domain(text, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    staff(200)[["age", "pay"]].to_csv("in.csv", index=False)
    Path("domain.json").write_text(text)
    assert message in run("fit in.csv -o model.pkl --epsilon 1 --domain domain.json", 1)
    assert "needs --epsilon" in run("fit in.csv -o model.pkl --domain domain.json", 2)


@pytest.mark.parametrize("choice", ["", "--method beta-ipf", "--epsilon 10"])
def test_the_command_passes_rules_on(choice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    staff(600)[["age", "pay"]].eval("square = age * age").to_csv("in.csv", index=False)
    run(f"synthesize in.csv -o out.csv --rule 'square = age * age' {choice}")
    assert pd.read_csv("out.csv").eval("square == age * age").all()
    assert "not a column" in run(f"synthesize in.csv -o no.csv --rule 'cube = age' {choice}", 1)


def test_compare_takes_it_by_name():
    entrants = entrants_from(["dpnogan2", "DPNoGAN2:0.5"])
    built = {one.label: one.build(describe(staff(5)), 0).epsilon for one in entrants}
    assert built == {"DPNoGAN2": 1, "DPNoGAN2:0.5": 0.5}
    result = compare(staff(1500)[["age", "pay", "group"]], synthesizers=["DPNoGAN2:5"], verbose=False)
    assert result.loc["DPNoGAN2:5", "error"] == ""
    with pytest.raises(InputError, match="not a synthesizer"):
        entrants_from(["NoGAN2:1"])
