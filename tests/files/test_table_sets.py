from pathlib import Path

import pandas as pd
import pytest

from sdv_nogan2.errors import InputError
from sdv_nogan2.files import find_tables, read_table, write_set, write_table


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def folder_of(files):
    for name, columns in files.items():
        (path := Path("data", name)).parent.mkdir(parents=True, exist_ok=True)
        write_table(pd.DataFrame({column: [1] for column in columns}), path)
    return Path("data")


@pytest.mark.parametrize(
    ("files", "tables"),
    [
        ({"part-0.parquet": "a", "part-1.parquet": "abc"}, []),
        ({"city=Rome/x.parquet": "a", "city=Oslo/x.parquet": "abc"}, []),
        ({"north.parquet": "abc", "south.parquet": "abcd"}, []),
        ({"2023/x.parquet": "ab", "2024/x.parquet": "ab"}, []),
        ({"people.parquet": "abc", "visits.parquet": "ade"}, ["people", "visits"]),
        ({"people/part-0.parquet": "abc", "visits/day=1/x.parquet": "ade"}, ["people", "visits"]),
        ({"people.csv.gz": "ab", "visits.v2.xlsx": "ab", "~$visits.xlsx": "a"}, ["people", "visits.v2"]),
        ({"table1.parquet": "abc", "table2.parquet": "ade"}, ["table1", "table2"]),
        ({"people.tsv": "ab", "old/people.csv": "ab"}, ["people"]),
    ],
)
def test_a_folder_is_a_set_of_tables_unless_it_is_a_parquet_dataset(files, tables):
    assert list(find_tables(folder_of(files))) == tables


def test_metadata_tells_apart_parquet_tables_with_the_same_columns():
    folder = folder_of({"people.parquet": "ab", "pets.parquet": "ab"})
    assert not find_tables(folder) and list(find_tables(folder, ["pets", "people"])) == ["people", "pets"]


def test_two_files_of_one_name_are_refused():
    with pytest.raises(InputError, match="both be the table 'people'"):
        find_tables(folder_of({"people.csv": "a", "people.parquet": "a"}))


@pytest.mark.parametrize("path", ["out", "out.xlsx"])
def test_chunks_are_joined_and_text_stays_text(path):
    chunks = [
        {"a": pd.DataFrame({"x": ["=1+1"]}), "b": pd.DataFrame({"y": [1]})},
        {"a": pd.DataFrame({"x": ["z"]})},
    ]
    assert write_set(chunks, path) == {"a": 2, "b": 1}
    found = find_tables(Path(path))
    assert list(found) == ["a", "b"]
    assert read_table(found["a"].path, sheet=found["a"].sheet).x.tolist() == ["=1+1", "z"]


@pytest.mark.parametrize(("path", "name"), [("out", "up/down"), ("out.xlsx", "why?"), ("out.xlsx", "A")])
def test_a_table_that_cannot_be_written_leaves_nothing(path, name):
    with pytest.raises(InputError, match="Rename the table"):
        write_set([dict.fromkeys(["a", name], pd.DataFrame({"x": [1]}))], path)
    assert not list(Path().iterdir())


def test_a_tables_name_may_begin_with_an_underscore_but_is_never_hidden(tmp_path):
    table = pd.DataFrame({"a": [1, 2]})
    write_set([{"_orders": table, "users": table}], tmp_path / "out")
    (tmp_path / "out" / "_SUCCESS").touch()
    assert list(find_tables(tmp_path / "out")) == ["_orders", "users"]
    with pytest.raises(InputError, match="'.orders' cannot be"):
        write_set([{".orders": table}], tmp_path / "other")
