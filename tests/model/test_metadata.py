"""The checks of metadata, and of rows against it, beside SDV's own.

A saved model builds SDV's `Metadata` when Python loads it, so nothing may pass here that SDV refuses.
"""

import json
from copy import deepcopy

import numpy as np
import pandas as pd
import pytest
from sdv.metadata import Metadata
from sdv.single_table import GaussianCopulaSynthesizer

from sdv_nogan2 import InputError
from sdv_nogan2.errors import MismatchError
from sdv_nogan2.model.metadata.reading import read_metadata
from sdv_nogan2.model.metadata.rows import check_rows
from sdv_nogan2.model.metadata.scrubbing import scrub_column, types_alone
from sdv_nogan2.sdv_versions import IS_SDV_2, METADATA_VERSION
from tests.sdv_detection import detected_by_sdv
from tests.synthesizers.support import people

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

DAY = {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"}
LINK = {
    "parent_table_name": "users",
    "parent_primary_key": "id",
    "child_table_name": "orders",
    "child_foreign_key": "user",
}
SHOP = {
    "tables": {
        "users": {
            "columns": {"id": {"sdtype": "id"}, "mail": {"sdtype": "email"}, "age": {"sdtype": "numerical"}},
            "primary_key": "id",
        },
        "orders": {
            "columns": {"id": {"sdtype": "id"}, "user": {"sdtype": "id"}, "day": DAY},
            "primary_key": "id",
        },
    },
    "relationships": [LINK],
}


def sdv_accepts(content):
    try:
        metadata = Metadata.load_from_dict(deepcopy(content))
        metadata.validate()
        if len(metadata.tables) == 1:
            GaussianCopulaSynthesizer(metadata)  # it alone checks regexes
    except Exception:
        return False
    return True


def assert_same_verdict(content):
    try:
        read = read_metadata(deepcopy(content), METADATA_VERSION)
    except InputError:
        assert not sdv_accepts(content)
    else:
        assert sdv_accepts(read)
        assert Metadata.load_from_dict(deepcopy(read)).to_dict() == read


@pytest.mark.parametrize(
    "column",
    [
        {},
        {"sdtype": "number"},
        {"sdtype": "ordinal", "range_values": ["low", "high"]},
        {"sdtype": "unknown", "pii": True},
        {"sdtype": "phone_number", "pii": False},
        {"sdtype": "iban"},
        {"sdtype": "email", "pii": "yes"},
        {"sdtype": "boolean", "pii": True},
        {"sdtype": "numerical", "computer_representation": "Int8"},
        {"sdtype": "numerical", "range_min": 0, "range_max": 9.5, "decimal_places": 1},
        {"sdtype": "numerical", "range_min": 9, "range_max": 0},
        {"sdtype": "numerical", "range_min": "low"},
        {"sdtype": "numerical", "decimal_places": -1},
        {"sdtype": "numerical", "range_is_nullable": "no"},
        {"sdtype": "categorical", "order": ["b", "a"]},
        {"sdtype": "categorical", "order_by": "alphabetical"},
        {"sdtype": "categorical", "range_values": []},
        {"sdtype": "categorical", "range_values": ["a", None]},
        {"sdtype": "categorical", "range_values": ["a"], "high_cardinality": True},
        {"sdtype": "datetime", "datetime_format": "%Q"},
        DAY | {"range_min": "31/01/2020", "range_max": "01/02/2020"},
        DAY | {"range_min": "01/02/2020", "range_max": "31/01/2020"},
        DAY | {"range_min": "soon"},
        {"sdtype": "id", "regex_format": r"K-\d{3}[a-f]+"},
        {"sdtype": "id", "regex_format": "[a-"},
        {"sdtype": "id", "regex_format": "(cat|dog)[0-9]{3}"},
    ],
    ids=str,
)
def test_a_column_gets_sdvs_verdict(column):
    assert_same_verdict({"tables": {"table": {"columns": {"x": column}}}})


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"primary_key": "absent"},
        {"primary_key": "age"},
        {"primary_key": "mail"},
        {"alternate_keys": ["mail"]},
        {"alternate_keys": ["id"]},
        {"alternate_keys": "mail"},
        {"sequence_key": "mail", "sequence_index": "age"},
        {"sequence_key": "mail", "sequence_index": "id"},
        {"sequence_key": "age"},
        {"sequence_key": "id"},
        {"sequence_index": "age"},
        {"column_relationships": [{"type": "gps", "column_names": ["mail", "age"]}]},
        {"column_relationships": [{"type": "family", "column_names": ["mail"]}]},
        {"colour": "red"},
    ],
    ids=str,
)
def test_keys_get_sdvs_verdict(change):
    assert_same_verdict({"tables": {"users": SHOP["tables"]["users"] | change}})


