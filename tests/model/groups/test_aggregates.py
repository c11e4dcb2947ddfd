"""A parent's sums, counts and picks of its children, in every class that has parents."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer, detect_metadata
from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.groups.aggregate_search import ValueTable, find_aggregates
from sdv_nogan2.model.groups.aggregates import pick
from sdv_nogan2.model.groups.values import to_values
from sdv_nogan2.sdv_versions import unwrap
from tests.model.related import support, test_sequential
from tests.synthesizers.support import fit, sample

IN_ANY_ORDER = ["earned", "workers", "adults", "oldest", "youngest", "last_paid"]


def summaries(persons):
    marked = persons.assign(works=persons.job.isin(["full", "part"]), is_adult=persons.age >= 18)
    homes = marked.groupby("home_id")
    return pd.DataFrame(
        {
            "earned": homes.wage.sum().round(2),
            "workers": homes.works.sum(),
            "adults": homes.is_adult.sum(),
            "oldest": homes.age.max(),
            "youngest": homes.age.min(),
            "last_paid": homes.paid.max(),
            "head_sex": homes.sex.first(),
            "last_age": homes.age.last(),
            "has_minor": np.where(homes.is_adult.all(), "no", "yes"),
        }
    )


def households(n_homes=700, seed=0):
    rng = np.random.default_rng(seed)
    persons = pd.DataFrame({"home_id": np.repeat(np.arange(n_homes), rng.integers(1, 6, n_homes))})
    n_rows = len(persons)
    persons["number"] = persons.groupby("home_id").cumcount() + 1
    persons["age"] = rng.integers(np.where(persons.number == 1, 18, 0), 85)
    persons["sex"] = rng.choice(["F", "M"], n_rows)
    persons["job"] = np.where(persons.age < 18, "school", rng.choice(["full", "part", "none"], n_rows))
    persons["wage"] = rng.gamma(4, 300, n_rows).round(2)
    persons["paid"] = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(500, size=n_rows), "D")
    homes = summaries(persons).reset_index()
    homes["rent"] = (rng.normal(500, 60, n_homes) + 200 * homes.workers).round()
    return homes, persons


def assert_agree(homes, persons, names):
    computed = summaries(persons)[names]
    pd.testing.assert_frame_equal(homes.set_index("home_id").loc[computed.index, names], computed)


def table(frame):
    units = Units.single(len(frame))
    codecs = {name: fit_codec(frame[name], Description(), units, Formatting()) for name in frame}
    return ValueTable(codecs, {name: to_values(codec, frame[name]) for name, codec in codecs.items()})


def test_related_tables_keep_every_kind():
    homes, persons = households()
    synthesizer = pickle.loads(pickle.dumps(support.fitted({"homes": homes, "persons": persons})))
    made = synthesizer.sample_scale(2.0)
    assert_agree(made["homes"], made["persons"], list(summaries(persons)))
    assert (made["persons"].number == made["persons"].groupby("home_id").cumcount() + 1).all()
    assert made["homes"].rent.corr(made["homes"].workers) > homes.rent.corr(homes.workers) - 0.03
    assert made["homes"].oldest.mean() == pytest.approx(homes.oldest.mean(), abs=1.5)
    assert {
        "workers = number of its rows of persons where job is full or part",
        "oldest = greatest age of its rows of persons",
        "head_sex = first sex of its rows of persons",
        "has_minor follows from the number of its rows of persons where age < 18",
    } <= set(synthesizer.get_rules().Rule)


def test_sequences_keep_them_in_their_context():
    homes, persons = households()
    real = persons.merge(homes)
    made = unwrap(test_sequential.fitted(real, "home_id", None).sample_sequences(500))
    assert_agree(made.drop_duplicates("home_id"), made, list(summaries(persons)))


@pytest.mark.parametrize("kind", [NoGAN2Synthesizer, BetaIPFSynthesizer])
def test_one_table_keeps_them_for_each_unit(kind):
    homes, persons = households()
    real = persons.merge(homes[["home_id", *IN_ANY_ORDER]])
    real["tax"] = (real.earned * 0.2).round(2)
    made = sample(fit(kind, real, detect_metadata({"table": real})), len(real))
    assert_agree(made.drop_duplicates("home_id"), made, IN_ANY_ORDER)
    assert np.abs(made.tax - made.earned * 0.2).max() < 0.011


def test_a_child_that_repeats_its_parents_total_has_the_new_one():
    homes, persons = households()
    persons = persons.merge(homes[["home_id", "earned"]])
    made = support.fitted({"homes": homes[["home_id", "earned"]], "persons": persons}).sample_scale(1.0)
    totals = made["persons"].groupby("home_id").wage.transform("sum")
    np.testing.assert_allclose(made["persons"].earned, totals)


@pytest.mark.parametrize(("n_exceptions", "n_kept"), [(0, 0), (3, 0), (20, 20)])
def test_a_count_has_the_real_exceptions_unless_they_are_rare(n_exceptions, n_kept):
    homes, persons = households()
    has_minor = (homes.has_minor == "yes").to_numpy()
    real = table(pd.DataFrame({"children": has_minor & (has_minor.cumsum() > n_exceptions)}))
    children = table(persons[["age"]])
    parents = persons.home_id.to_numpy()
    (count,) = find_aggregates(real, children, parents, are_siblings=True)
    drawn = has_minor ^ (homes.index % 4 == 0)
    kept = count.compute(children.values, parents, 1.0 * drawn) == 1
    assert not kept[~has_minor].any()
    assert np.sum(~kept & has_minor) == pytest.approx(n_kept, rel=0.3)


@pytest.mark.parametrize("seed", range(5))
def test_unrelated_columns_are_no_aggregates(seed):
    rng = np.random.default_rng(seed)
    parents = np.repeat(np.arange(60), rng.integers(1, 4, 60))
    persons = pd.DataFrame({"id": rng.permutation(len(parents)), "age": rng.integers(90, size=len(parents))})
    persons["flag"] = rng.integers(2, size=len(parents))
    homes = pd.DataFrame(1 * (rng.random((60, 30)) < np.linspace(0.02, 0.5, 30))).rename(columns=str)
    assert find_aggregates(table(homes), table(persons), parents, are_siblings=True) == []


@given(st.lists(st.tuples(st.integers(-1, 4), st.none() | st.floats(-9, 9)), min_size=1, max_size=20))
def test_picks_equal_a_naive_search(rows):
    parents = np.array([parent for parent, _ in rows])
    values = np.array([value for _, value in rows], float)
    for parent in range(5):
        own = values[parents == parent].tolist()
        known = [value for value in own if value == value]
        expected = {
            "least": min(known, default=np.nan),
            "greatest": max(known, default=np.nan),
            "first": (own or [np.nan])[0],
            "last": (own or [np.nan])[-1],
        }
        np.testing.assert_equal(
            {which: pick(which, values, parents, 5)[parent] for which in expected}, expected
        )
