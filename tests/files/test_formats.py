import gzip
import json
import os
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from pyarrow import parquet

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import read_table, write_chunks, write_table
from sdv_nogan2.files.formats.registry import WRITTEN

TABLE = pd.DataFrame({"town": ["Bonn", None, "NA"], "zip": ["01067", "50667", "00001"], "size": [0, 1.5, -2]})


def as_csv(path):
    TABLE.to_csv(path, index=False)


def as_json_lines(path):
    TABLE.to_json(path, orient="records", lines=True)


WRITERS = {
    **dict.fromkeys(["a.csv.gz", "a.csv.bz2", "a.csv.xz", "a.zip"], as_csv),
    **dict.fromkeys(["a.jsonl", "a.ndjson.gz", "a.jsonl.zip"], as_json_lines),
    "a.feather": TABLE.to_feather,
    "a.dta": lambda path: TABLE.to_stata(path, write_index=False),
    "a.txt": lambda path: TABLE.to_csv(path, sep="\t", encoding="utf-16", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_table(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_frame_equal(read_table(tmp_path / name), TABLE)


@pytest.mark.parametrize("ending", [*WRITTEN, ".csv.zip", ".jsonl.xz"])
def test_what_is_written_is_read_back(tmp_path, ending):
    frame = TABLE.assign(kind=["b", "a", "a"], day=pd.to_datetime(["2024-01-31", None, "1850-02-01"]))
    chunks = [part.astype({"kind": "category"}) for part in (frame[:1], frame[1:2], frame[2:])]
    write_chunks(chunks, tmp_path / f"a{ending}")
    read = read_table(tmp_path / f"a{ending}")
    assert_frame_equal(read.astype({"kind": object, "day": "M8[ns]"}), frame)
    assert len(list(tmp_path.iterdir())) == 1


def test_a_sas_transport_file():
    """The file is TABLE, as `pyreadstat.write_xport` writes it in version 5."""
    assert_frame_equal(read_table(Path(__file__).with_name("table.xpt")), TABLE)


@pytest.mark.parametrize("name", [*list(WRITERS)[:-1], "a.sas7bdat", "a.xpt", "a.sav"])
def test_a_cut_file_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS.get(name, lambda path: write_table(TABLE, path))(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=name):
        read_table(path)


@pytest.mark.parametrize("name", ["a.json", "a.rds", "a.tar.gz", "a.xml.zip"])
def test_other_formats_are_refused_by_name(tmp_path, name):
    as_csv(tmp_path / name)
    with pytest.raises(InputError, match=rf"format \.{name.split('.')[1]} is not supported"):
        read_table(tmp_path / name)


def test_a_record_of_json_never_becomes_a_header(tmp_path):
    as_json_lines(tmp_path / "a.txt")
    with pytest.raises(InputError, match="--format jsonl"):
        read_table(tmp_path / "a.txt")
    assert_frame_equal(read_table(tmp_path / "a.txt", format="jsonl"), TABLE)


def test_text_in_json_is_typed(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"fee": "1.50", "day": "31.01.2024", "zip": "01067"}\n')
    assert read_table(tmp_path / "a.jsonl").iloc[0].tolist() == [1.5, pd.Timestamp("2024-01-31"), "01067"]


def test_json_as_programs_write_it(tmp_path):
    lines = [
        f'{{"big": {2**60 + 1}, "x": NaN, "code": 7, "at": "2024-01-31T10:00:00+02:00"}}',
        '{"x": Infinity, "code": "7b", "ok": false}',
        '{"big": null, "x": "n/a", "code": "x"}',
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    read = read_table(tmp_path / "a.jsonl")
    assert read.dtypes.astype(str).tolist()[:3] == ["Int64", "float64", "object"]
    assert (read["big"][0], read["x"][1], read["code"][0]) == (2**60 + 1, float("inf"), "7")
    assert (read["at"][0].isoformat(), read["ok"].tolist()[1]) == ("2024-01-31T10:00:00+02:00", False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"tags": [1]}', "column tags"),
        ('[{"a": 1}]', "not a mapping"),
        ("\n", "is empty"),
        ('{"a": 1}\n\n{"a": 2,}', "line 3"),
    ],
)
def test_json_that_is_no_table_is_refused(tmp_path, text, message):
    (tmp_path / "a.jsonl").write_text(text)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "a.jsonl")


def test_packed_bytes_under_a_plain_name_are_not_blamed_on_the_encoding_alone(tmp_path):
    (tmp_path / "a.csv").write_bytes(gzip.compress(b"n\n1\n"))
    with pytest.raises(InputError, match="unpack it or give its --format"):
        read_table(tmp_path / "a.csv")


def test_an_archive_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("a.csv", "b.csv", "__MACOSX/._a.csv"):
            archive.writestr(name, "n\n1\n")
    with pytest.raises(InputError, match=r"\['a.csv', 'b.csv'\]"):
        read_table(tmp_path / "a.zip")


def test_parquet_keeps_codes_and_long_decimals(tmp_path):
    long = [Decimal(10**18 + number) for number in range(3)]
    frame = TABLE.assign(year=[1, 2, 3], whole=long, exact=[number + Decimal("0.5") for number in long])
    frame.to_parquet(tmp_path / "parts", partition_cols=["zip", "year"])
    read = read_table(tmp_path / "parts").sort_values("year")
    assert (read["zip"].tolist(), read["year"].tolist()) == (TABLE["zip"].tolist(), [1, 2, 3])
    assert read["whole"].tolist() == long
    assert read["exact"].map(Decimal).tolist() == frame["exact"].tolist()


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.xlsx"])
def test_bands_months_durations_and_distant_dates_are_written(tmp_path, name):
    frame = pd.DataFrame(
        {
            "band": pd.cut([20, 40], [0, 30, 65]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "wait": pd.to_timedelta([90_061, None], "s"),
            "day": [date(1850, 5, 1), date(9999, 12, 31)],
        }
    )
    write_table(frame, tmp_path / name)
    read = read_table(tmp_path / name)
    assert (read["band"].tolist(), read["month"].tolist()) == (
        ["(0, 30]", "(30, 65]"],
        ["2024-01", "2024-02"],
    )
    assert [str(day)[:10] for day in read["day"]] == ["1850-05-01", "9999-12-31"]
    assert pd.to_timedelta(read["wait"]).tolist() == frame["wait"].tolist()


def test_text_is_compressed_as_its_name_says(tmp_path):
    write_table(TABLE[:1], tmp_path / "a.tsv.gz")
    assert gzip.decompress((tmp_path / "a.tsv.gz").read_bytes()) == b"town\tzip\tsize\nBonn\t01067\t0\n"


def test_a_file_is_on_disk_before_it_has_its_name(tmp_path, monkeypatch):
    path, synced = tmp_path / "a.csv", []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append((os.fstat(file).st_size, path.exists())))
    write_table(TABLE, path)
    assert synced == [(path.stat().st_size, False)]


@pytest.mark.parametrize("name", ["a.parquet", "a.parquet.gz"])
def test_sparks_timestamps_keep_distant_dates(tmp_path, name):
    days = [datetime(1, 1, 1), datetime(2020, 1, 1, 10, 0, 0, 5), datetime(9999, 12, 31)]
    with pa.output_stream(tmp_path / name) as file:
        parquet.write_table(
            pa.table({"day": days}), file, use_deprecated_int96_timestamps=True, store_schema=False
        )
    assert read_table(tmp_path / name)["day"].tolist() == days


def test_a_delta_table_is_refused(tmp_path):
    (tmp_path / "_delta_log").mkdir()
    TABLE.to_parquet(tmp_path / "part-0.parquet")
    with pytest.raises(InputError, match="deleted rows"):
        read_table(tmp_path)


def test_a_long_cell_is_read(tmp_path):
    frame = pd.DataFrame({"number": [1, 2, 3], "text": ["x", "word\n" * 600_000 + ".", "x"]})
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert_frame_equal(read_table(tmp_path / "a.csv"), frame)


def test_a_workbooks_durations_may_be_over_a_day(tmp_path):
    book = openpyxl.Workbook()
    for cell in ["wait", timedelta(hours=49, seconds=1.5), time(2, 30), timedelta(minutes=-5)]:
        book.active.append([cell])
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["wait"].dt.total_seconds().tolist() == [176_401.5, 9000, -300]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl"])
def test_values_that_a_library_would_alter(tmp_path, name):
    frame = pd.DataFrame(
        {
            "short": np.array([65.3, np.inf], "float32"),
            "text": ["a_x0041_b", "one\r\ntwo"],
            "moment": pd.to_datetime(["2024-01-31 10:00:00.123456", "2024-01-31 10:00:00.5"]),
            "clock": [time(10, 30), time(1, 2, 3)],
        }
    )
    write_table(frame, tmp_path / name)
    expected = frame.assign(short=[65.3, np.inf], clock=["10:30:00", "01:02:03"])
    assert_frame_equal(read_table(tmp_path / name), expected, check_exact=True)


def test_json_has_its_own_types(tmp_path):
    frame = pd.DataFrame({"n": pd.array([2**60 + 1, None]), "x": [np.nan, 0.5], "ok": [True, False]})
    write_table(frame.assign(day=[date(2024, 1, 31), None]), tmp_path / "a.jsonl")
    assert list(map(json.loads, (tmp_path / "a.jsonl").read_text().splitlines())) == [
        {"n": 2**60 + 1, "x": None, "ok": True, "day": "2024-01-31"},
        {"n": None, "x": 0.5, "ok": False, "day": None},
    ]
