from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import read_table

CLEAN = (
    "town,zip,price,day\nKöln,01067,1234.5,2024-01-31\nNA,50667,-2.25,2024-02-01\nNone,80331,,2024-02-02\n"
)
EXPECTED = pd.DataFrame(
    {
        "town": ["Köln", "NA", "None"],
        "zip": ["01067", "50667", "80331"],
        "price": [1234.5, -2.25, np.nan],
        "day": pd.to_datetime(["2024-01-31", "2024-02-01", "2024-02-02"]),
    }
)
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read_text(content, saved_as="utf-8", **choices):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode(saved_as))
        return read_table(path, **choices)

    return read_text


@pytest.fixture
def read_column(read):
    return lambda cells, **choices: read("x\tn\n" + "".join(f"{cell}\t1\n" for cell in cells), **choices)["x"]


def with_days(*days):
    text = CLEAN
    for old, new in zip(["2024-01-31", "2024-02-01", "2024-02-02"], days, strict=True):
        text = text.replace(old, new)
    return text


SAME_TABLE = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "points between thousands": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "spaces between thousands": SEMICOLONS.replace(".", ",").replace("1234", "1\u202f234"),
    "commas between thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "brackets for a minus": CLEAN.replace("-2.25", "(2.25)"),
    "typeset minus": CLEAN.replace("-2.25", "−2.25"),
    "spaces after separators": CLEAN.replace(",", ", ").replace("50667", '"50667"'),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "empty rows": "\n" + CLEAN.replace("\nNA", "\n\n,,,\n  \nNA") + ",,,\n\n",
    "title": "Prices in Köln\n\n" + CLEAN,
    "comments above": "# Prices, in euros\n#\n# a, b, c, d, e\n" + CLEAN,
    "a comment as wide as the table": "# a, b, c, d\n# by us\n" + CLEAN,
    "a title of several lines": '"Prices\r\nin Köln",,,\r\n\r\n' + CLEAN,
    "padded title": "Prices,,,\nExported,2024-03-01,,\n,,,\n" + CLEAN,
    "a space for a missing number": CLEAN.replace(",,", ", ,"),
    "a word for a missing number": CLEAN.replace(",,", ",NA,"),
    "a spreadsheet error": CLEAN.replace(",,", ",#DIV/0!,"),
    "day first": with_days("31/01/2024", "01/02/2024", "02/02/2024"),
    "month first": with_days("1/31/2024", "2/1/2024", "2/2/2024"),
    "dotted dates": with_days("31.01.2024", "01.02.2024", "02.02.2024"),
    "month names": with_days("31 Jan 2024", "1 Feb 2024", "2 Feb 2024"),
    "twelve-hour clock": with_days("1/31/2024 12:00 AM", "2/1/2024 12:00 AM", "2/2/2024 12:00 AM"),
}


@pytest.mark.parametrize("text", SAME_TABLE.values(), ids=SAME_TABLE)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    assert_frame_equal(read(text), EXPECTED)


@pytest.mark.parametrize(
    ("text", "message", "choices"),
    [
        (CLEAN + "Total,,1232.25,\n", "--skip-footer 1", {"skip_footer": 1}),
        (
            CLEAN.replace(",,", ",unknown,") + "NA,1,2,\n" * 9,
            "row 3 has 'unknown'",
            {"missing": "unknown", "skip_footer": 9},
        ),
        ("Made,by,hand\n" * 150 + CLEAN, "--skip-rows", {"skip_rows": 150}),
    ],
    ids=["total", "stray word", "long preamble"],
)
def test_a_doubtful_file_names_the_option_that_settles_it(read, text, message, choices):
    with pytest.raises(InputError, match=message):
        read(text)
    assert_frame_equal(read(text, **choices), EXPECTED)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_must_be_named(read, encoding):
    with pytest.raises(InputError, match="--encoding"):
        read(CLEAN, encoding)
    assert_frame_equal(read(CLEAN, encoding, encoding=encoding), EXPECTED)


