from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import InputError, detect_metadata
from sdv_nogan2.columns.detection import detect_table, needlessly_made_up, sdtype_of

N_ROWS = 200
SHUFFLED = np.random.default_rng(0).permutation(N_ROWS)


def texts(pattern, n_distinct):
    return [pattern.format(number % n_distinct) for number in SHUFFLED]


@pytest.mark.parametrize(
    ("name", "values", "sdtype"),
    [
        ("latitude", SHUFFLED / 7, "numerical"),
        ("salary", SHUFFLED * 131 + 20_000, "numerical"),
        ("city_population", SHUFFLED * 131, "numerical"),
        ("has_email", texts("answer {}", 2), "categorical"),
        ("state", texts("state {}", 50), "categorical"),
        ("store_id", SHUFFLED % 20, "categorical"),
        ("zip_code", SHUFFLED % 60 + 10_000, "categorical"),
        ("rating", SHUFFLED % 5, "categorical"),
        ("empty", [None] * N_ROWS, "categorical"),
        ("member", SHUFFLED > 9, "boolean"),
        ("joined", pd.to_datetime(SHUFFLED, unit="D"), "datetime"),
        ("email", texts("user{}@example.com", N_ROWS), "email"),
        ("first_name", texts("name {}", 20), "first_name"),
        ("phone_number", SHUFFLED + 5_550_000_000, "phone_number"),
        ("customerID", SHUFFLED * 131, "id"),
        ("row", np.arange(N_ROWS), "id"),
        ("userid", SHUFFLED * 131, "id"),
        ("paid", SHUFFLED * 131, "numerical"),
        ("day", np.arange(N_ROWS), "numerical"),
        ("state", texts("state {}", N_ROWS), "categorical"),
        ("city", texts("town {}", N_ROWS), "city"),
        ("email", texts("campaign {}", 30), "categorical"),
        ("wait", pd.to_timedelta(SHUFFLED % 3, unit="h"), "numerical"),
        ("price", [Decimal(int(number)) for number in SHUFFLED % 3], "numerical"),
        ("born", pd.to_datetime(SHUFFLED, unit="D").strftime("%d/%m/%Y"), "datetime"),
        ("day", pd.to_datetime(SHUFFLED, unit="D").strftime("%Y%m%d").astype(int), "datetime"),
        ("month", pd.to_datetime(SHUFFLED * 9, unit="D").strftime("%Y%m"), "datetime"),
        ("serial", SHUFFLED + 20_240_101, "numerical"),
        ("opens", pd.to_datetime(SHUFFLED, unit="m").time, "datetime"),
        ("closes", pd.to_datetime(SHUFFLED, unit="m").strftime("%H:%M"), "datetime"),
        ("remarks", texts("remark {}", N_ROWS - 3), "id"),
    ],
)
def test_only_keys_and_personal_data_are_made_up_anew(name, values, sdtype):
    frame = pd.DataFrame({name: values})
    metadata = detect_metadata(frame)
    metadata.validate()
    table = metadata.tables["table"]
    assert table.columns[name]["sdtype"] == sdtype
    assert table.primary_key == (name if sdtype == "id" and frame[name].is_unique else None)


def test_any_label_names_a_column_and_a_key_names_the_table():
    frame = pd.DataFrame({0: [0.5, None], ("a", 1): ["13.01.2020", None]})
    assert detect_metadata({"t": frame}).tables["t"].columns == {
        "0": {"sdtype": "numerical"},
        "('a', 1)": {"sdtype": "datetime", "datetime_format": "%d.%m.%Y"},
    }


@pytest.mark.parametrize("frame", [pd.DataFrame({"1": [1], 1: [2]}), pd.DataFrame({"1": [[1], [2]]})])
def test_what_no_metadata_can_describe_is_refused(frame):
    with pytest.raises(InputError, match="'1'"):
        detect_table(frame)


def test_values_alone_give_no_ids():
    columns = [np.arange(50), texts("{}x", N_ROWS), ["2020-01-31"], [True], [np.nan]]
    expected = ["numerical", "categorical", "datetime", "categorical", "numerical"]
    assert [sdtype_of(pd.Series(values)) for values in columns] == expected


SKEWED = np.random.default_rng(0).lognormal(8, 1, N_ROWS).astype(int)


@pytest.mark.parametrize(
    ("name", "values", "given", "right"),
    [
        ("latitude", SHUFFLED / 7, "latitude", "numerical"),
        ("state", texts("state {}", 50), "administrative_unit", "categorical"),
        ("city", texts("town {}", 20), "city", "categorical"),
        ("has_email", ["yes", "no"] * 100, "email", "categorical"),
        ("salary", SHUFFLED * 131, "id", "numerical"),
        ("betrag", SKEWED, "id", "numerical"),
        ("seen", pd.to_datetime(SHUFFLED, unit="D"), "id", "datetime"),
        ("born", pd.to_datetime(SHUFFLED, unit="D"), "date_of_birth", None),
        ("customer_id", SHUFFLED % 20, "id", None),
        ("patient", SKEWED, "id", None),
        ("ticket", SHUFFLED * 131, "id", None),
        ("ticket", np.sort(SKEWED), "id", None),
        ("card", texts("C-{}", 8), "id", None),
        ("contact", SKEWED + 5_550_000_000, "phone_number", None),
        ("doctor", ["Ann Lee", "Bo Chan"] * 100, "name", None),
        ("contact", texts("user{}@example.com", 3), "email", None),
        ("latitude", SHUFFLED / 7, "numerical", None),
    ],
)
def test_only_plain_columns_are_said_to_be_needlessly_made_up(name, values, given, right):
    found = needlessly_made_up(pd.DataFrame({name: values}), {"columns": {name: {"sdtype": given}}})
    assert found == ({name: right} if right else {})
