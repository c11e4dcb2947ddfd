import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import InputError, expand_households
from sdv_nogan2.cli import main
from sdv_nogan2.model.households import pool

ZONES = pd.DataFrame(
    {
        "zone": ["A", "B", "C"],
        "area": [7, 7, 912],
        "households": [900, 600, 1500],
        "size=1": [200, 300, 300],
        "workers=0": [300, 300, 400],
        "age < 18": [500, 150, 900],
    }
)
OPTIONS = {"household_id": "serial", "weight": "w", "sample_area": "area", "new_households": True}


@pytest.fixture(scope="module", autouse=True)
def small_pools():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool, "_POOL_SIZES", (2000, 4000))
        yield


def summarise(persons, key):
    families = persons.assign(works=persons["job"].isin(["full", "part"]), young=persons["age"] < 18).groupby(
        key
    )
    return pd.DataFrame(
        {
            "size": families.size().clip(upper=4),
            "workers": families["works"].sum(),
            "children": np.where(families["young"].any(), "yes", "no"),
            "head_age": families["age"].first(),
        }
    )


def survey(n=600):
    """Renters are half of the sample, and a fifth by weight."""
    rng = np.random.default_rng(0)
    persons = pd.DataFrame({"serial": np.repeat(np.arange(n) * 3 + 1000, rng.integers(1, 6, n))})
    persons["number"] = persons.groupby("serial").cumcount() + 1
    persons["age"] = rng.integers(
        np.where(persons["number"] < 3, 18, 0), np.where(persons["number"] < 3, 90, 30)
    )
    persons["job"] = np.where(
        persons["age"] < 16, None, rng.choice(["full", "part", "none", "none"], len(persons))
    )
    households = summarise(persons, "serial").reset_index()
    households["area"], households["tenure"] = rng.choice([7, 912], n), rng.choice(["own", "rent"], n)
    households["income"] = rng.lognormal(10 + households["workers"] / 3, 0.5).round(2)
    households["w"] = np.where(households["tenure"] == "own", 40, 10) * rng.uniform(0.8, 1.2, n)
    return households, persons.merge(households[["serial", "tenure"]]).sample(
        frac=1, random_state=0
    ).sort_values("number")


@pytest.fixture(scope="module")
def population():
    households, persons = survey()
    return expand_households(households, {"zone": ZONES}, persons=persons, **OPTIONS)


def test_controls_are_met_from_each_zones_own_area(population):
    homes, people = population.households, population.persons
    counted = [homes["zone"], homes.query("size == 1")["zone"], homes.query("workers == 0")["zone"]]
    counted.append(people.query("age < 18")["zone"])
    counts = np.transpose([zones.value_counts().sort_index() for zones in counted])
    assert counts.tolist() == ZONES.iloc[:, 2:].to_numpy().tolist()
    assert homes["area"].equals(homes["zone"].map(ZONES.set_index("zone")["area"]))


def test_persons_agree_with_their_household(population):
    homes, people = population.households.set_index("synthetic_id"), population.persons
    expected = summarise(people, "synthetic_id")
    pd.testing.assert_frame_equal(homes[expected.columns], expected)
    assert people["tenure"].equals(people["synthetic_id"].map(homes["tenure"]))
    assert (people["number"] == people.groupby("synthetic_id").cumcount() + 1).all()


def test_design_weights_shape_the_columns_without_controls(population):
    assert (population.households["tenure"] == "rent").mean() == pytest.approx(0.2, abs=0.05)


def test_no_household_is_given_back(population):
    real, homes = survey()[0], population.households
    assert list(homes.columns) == ["synthetic_id", "zone", *real.columns]
    assert not homes["serial"].isin(real["serial"]).any()
    assert homes.merge(real, on=["income", "head_age"]).empty
    assert homes["income"].median() == pytest.approx(real["income"].median(), rel=0.15)


def test_the_command_draws_households_without_persons_or_ids(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    households, zones = survey(200)[0][["size", "income"]], ZONES[["zone", "households", "size=1"]]
    households.to_csv("sample.csv", index=False)
    zones.to_csv("zones.csv", index=False)
    arguments = ["population", "sample.csv", "-t", "zone", "zones.csv", "-o", "out.csv", "--new-households"]
    assert "3 of 3 zones" in CliRunner().invoke(main, arguments).output
    expected = expand_households(households, {"zone": zones}, new_households=True).households
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected)
    assert expected["income"].isin(households["income"]).mean() < 0.01
    assert "real households" in CliRunner().invoke(main, [*arguments, "--survey-weights"]).output


def test_public_codes_stay_as_they_are():
    households = survey(200)[0][["serial", "income"]].assign(district_id=np.arange(200) // 2 + 41003010200)
    totals, options = (
        {"zone": ZONES[["zone", "households"]]},
        {"household_id": "serial", "new_households": True},
    )
    for public, is_real in (((), False), ("district_id", True)):
        homes = expand_households(households, totals, public_columns=public, **options).households
        assert homes["district_id"].isin(households["district_id"]).all() == is_real
    with pytest.raises(InputError, match="no column 'district'"):
        expand_households(households, totals, public_columns=["district"], **options)


@pytest.mark.parametrize("sizes", [[1], [0, 1, 2]])
def test_households_of_one_or_of_nobody(sizes):
    rng = np.random.default_rng(0)
    households = pd.DataFrame({"id": [f"H{n:04}" for n in range(150)], 2020: rng.choice(sizes, 150)})
    persons = pd.DataFrame({"id": households["id"].repeat(households[2020])})
    persons["sex"] = pd.Categorical(rng.choice(["F", "M"], len(persons)))
    totals = {"zone": ZONES[["zone", "households"]]}
    made = expand_households(households, totals, persons=persons, household_id="id", new_households=True)
    counts = (
        made.persons["synthetic_id"].value_counts().reindex(made.households["synthetic_id"], fill_value=0)
    )
    assert counts.tolist() == made.households[2020].tolist() and set(counts) == set(sizes)


def test_what_new_households_cannot_give():
    households = survey(200)[0][["serial", "income"]]
    zones = pd.DataFrame({"zone": ["A"], "households": 50, "serial == 1003": 1})
    with pytest.raises(InputError, match="not the new households.*'serial == 1003'"):
        expand_households(households, {"zone": zones}, household_id="serial", new_households=True)
    with pytest.raises(InputError, match="has 20 households"):
        expand_households(households[:20], {"zone": zones}, new_households=True)


def test_ids_of_persons_are_made_up_whatever_their_name():
    households, persons = survey()
    persons["pnum"] = persons["serial"] * 10 + persons["number"]
    persons["savings"] = np.random.default_rng(0).permutation(len(persons)) * 7 + 50
    new = expand_households(households, {"zone": ZONES}, persons=persons, **OPTIONS).persons
    assert new["pnum"].isin(persons["pnum"]).mean() < 0.15  # real ones are a tenth of their range
    assert new.groupby("pnum")["serial"].nunique().max() == 1
    assert new["savings"].mean() == pytest.approx(persons["savings"].mean(), rel=0.1)


def test_public_codes_that_look_like_amounts_stay_codes():
    households, persons = survey()
    households["tract"] = 36_000_000 + 700 * np.random.default_rng(0).integers(300, size=len(households))
    new = expand_households(households, {"zone": ZONES}, persons=persons, public_columns=["tract"], **OPTIONS)
    assert new.households["tract"].isin(households["tract"]).all()