@pytest.mark.parametrize(
    ("cells", "message", "choices", "expected"),
    [
        (["1,234", "5"], "--decimal", {"decimal": "."}, [1234, 5]),
        (["1,234", "5"], "--decimal", {"decimal": ","}, [1.234, 5]),
        (["1.234", "5"], "--decimal", {"decimal": ","}, [1234, 5]),
        (["01/02/2024"], "--date-format '%d/%m/%Y'", {"date_format": "%d/%m/%Y"}, [datetime(2024, 2, 1)]),
        (["24/01/15"], "--date-format '%y/%m/%d'", {"date_format": "%y/%m/%d"}, [datetime(2024, 1, 15)]),
        (["2024-01-31", "2024-02-30"], "'2024-02-30'", {"text": "x"}, ["2024-01-31", "2024-02-30"]),
    ],
)
def test_a_doubtful_column_names_the_option_that_settles_it(read_column, cells, message, choices, expected):
    with pytest.raises(InputError, match=message):
        read_column(cells)
    assert read_column(cells, **choices).tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"] * 3,
        ["007", "12"],
        ["+4915112345678", "+33612345678"],
        ["123456789012345678901234", "1"],
        ["0x1F", "12"],
        ["10-14", "15-19"],
        ["NA", "None", "null"],
        ["36 months", "60 months"],
        ["two\u00a0words", "1.2.3", "10.0.0.1"],
    ],
)
def test_text_stays_text(read_column, cells):
    assert read_column(cells).tolist() == cells


def test_nulls_cost_no_column_its_type_or_digits(read):
    frame = read(f"big,flag,none,n\n{2**60 + 1},TRUE,,1\n,,,2\n3,false,,3\n")
    assert frame.dtypes.astype(str).tolist() == ["Int64", "boolean", "object", "int64"]
    assert frame["big"][0] == 2**60 + 1
    assert frame["flag"].tolist() == [True, pd.NA, False]


def test_metadata_can_say_that_padded_digits_are_numbers(read_column):
    assert read_column(["038.9", "007"], quantities="x").tolist() == [38.9, 7]


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert read("a;b\n1.234;0,5\n2;1,5\n")["a"].tolist() == [1234, 2]
    assert read("a;b\n1.234;0.5\n2;1.5\n")["a"].tolist() == [1.234, 2]
    assert read("a,b\n1.234,x\n")["a"].tolist() == [1.234]


def test_a_shared_unit_is_dropped_with_a_note(read_column, caplog):
    assert read_column([f"${n}.50" for n in range(20)]).tolist() == [n + 0.5 for n in range(20)]
    assert "dropped the unit '$'" in caplog.text


def test_digits_are_dates_only_under_a_format(read_column):
    assert read_column(["20240131"]).tolist() == [20240131]
    assert read_column(["20240131"], date_format="%Y%m%d").tolist() == [datetime(2024, 1, 31)]


def test_times_keep_their_instant(read_column):
    cells = ["2024-01-01T10:00:00+01:00", "2024-07-01T10:00:00+02:00"]
    assert read_column(cells).tolist() == [pd.Timestamp(cell) for cell in cells]
    with pytest.raises(InputError, match="spelled unlike the rest"):
        read_column([cells[0], "2024-07-01T10:00:00"])


def test_two_header_rows(read):
    columns = [("zone", ""), ("cars", "0"), ("cars", "1")]
    for top in ("zone,cars,cars", "zone,cars,"):
        frame = read(f"{top}\n,0,1\n7,20,30\n", header_rows=2)
        assert frame.to_dict("list") == dict(zip(columns, [[7], [20], [30]], strict=True))
    with pytest.raises(InputError, match="--header-rows 2"):
        read("zone,cars,cars\n,0,1\n7,20,30\n")


def test_long_lines_and_a_long_preamble_do_not_hide_the_separator(read):
    frame = read(("ö" * 999 + "\n") * 200 + "a;b\n" + ("ö" * 999 + ";1\n") * 200, skip_rows=200)
    assert frame["b"].tolist() == [1] * 200


def test_plain_oddities_pass(read):
    assert read("# of cars,colour\n1,red\n").columns.tolist() == ["# of cars", "colour"]
    assert read("colour,n\n#ff0000,1\n# 2,2\nred,3\n")["n"].tolist() == [1, 2, 3]
    assert read('home,n\n"1 High St\nTown, UK",1\n').shape == (1, 2)
    assert read('n, home\n1, "Town, UK"\n')["home"].tolist() == ["Town, UK"]
    assert read('n, home\n1, "A, ""B"", "\n2, ""\n')["home"].tolist() == ['A, "B",', None]
    assert read(",a\n0,x\n1,y\n").columns.tolist() == ["column_1", "a"]
    assert read("zone,2019,2020,2021\nx,1,2,3\n").shape == (1, 4)
    assert read('note,n\n"one\ntwo",1\n')["note"].tolist() == ["one\ntwo"]
    assert read("name\nAda\nLovelace; Ada\nBo\n")["name"].tolist() == ["Ada", "Lovelace; Ada", "Bo"]


