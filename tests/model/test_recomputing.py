"""A change in one column is carried through the formulas that use it."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.model import recomputing
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.settings import Settings


@pytest.fixture
def shifts():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"rate": rng.uniform(10, 30, 600).round(2), "hours": rng.integers(2, 12, 600)})
    frame["fare"] = rng.uniform(1, 40, 600).round(2)
    frame["pay"] = (frame.rate * frame.hours).round(2)
    frame["cost"] = (frame.pay + frame.fare).round(2)
    return frame.assign(team=rng.choice(list("abc"), 600))


@pytest.fixture
def searches(monkeypatch):
    tables = []
    search = recomputing.find_formulas
    monkeypatch.setattr(recomputing, "find_formulas", lambda training: tables.append(search(training)))
    return tables


def carrier(frame):
    columns = dict.fromkeys(frame, Description())
    return recomputing.Recomputer(Protected(frame, columns, Protection()), Settings())


def test_two_changes_are_carried_with_one_search(shifts, searches):
    formulas = carrier(shifts)
    first = formulas.carry(shifts, shifts.assign(rate=shifts.rate + 1), ["rate"])
    second = formulas.carry(first, first.assign(fare=shifts.fare + 2), ["fare"])
    np.testing.assert_allclose(second.pay, shifts.pay + shifts.hours)
    np.testing.assert_allclose(second.cost, shifts.cost + shifts.hours + 2)
    assert len(searches) == 1


def test_a_change_of_labels_needs_no_search(shifts, searches):
    changed = shifts.assign(team="a")
    pd.testing.assert_frame_equal(carrier(shifts).carry(shifts, changed, ["team"]), changed)
    assert not searches
