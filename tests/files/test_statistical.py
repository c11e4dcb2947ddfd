"""Stata, SAS and SPSS. pandas has readers of its own, which check what pyreadstat writes."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import Spelling, check_table_output, read_table, write_table

WRITE = {
    ".dta": pyreadstat.write_dta,
    ".sav": pyreadstat.write_sav,
    ".xpt": pyreadstat.write_xport,
    ".sas7bdat": pyreadstat.write_sas7bdat,
}
READ = {
    ".dta": pyreadstat.read_dta,
    ".sav": pyreadstat.read_sav,
    ".xpt": pyreadstat.read_xport,
    ".sas7bdat": pyreadstat.read_sas7bdat,
}
CODES = pd.DataFrame(
    {
        "whole": pd.array([2, 1, None, 2, 1], "Int32"),
        "mostly": pd.array([1, 2, 7, 1, 2], "Int32"),
        "shared": pd.array([1, 2, 3, 3, 1], "Int32"),
        "ends": pd.array([1, 2, 3, 4, 5], "Int32"),
        "income": [1200.5, -9, 300, 410, np.nan],
    }
)
VALUE_LABELS = {
    "whole": {1: "Yes", 2: "No", 9: "Unsure"},
    "mostly": {1: "Bus", 2: "Car"},
    "shared": {1: "Low", 2: "Low", 3: "High"},
    "ends": {1: "Never", 5: "Always"},
    "income": {-9: "Refused"},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def copy(source, target, change=lambda frame: frame):
    """What was read, then what pyreadstat finds in the copy."""
    spelling = Spelling()
    frame = read_table(source, spelling=spelling)
    write_table(change(frame), target, spelling=spelling)
    return frame, *READ[target[1:]](target, disable_datetime_conversion=True)


@pytest.mark.parametrize("source", [".dta", ".sav"])
@pytest.mark.parametrize("target", [".dta", ".sav"])
def test_labels_are_read_and_written_back(source, target):
    WRITE[source](CODES, f"a{source}", "Survey", {"income": "Größe"}, variable_value_labels=VALUE_LABELS)
    frame, stored, described = copy(f"a{source}", f"b{target}")
    assert frame.iloc[1].tolist() == ["Yes", "Car", "Low (2)", 2, -9]
    assert frame["mostly"].cat.categories.tolist() == ["Bus", "Car", "7"]
    assert_frame_equal(stored.astype(float), CODES.astype(float))
    assert described.variable_value_labels == VALUE_LABELS
    assert (described.file_label, described.column_names_to_labels["income"]) == ("Survey", "Größe")


def test_pandas_reads_the_labels_under_the_longest_names():
    names = ["q" * 32, "q" * 31 + "r"]
    frame = pd.DataFrame({names[0]: pd.Categorical(["b", "a"]), names[1]: pd.Categorical(["x", "y"])})
    frame.to_stata("a.dta", write_index=False)
    copy("a.dta", "b.dta")
    assert_frame_equal(pd.read_stata("b.dta"), pd.read_stata("a.dta"))


def test_sas_gets_the_labels_as_text():
    pyreadstat.write_sav(CODES, "a.sav", variable_value_labels=VALUE_LABELS)
    assert copy("a.sav", "b.xpt")[1]["whole"].tolist() == ["No", "Yes", "", "No", "Yes"]


def test_codes_that_are_text():
    labels = {"sex": {"F": "Female", "M": "Male"}}
    pyreadstat.write_sav(pd.DataFrame({"sex": ["M", "", "F"]}), "a.sav", variable_value_labels=labels)
    _, stored, described = copy("a.sav", "b.sav")
    assert (stored["sex"].tolist(), described.variable_value_labels) == (["M", "", "F"], labels)
    assert copy("a.sav", "b.dta")[1]["sex"].tolist() == ["Male", "", "Female"]


def test_options_choose_between_codes_and_labels():
    pyreadstat.write_sav(CODES, "a.sav", variable_value_labels=VALUE_LABELS)
    first = read_table("a.sav", quantities=["whole"], text=["ends"]).iloc[0]
    assert (first["whole"], first["ends"]) == (2, "Never")


@pytest.mark.parametrize(
    ("written", "codes", "labels"),
    [
        (["Ann", "Ann", "Zed"], [1, 1, 4], {1: "Ann", 4: "Zed"}),
        (["Ann", "Yan", "Zed"], ["Ann", "Yan", "Zed"], None),
    ],
)
def test_a_withheld_label_is_not_written(written, codes, labels):
    real = pd.DataFrame({"who": [1.0, 2.0]})
    pyreadstat.write_sav(real, "a.sav", variable_value_labels={"who": {1: "Ann", 2: "Bob", 3: "Cy"}})
    _, stored, described = copy("a.sav", "b.sav", lambda _: pd.DataFrame({"who": written}))
    assert (stored["who"].tolist(), described.variable_value_labels.get("who")) == (codes, labels)


def test_a_long_list_of_labels_that_no_fit_sees_is_dropped():
    labels = {"who": {number: f"Person {number}" for number in range(30)}}
    pyreadstat.write_sav(pd.DataFrame({"who": np.arange(100.0)}), "a.sav", variable_value_labels=labels)
    assert copy("a.sav", "b.sav")[2].variable_value_labels == {}


def test_numbers_that_are_labelled_as_themselves_stay_numbers():
    labels = {"age": {age: str(age) for age in range(18, 89)} | {89: "89 or older"}}
    pyreadstat.write_sav(pd.DataFrame({"age": [18.0, 50, 89]}), "a.sav", variable_value_labels=labels)
    frame, _, described = copy("a.sav", "b.sav")
    assert (frame["age"].tolist(), described.variable_value_labels) == ([18, 50, 89], labels)


def test_every_kind_of_missing_value_is_null():
    tagged = pd.DataFrame({"x": [1, "a", 2]})
    labels = {"x": {1: "Yes", 2: "No", "a": "Refused"}}
    pyreadstat.write_dta(tagged, "a.dta", missing_user_values={"x": ["a"]}, variable_value_labels=labels)
    pyreadstat.write_sav(pd.DataFrame({"x": [1.0, 99, 2]}), "a.sav", missing_ranges={"x": [99]})
    for name in ("a.dta", "a.sav"):
        assert read_table(name)["x"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("suffix", "display_format", "number", "time"),
    [
        (".dta", "%tdDD/NN/CCYY", 2_936_549, np.datetime64("9999-12-31")),
        (".dta", "%tcDDmonCCYY_HH:MM", -1500, np.datetime64("1959-12-31T23:59:58.500")),
        (".dta", "%tw", 52 * 60 + 51, np.datetime64("2020-12-23")),
        (".dta", "%tm", -1, np.datetime64("1959-12-01")),
        (".dta", "%tq", 241, np.datetime64("2020-04-01")),
        (".dta", "%th", 121, np.datetime64("2020-07-01")),
        (".dta", "%ty", 2020, 2020),
        (".xpt", "MONYY7.", 21_915, np.datetime64("2020-01-01")),
        (".xpt", "DATE9.", 1e9, 1e9),
        (".sas7bdat", "DTDATE9.", 86_400, np.datetime64("1960-01-02")),
        (".sas7bdat", "TIME8.", 100_000, np.timedelta64(100_000, "s")),
        (".sav", "MOYR8", 12_219_379_200, np.datetime64("1970-01-01")),
        (".sav", "DTIME12", 200_000.5, np.timedelta64(200_000_500, "ms")),
    ],
)
def test_times_follow_their_display_format(suffix, display_format, number, time):
    real = pd.DataFrame({"t": [number, np.nan], "x": 1.0})
    WRITE[suffix](real, f"a{suffix}", variable_format={"t": display_format})
    frame, stored, described = copy(f"a{suffix}", f"b{suffix}")
    assert frame["t"].to_numpy()[0] == time and frame["t"].isna().tolist() == [False, True]
    assert (stored["t"][0], described.original_variable_types["t"]) == (number, display_format)


@pytest.mark.parametrize("suffix", [".dta", ".xpt", ".sas7bdat"])
def test_pandas_reads_what_is_written(suffix):
    frame = pd.DataFrame(
        {"x": [1.5, np.nan], "word": ["a" * 90, "é"], "flag": [True, True], "n": [2**40, -1]}
    )
    write_table(frame, f"a{suffix}")
    read = pd.read_stata("a.dta") if suffix == ".dta" else pd.read_sas(f"a{suffix}", encoding="utf-8")
    assert_frame_equal(read, frame.assign(flag=1), check_dtype=False)


@pytest.mark.parametrize("suffix", WRITE)
def test_types_that_the_packages_lack(suffix):
    frame = pd.DataFrame(
        {
            "big": [2**60 + 1, 5],
            "short": np.array([65.3, 0], "float32"),
            "zoned": pd.to_datetime(["2024-01-31 10:00+02:00", None]),
            "wait": pd.to_timedelta([None, 90_061], "s"),
        }
    )
    write_table(frame, f"a{suffix}")
    read = read_table(f"a{suffix}")
    assert read.iloc[0, :3].tolist() == [str(2**60 + 1), 65.3, pd.Timestamp("2024-01-31 10:00")]
    assert read["wait"][1] == (90_061 if suffix == ".dta" else frame["wait"][1])
    write_table(frame[:0], f"b{suffix}")
    assert READ[suffix](f"b{suffix}")[0].shape == (0, 4)


@pytest.mark.parametrize(
    ("suffix", "legal"),
    [
        (".dta", ["a_b_2", "a_b", "A_B", "v2020", "vwith", "größe", "x" * 32]),
        (".sav", ["a_b_3", "a_b", "A_B_2", "v2020", "vwith", "größe", "x" * 40]),
        (".xpt", ["a_b_3", "a_b", "A_B_2", "v2020", "with", "gr__e", "x" * 32]),
    ],
)
def test_a_name_that_is_not_allowed_becomes_the_label(suffix, legal, caplog):
    names = ["a b", "a_b", "A_B", "2020", "with", "größe", "x" * 40]
    write_table(pd.DataFrame([range(7)], columns=names), f"a{suffix}")
    described = READ[suffix](f"a{suffix}")[1]
    assert described.column_names == legal and described.column_labels[0] == "a b"
    assert f"'a b' as {legal[0]}" in caplog.text


def test_a_transport_file_keeps_its_last_rows_its_name_and_version_5(tmp_path):
    real = pd.DataFrame({"X": np.arange(40.0), "S": ["a" * 30] + ["b"] * 39})
    pyreadstat.write_xport(real, "a.xpt", table_name="DM", file_format_version=5)
    frame, _, described = copy("a.xpt", "b.xpt")
    assert_frame_equal(frame, real)
    content = (tmp_path / "b.xpt").read_bytes()
    assert described.table_name == "DM" and b"LIBRARY HEADER" in content

    (tmp_path / "two.xpt").write_bytes(content + content[240:])
    with pytest.raises(InputError, match="holds 2 data sets"):
        read_table("two.xpt")


def test_an_encoding_that_the_file_does_not_name(tmp_path):
    write_table(pd.DataFrame({"town": ["K?ln"]}), "a.xpt")
    path = tmp_path / "a.xpt"
    path.write_bytes(path.read_bytes().replace(b"K?ln", "Köln".encode("latin-1")))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding="latin-1")["town"][0] == "Köln"


def test_too_many_rows_are_refused_beforehand():
    with pytest.raises(InputError, match="200,000,000 cells"):
        check_table_output("a.sav", n_rows=10**9)
