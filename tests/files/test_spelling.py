import json
from dataclasses import asdict

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.files import Spelling, read_table, write_table
from sdv_nogan2.files.spelling import numbers


def copied(folder, text, **choices):
    """The text read and written again, and the table in between."""
    (folder / "in.csv").write_bytes(text.encode())
    spelling = Spelling()
    frame = read_table(folder / "in.csv", spelling=spelling, **choices)
    write_table(frame, folder / "out.csv", spelling=Spelling(**json.loads(json.dumps(asdict(spelling)))))
    return (folder / "out.csv").read_bytes().decode(), frame


@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("b", ["TRUE", "FALSE", "NA"]),
        ("b", ["True", "False"]),
        ("f", ["2.50", "91000000000.00", "-0.10", ""]),
        ("f", ["5.0", "5.25", "0.0000001", "n/a"]),
        ("f", ["1.234.567,50", "0,25", "(12,00)"]),
        ("f", ["1\u202f234,5", "7", "−3,25"]),
        ("i", ["1,234,567", "12", "3-"]),
        ("f", ["-$1,000.50", *(f"${number}.00" for number in range(12))]),
        ("f", [f"{number},5 %" for number in range(12)]),
        ("f", ["5.546E+05", "-9.420E-05", "1.000E+00"]),
        ("f", ["1,50e+03", "2,25e-01"]),
        ("M", ["2024-01-31 10:00:00+00", "2024-02-01 00:00:00+00"]),
        ("M", ["2024-01-31 10:00:00.25-05", "2024-02-01 00:00:00.75-05"]),
        ("M", ["2024-01-31", "0000-00-00"]),
        ("O", ["038.9", "250.00"]),
        ("O", ["3.9", "3.10"] * 5),
        ("M", ["2024-01-31", "9999-12-31", "0001-01-01", "NULL"]),
        ("M", ["31.01.2024", "31.12.9999"]),
        ("M", ["1/31/2024 9:05 PM", "12/1/2024 12:00 AM"]),
        ("M", ["05JAN1960", "31DEC2024"]),
        ("M", ["05JAN1960:08:30:00", "31DEC2024:23:59:59"]),
        ("M", ["May 5, 2024", "January 31, 2024"]),
        ("M", ["31-Jan-24 10:00", "01-Feb-99 00:00"]),
        ("M", ["2024-01-31 00:00:00", "2024-02-01 00:00:00"]),
        ("M", ["2024-01-31T10:00:00.120Z", "2024-02-01T00:00:00.000Z"]),
        ("M", ["2024-01-31T10:00:00+05:30", "2024-02-01T00:00:00+05:30"]),
        ("M", ["2024-01-31 10:00:00 UTC", "2024-02-01 00:00:00 UTC"]),
        ("m", ["1 days 01:00:00", "0 days 00:00:01.500000"]),
    ],
)
def test_a_typed_column_is_written_as_it_was_read(tmp_path, kind, cells):
    text = "x;n\n" + "".join(f"{cell};1\n" for cell in cells)
    written, frame = copied(tmp_path, text, date_format="%d-%b-%y %H:%M")
    assert (written, frame["x"].dtype.kind) == (text, kind)


def test_digits_under_a_given_format_stay_digits(tmp_path):
    assert copied(tmp_path, "day,n\n20240105,1\n", date_format="%Y%m%d")[0] == "day,n\n20240105,1\n"


def test_full_width_digits_come_back_plain(tmp_path):
    assert copied(tmp_path, "fee,n\n－１２．５,1\n3.5,2\n")[0] == "fee,n\n-12.5,1\n3.5,2\n"


def test_a_spelling_holds_no_real_value(tmp_path):
    (tmp_path / "in.csv").write_text("born,pay\n17 March 1983,7654.32\n")
    read_table(tmp_path / "in.csv", spelling=(spelling := Spelling()))
    assert not any(part in json.dumps(asdict(spelling)) for part in ("17", "March", "1983", "7654", "32"))


def test_amounts_have_no_exponent(tmp_path):
    write_table(pd.DataFrame({"amount": [9.1e10, 2.5e-7, 1e300]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().split() == ["amount", "91000000000", "0.00000025", "1e+300"]


@given(st.lists(st.integers(-(10**14), 10**14), min_size=1), st.integers(0, 4))
def test_numbers_are_written_as_python_formats_them(ticks, places):
    values = [tick / 10**places for tick in ticks]
    written = numbers.write(pa.array(values), places=places, group=",")
    assert written.to_pylist() == [f"{value:,.{places}f}" for value in values]


def test_a_fraction_without_its_zero_keeps_its_places(tmp_path):
    assert copied(tmp_path, "rate,n\n.250,1\n-.125,2\n")[0] == "rate,n\n0.250,1\n-0.125,2\n"


def test_a_few_exponents_do_not_set_the_spelling(tmp_path):
    assert copied(tmp_path, "x,n\n1e-05,1\n0.25,2\n")[0] == "x,n\n0.00001,1\n0.25,2\n"


@pytest.mark.parametrize("header", [",x", "column_1,x"])
def test_row_labels_keep_their_name_or_lack_of_one(tmp_path, header):
    assert copied(tmp_path, f"{header}\n0,a\n1,b\n")[0] == f"{header}\n0,a\n1,b\n"


def test_json_lines_give_their_spelling(tmp_path):
    (tmp_path / "in.jsonl").write_text('{"at": "2024-01-31T10:00:00+02:00", "fee": 2.50, "ok": true}\n')
    frame = read_table(tmp_path / "in.jsonl", spelling=(spelling := Spelling()))
    write_table(frame, tmp_path / "out.csv", spelling=spelling)
    assert (tmp_path / "out.csv").read_text() == "at,fee,ok\n2024-01-31T10:00:00+02:00,2.50,true\n"
