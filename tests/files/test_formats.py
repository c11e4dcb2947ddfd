import gzip
import os
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import read_table, write_table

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


def test_a_sas_transport_file():
    """The file is TABLE, as `pyreadstat.write_xport` writes it in version 5."""
    assert_frame_equal(read_table(Path(__file__).with_name("table.xpt")), TABLE)


@pytest.mark.parametrize("name", [*list(WRITERS)[:-1], "a.sas7bdat", "a.xpt"])
def test_a_cut_file_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS.get(name, as_csv)(path)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=name):
        read_table(path)


@pytest.mark.parametrize("name", ["a.json", "a.sav", "a.tar.gz", "a.xml.zip"])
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
