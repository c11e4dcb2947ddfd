"""Records that fill a cross of two short lists: people, or a table that is looked up."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.checks.leaks import find_secrets
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.people import find_people
from sdv_nogan2.model.fitting import fit_table


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def rows_of(figures, headings, rows_each, rng):
    """Each cell of the matrix `figures` on about so many rows."""
    first, second = (rng.integers(size, size=figures.size * rows_each) for size in figures.shape)
    letters = np.array(list("abcdefghijklmnopqrst"), object)
    columns = letters[first], letters[second], figures[first, second].round(2)
    frame = pd.DataFrame(dict(zip(headings, columns, strict=True)))
    return frame.assign(paid=rng.gamma(2, 20, len(frame)).round(1))


@pytest.mark.parametrize(("shape", "rows_each"), [((6, 10), 10), ((3, 20), 25), ((12, 15), 10)])
@pytest.mark.parametrize("headings", [("v1", "v2", "v3"), ("zone", "grade", "v3"), ("v1", "v2", "price")])
@pytest.mark.parametrize("effect_of_grade", [0, 1])
def test_people_who_fill_a_cross_lose_their_incomes(rng, shape, rows_each, headings, effect_of_grade):
    incomes = rng.lognormal(10.5, 0.3, shape) * rng.lognormal(0, effect_of_grade, shape[1])
    real = rows_of(incomes, headings, rows_each, rng)
    made = fit_table(real).model.sample(len(real))
    assert np.isin(incomes.round(2), made[headings[2]]).sum() <= 1


@pytest.mark.parametrize("kind", ["sum", "product", "distance"])
def test_a_figure_that_belongs_to_the_cross_is_no_secret(rng, kind):
    terms = rng.uniform(5, 90, 12), rng.uniform(5, 90, 15)
    figures = {
        "sum": np.add.outer(*terms),
        "product": np.outer(*terms),
        "distance": rng.uniform(9, 900, (12, 15)),
    }
    headings = ("origin", "dest", "distance") if kind == "distance" else ("v1", "v2", "v3")
    real = rows_of(figures[kind], headings, 10, rng)
    people = find_people(real, detect_table(real))
    assert not people.unit_columns and not find_secrets(people)
