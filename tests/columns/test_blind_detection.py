"""Metadata from names and dtypes alone."""

import pandas as pd
import pytest

from sdv_nogan2 import InputError, detect_metadata

COLUMNS = {
    "patient_id": ("float64", "id"),
    "product_id": ("int64", "categorical"),
    "patient_name": ("object", "name"),
    "product_name": ("object", "categorical"),
    "email": ("string", "email"),
    "has_email": ("object", "categorical"),
    "phone": ("Int64", "phone_number"),
    "zip": ("int64", "categorical"),
    "flag": ("boolean", "boolean"),
    "came": ("datetime64[ns, UTC]", "datetime"),
    "born": ("date32[pyarrow]", "datetime"),
    "wait": ("timedelta64[ns]", "numerical"),
    "cost": ("double[pyarrow]", "numerical"),
    "ward": ("category", "categorical"),
}


class Sealed(pd.DataFrame):
    """A table that gives its dtypes, and fails at any other question."""

    def __getattribute__(self, name):
        if name == "dtypes":
            return pd.Series({"age": pd.Int64Dtype()})
        if name == "__class__":
            return Sealed
        raise AssertionError(f"{name} was read")


def sdtypes(data):
    metadata = detect_metadata(data, read_values=False)
    metadata.validate()
    return {name: column["sdtype"] for name, column in metadata.tables["table"].columns.items()}


def test_each_sdtype_follows_from_a_name_and_a_dtype():
    frame = pd.DataFrame({name: pd.Series(dtype=dtype) for name, (dtype, _) in COLUMNS.items()})
    assert sdtypes(frame) == {name: sdtype for name, (_, sdtype) in COLUMNS.items()}


def test_nothing_but_the_dtypes_is_read():
    assert sdtypes(Sealed.__new__(Sealed)) == {"age": "numerical"}


def test_the_rows_change_nothing():
    frame = pd.DataFrame({"id": [1, 2], "day": ["2020-01-01", "2020-01-02"], "odd": [[1], {}]})
    tables = {"first": frame, "second": frame}
    emptied = {name: table[:0] for name, table in tables.items()}
    described = detect_metadata(tables, read_values=False).to_dict()
    assert described == detect_metadata(emptied, read_values=False).to_dict()
    assert list(described["tables"]) == ["first", "second"]


def test_a_name_that_repeats_is_refused():
    with pytest.raises(InputError, match="'1' repeats"):
        detect_metadata(pd.DataFrame(columns=[1, "1"]), read_values=False)