@pytest.mark.parametrize(
    "relationships",
    [
        [],
        [LINK],
        [LINK, LINK],
        [LINK, LINK | {"parent_table_name": "orders"}],
        [LINK | {"parent_table_name": "absent"}],
        [LINK | {"parent_primary_key": "mail"}],
        [LINK | {"child_foreign_key": "day"}],
        [LINK | {"child_foreign_key": "absent"}],
        [LINK | {"child_foreign_key": "id"}],
        [LINK | {"parent_table_name": "orders"}],
        [{"parent_table_name": "users"}],
    ],
    ids=str,
)
def test_relationships_get_sdvs_verdict(relationships):
    assert_same_verdict(SHOP | {"relationships": relationships})


def test_what_sdv_detects_is_read_unchanged():
    frame = people(200).assign(id=range(200), email="u@example.org", day="2020-01-31")
    content = json.loads(json.dumps(detected_by_sdv(frame).to_dict()))
    assert read_metadata(content, METADATA_VERSION) == content


def test_every_fault_is_listed():
    table = {
        "columns": {"x": {"sdtype": "number"}, "y": {"sdtype": "boolean", "pii": True}},
        "primary_key": "z",
    }
    with pytest.raises(
        InputError, match=r"(?s)'x' has the unknown sdtype.*'y' has the field 'pii'.*'z' is not"
    ):
        read_metadata(table, METADATA_VERSION)


ROWS = [
    ([1, 2.5, None], {"sdtype": "numerical"}),
    (["1", "2"], {"sdtype": "numerical"}),
    ([1, True], {"sdtype": "numerical"}),
    ([True, None], {"sdtype": "boolean"}),
    ([0, 1], {"sdtype": "boolean"}),
    (["31/01/2020", None], DAY),
    (["31/01/2020", "soon"], DAY),
    (["31/01/2020", "31/02/2020"], DAY),
    (pd.to_datetime(["2020-01-31"]), DAY),
    (["2020-01-31", "2020-02-01"], {"sdtype": "datetime"}),
    ([20200131, 20200201], {"sdtype": "datetime", "datetime_format": "%Y%m%d"}),
    ([1, "a", None], {"sdtype": "categorical"}),
]
ROWS_WITH_RANGES = [
    ([0, 9], {"sdtype": "numerical", "range_min": 0, "range_max": 9}),
    ([-1, 9], {"sdtype": "numerical", "range_min": 0}),
    ([1.0, None], {"sdtype": "numerical", "range_is_nullable": False}),
    ([1.25, 2.0], {"sdtype": "numerical", "decimal_places": 2}),
    ([1.25, 2.0], {"sdtype": "numerical", "decimal_places": 1}),
    ([np.pi, np.e], {"sdtype": "numerical", "decimal_places": 1}),
    (["a", None], {"sdtype": "categorical", "range_values": ["a", "b"]}),
    (["a", "c"], {"sdtype": "ordinal", "range_values": ["a", "b"]}),
    (["31/01/2020"], DAY | {"range_max": "31/01/2020"}),
    (["01/02/2020"], DAY | {"range_max": "31/01/2020"}),
]


def assert_rows_get_the_same_verdict(frame, table):
    try:
        Metadata.load_from_dict({"tables": {"table": table}}).validate_data({"table": frame})
    except Exception:
        with pytest.raises(MismatchError, match="'x'"):
            check_rows(frame, table)
    else:
        check_rows(frame, table)


@pytest.mark.parametrize(("values", "column"), ROWS + ROWS_WITH_RANGES * IS_SDV_2, ids=str)
def test_rows_get_sdvs_verdict(values, column):
    assert_rows_get_the_same_verdict(pd.DataFrame({"x": values}), {"columns": {"x": column}})


@pytest.mark.parametrize("values", [[1, 2], [1, 1], ["a", None]], ids=str)
@pytest.mark.parametrize(
    "role", [{"primary_key": "x"}, {"alternate_keys": ["x"]}, {"sequence_key": "x"}], ids=str
)
def test_keys_in_rows_get_sdvs_verdict(values, role):
    assert_rows_get_the_same_verdict(pd.DataFrame({"x": values}), {"columns": {"x": {"sdtype": "id"}}} | role)


def test_scrubbing_leaves_no_real_value():
    number = {"sdtype": "numerical", "range_min": 3, "range_max": 907, "decimal_places": 2}
    labels = {"sdtype": "categorical", "range_values": ["z", "a"]}
    assert scrub_column(number) == {"sdtype": "numerical", "decimal_places": 2}
    assert scrub_column(labels) == {"sdtype": "categorical"}
    assert scrub_column(labels, keeps_labels=True)["range_values"] == ["a", "z"]
    assert types_alone({"columns": {"x": number}}) == {"columns": {"x": {"sdtype": "numerical"}}}
