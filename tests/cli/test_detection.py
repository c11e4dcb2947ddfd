import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.cli.detection import detect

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
        ("remarks", texts("remark {}", N_ROWS - 3), "id"),
    ],
)
def test_only_keys_and_personal_data_are_made_up_anew(name, values, sdtype):
    frame = pd.DataFrame({name: values})
    metadata = detect(frame)
    metadata.validate()
    table = metadata.tables["table"]
    assert table.columns[name]["sdtype"] == sdtype
    assert table.primary_key == (name if sdtype == "id" and frame[name].is_unique else None)