@pytest.mark.parametrize(
    ("text", "choices", "message"),
    [
        ("", {}, "It is empty"),
        ("a,b\n", {}, "no rows"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", {}, "Expected 3 columns, got 2: 4,5"),
        ("a,b\n1,2\n3,4,5\n6,7\n", {}, "Row #3: .* got 3"),
        ('a,b\n1,"open\n2,x\n3,y\n', {}, "line 2 .* Check its quotes"),
        ('Title\n\na,b\n1,"open\n2,"x"\n3,y\n', {}, "line 4 .* Check its quotes"),
        ("1.5,red\n2.5,red\n", {}, "looks like data"),
        ("a,b\nx,y\na,b\nx,z\n", {}, "or recurs"),
        ("a,,c\n1,2,3\n", {}, "Column 2 has no name"),
        ("a,b;c\n1,2;3\n", {}, "--separator"),
        ("a;b\n1.5;2,5\n", {}, "'b' has the decimal mark ','"),
        ("a;b\n1.5;2\n", {"decimal": ","}, "Change --decimal"),
        (CLEAN, {"text": "city"}, "no column 'city'"),
        (CLEAN, {"separator": ";;"}, "one ASCII character"),
        (CLEAN, {"encoding": "klingon"}, "--encoding"),
        (CLEAN, {"date_format": "%Q"}, "bad directive in format '%Q'"),
        (CLEAN, {"skip_rows": -1}, "0 or more"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(read, text, choices, message):
    with pytest.raises(InputError, match=message):
        read(text, **choices)


@pytest.mark.parametrize("name", ["absent.csv", "cut.parquet", "cut.xlsx"])
def test_missing_and_cut_files_are_named(tmp_path, name):
    if name.startswith("cut"):
        (tmp_path / name).write_bytes(b"PK")
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)


def test_a_workbook_reads_as_the_clean_file(tmp_path):
    path = tmp_path / "book.XLSX"
    workbook = openpyxl.Workbook()
    sheet = workbook.create_sheet("Prices")
    for row in (
        ["Prices"],
        [],
        list(EXPECTED),
        *EXPECTED.astype(object).where(EXPECTED.notna(), "#N/A").to_numpy().tolist(),
    ):
        sheet.append([None, *row])
    workbook.save(path)
    assert_frame_equal(read_table(path), EXPECTED)

    workbook.active.append(["Read me"])
    workbook.save(path)
    for choices in ({}, {"sheet": "Costs"}):
        with pytest.raises(InputError, match="--sheet"):
            read_table(path, **choices)
    assert_frame_equal(read_table(path, sheet="Prices"), EXPECTED)


def test_parquet_from_other_tools(tmp_path):
    path = tmp_path / "table.parquet"
    pq.write_table(pa.table({"big": [2**60 + 1, None], "price": [Decimal("0.30"), None]}), path)
    frame = read_table(path)
    assert (frame["big"][0], frame["price"][0]) == (2**60 + 1, 0.3)
    EXPECTED.set_index("town").to_parquet(path)
    assert_frame_equal(read_table(path), EXPECTED)
    pq.write_table(pa.table({"tags": [[1], [2]]}), path)
    with pytest.raises(InputError, match="'tags'"):
        read_table(path)


def test_a_dataset_folder_keeps_partitions_and_late_columns(tmp_path):
    for year, columns in (
        (2023, {"n": [1], "note": [None]}),
        (2024, {"n": [2], "note": ["x"], "new": [0.5]}),
    ):
        (tmp_path / f"year={year}").mkdir()
        pq.write_table(pa.table(columns), tmp_path / f"year={year}" / "part.parquet")
    assert read_table(tmp_path).iloc[1].to_dict() == {"n": 2, "note": "x", "year": 2024, "new": 0.5}


def test_large_parquet_is_sampled_evenly(tmp_path):
    path = tmp_path / "tall.parquet"
    pq.write_table(pa.table({"a": np.arange(50_000), "b": -np.arange(50_000)}), path, row_group_size=7000)
    frame = read_table(path, most_cells=2000)
    assert frame["a"].nunique() == len(frame) == 1000
    assert (frame["a"] == -frame["b"]).all()
    assert frame["a"].mean() == pytest.approx(25_000, rel=0.05)
