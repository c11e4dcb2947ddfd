"""The pieces that every lookup is made of."""

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2.engine.dependence import NO_ROW
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.saved import format_2, records
from sdv_nogan2.model.saved.packed import TAG
from sdv_nogan2.rules.lookups import OPEN, CombinationKey
from sdv_nogan2.rules.lookups.followers import find_followers
from sdv_nogan2.rules.lookups.keys import NO_ENTRY
from sdv_nogan2.rules.lookups.tabulation import tabulate


def placed(*columns):
    return EncodedTable([], len(columns[0]), dict(enumerate(np.array(columns) + 0.5)))


def test_a_table_worked_by_hand():
    keys = np.array([0, 0, 0, 0, 1, 3, 3, NO_ENTRY, NO_ENTRY])
    values = np.array([4, 4, 5, 0, 0, 9, 0, 0, 6])
    table = tabulate(keys, 4, values, Units.single(9), is_passed=values != 9)
    assert table.segments(values).tolist() == [4, 0, OPEN, OPEN]
    assert np.flatnonzero(table.is_hole).tolist() == [3, 6, 7]
    assert np.flatnonzero(table.is_missed).tolist() == [2, 5]


def test_a_key_that_no_row_has_follows_the_next():
    table = tabulate(np.array([1, 3]), 5, np.array([7, 8]), Units.single(2))
    assert (table.examples == NO_ROW).tolist() == [True, False, True, False, True]
    assert table.with_neighbours().segments(np.array([7, 8])).tolist() == [7, 7, 8, 8, 8]


def test_followers_are_found_at_the_agreement_that_is_asked_for():
    rng = np.random.default_rng(0)
    keys = rng.integers(50, size=2000)
    exact = keys % 7 + 1
    with_slips = np.where(rng.random(2000) < 0.05, rng.integers(1, 8, 2000), exact)
    with_holes = exact * (rng.random(2000) < 0.7)
    codes = np.array([exact, with_slips, with_holes, rng.integers(1, 8, 2000)])
    assert list(find_followers(keys, codes, range(4), Units.single(2000), 1.0)) == [0, 2]
    assert list(find_followers(keys, codes, range(4), Units.single(2000), 0.75)) == [0, 1, 2]
    assert not find_followers(keys, codes, range(4), Units.labelled(keys), 0.75)


@given(st.integers(0, 2**32))
def test_combinations_are_found_as_by_scanning_the_list(seed):
    rng = np.random.default_rng(seed)
    listed = pd.DataFrame(rng.integers(4, size=(8, 2))).drop_duplicates().to_numpy()
    rows = rng.integers(5, size=(30, 2))

    def scan(row):
        for depth in (2, 1):
            for entry, combination in enumerate(listed):
                if (combination[:depth] == row[:depth]).all():
                    return entry
        return NO_ENTRY

    assert CombinationKey([0, 1], listed.T).entries(placed(*rows.T)).tolist() == [*map(scan, rows)]


def test_a_saved_table_loses_the_entry_of_its_marker():
    old = {
        TAG: "TableLookup",
        "keys": [0, 1, 2],
        "dependent": 3,
        "entries": np.array([[0, 0, OPEN], [0, 1, OPEN], [0, 0, 1], [4, 5, 0]]),
        "amounts": np.array([40, 50, np.nan]),
        "codec": None,
        "exception": None,
        "exception_codec": None,
        "share": 1.0,
        "marker": 2,
    }
    lookup = records.unpack(format_2.upgrade(old))
    positions, amounts = lookup.solve(3, placed([0, 0, 0, 1], [0, 1, 1, 0], [0, 0, 1, 0]))
    np.testing.assert_array_equal(positions, [4.5, 5.5, 0.5, np.nan])
    np.testing.assert_array_equal(amounts, [40, 50, np.nan, np.nan])
    assert lookup.describe("abcd") == "d follows from a and b, wherever 5 units share the value"
