import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import check_table_output, read_table, whole_or_nothing, write_chunks, write_table

SUFFIXES = [".csv", ".tsv", ".parquet", ".xlsx"]
TABLE = pd.DataFrame(
    {
        "text": ["=1+1", 'a,"b"\tc', None, "NA"],
        "code": ["007", "010", "123", "001"],
        "big": pd.array([2**60 + 1, None, 3, 4], "Int64"),
        "amount": [0.1, np.nan, np.inf, 1e-300],
        "flag": [True, False, True, True],
        "day": pd.to_datetime(["2024-01-31", None, "1850-02-01", "2024-02-02"]),
        "moment": pd.to_datetime(["2024-01-31 10:00:00.123456789Z"] * 4),
    }
)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_chunks_read_back_as_one_table(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_chunks((TABLE[start : start + 2] for start in (0, 2)), path)
    assert_frame_equal(read_table(path), TABLE)
    assert list(tmp_path.iterdir()) == [path]


@given(
    rows=st.lists(
        st.tuples(
            st.integers(-(2**63), 2**63 - 1),
            st.floats(allow_nan=False),
            st.text("aé\"',;|\t ", max_size=6).map(lambda text: f"<{text}>"),
        ),
        min_size=1,
    )
)
def test_csv_keeps_every_value(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("round") / "trip.csv"
    frame = pd.DataFrame(rows, columns=["whole", "real", "text"])
    write_table(frame, path)
    assert_frame_equal(read_table(path), frame, check_dtype=False, check_exact=True)


def test_parquet_widens_its_schema_as_chunks_come(tmp_path):
    chunks = [
        pd.DataFrame({"late": [None], "later": [None], "number": [1]}),
        pd.DataFrame({"late": ["x"], "later": [None], "number": [1.5]}),
        pd.DataFrame({"late": [None], "later": ["y"], "number": [2]}),
    ]
    write_chunks(chunks, tmp_path / "out.parquet")
    written = pd.read_parquet(tmp_path / "out.parquet").to_dict("list")
    assert written == {"late": [None, "x", None], "later": [None, None, "y"], "number": [1, 1.5, 2]}


def test_csv_spelling(tmp_path):
    path = tmp_path / "out.csv"
    write_table(pd.DataFrame({0: ["a", 1], 1: pd.to_datetime(["2024-01-31"] * 2)}), path)
    assert path.read_text() == "0,1\na,2024-01-31\n1,2024-01-31\n"
    write_table(pd.DataFrame({"lone": [1.5, np.nan, 2.5]}), path)
    np.testing.assert_array_equal(read_table(path)["lone"], [1.5, np.nan, 2.5])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_rows_still_give_the_columns(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_table(TABLE[:0], path)
    reader = {".csv": pd.read_csv, ".tsv": pd.read_table, ".parquet": pd.read_parquet, ".xlsx": pd.read_excel}
    assert reader[suffix](path).columns.tolist() == list(TABLE)


def test_a_cell_of_csv_is_written_as_it_is(tmp_path):
    write_table(pd.DataFrame({"a": ["=1+1", "-x"]}), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "a\n=1+1\n-x\n"


def test_no_text_becomes_a_formula(tmp_path):
    write_table(pd.DataFrame({"=name": ["=1+1", "#N/A"]}), tmp_path / "out.xlsx")
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "out.xlsx").active]
    assert [(cell.value, cell.data_type) for cell in cells] == [("=name", "s"), ("=1+1", "s"), ("#N/A", "s")]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_write_leaves_the_old_file_alone(tmp_path, suffix):
    def chunks():
        yield TABLE
        raise KeyboardInterrupt

    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_chunks(chunks(), path)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("chunks", "name", "message"),
    [
        ([TABLE], "out.json", "End its name in"),
        ([TABLE], "absent/out.csv", "no folder"),
        ([], "out.csv", "at least one chunk"),
        ([TABLE, TABLE[["code"]]], "out.csv", "the first one's"),
        ([pd.DataFrame({"a": [1]}), pd.DataFrame({"a": ["x"]})], "out.parquet", "Field a .*int64"),
        ([pd.DataFrame({"a": ["bell\a"]})], "out.xlsx", "in column 'a'"),
        ([pd.DataFrame({"a": ["a\uffffb"]})], "out.xlsx", "in column 'a'"),
        ([pd.DataFrame({"a": [b"\xff"]})], "out.csv", "'a' holds bytes"),
        ([pd.DataFrame({"a": [b"\xff"]})], "out.xlsx", "'a' holds bytes"),
        ([pd.DataFrame({"a": ["\ud800"]})], "out.parquet", "valid text"),
        ([pd.DataFrame({"a": [np.inf]})], "out.dta", "inf in column 'a'"),
        ([pd.DataFrame({"a": [1e300]})], "out.xpt", "in column 'a'"),
        ([pd.DataFrame({"a": ["x" * 40_000]})], "out.sav", "in column 'a'"),
        ([pd.DataFrame({"a": ["x\0y"]})], "out.sas7bdat", "in column 'a'"),
        ([TABLE], "out.dta.gz", "End its name in"),
    ],
)
def test_what_cannot_be_written_leaves_nothing(tmp_path, chunks, name, message):
    with pytest.raises(InputError, match=message):
        write_chunks(chunks, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_too_many_rows_for_a_sheet_are_refused_beforehand(tmp_path):
    with pytest.raises(InputError, match="1,048,575 rows"):
        check_table_output(tmp_path / "out.xlsx", n_rows=2**20)


def test_an_input_is_never_replaced(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("old")
    (tmp_path / "link.csv").symlink_to(source)
    for path, protected in (
        (source, source),
        (tmp_path / "link.csv", source),
        (tmp_path / "new.csv", tmp_path),
    ):
        with pytest.raises(InputError, match="would change the input"):
            write_table(TABLE, path, [protected])
    assert source.read_text() == "old"


def test_a_folder_appears_whole_and_is_never_replaced(tmp_path):
    with whole_or_nothing(tmp_path / "parts") as folder:
        folder.mkdir()
        (folder / "part").touch()
        assert not (tmp_path / "parts").exists()
    with pytest.raises(InputError, match="not a plain file"), whole_or_nothing(tmp_path / "parts"):
        pass
    assert (tmp_path / "parts" / "part").exists()
