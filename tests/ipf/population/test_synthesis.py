import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdv_nogan2 import Control, InputError, expand_households, weight_households
from sdv_nogan2.ipf.population import batching

SAMPLE = pd.DataFrame({"size": [1, 1, 2, 3], "tenure": ["own", "rent", "own", "own"]})


def by_zone(columns, zones=("A",)):
    return {"zone": pd.DataFrame({"zone": zones, **columns})}


def weights_of(sample, columns, **options):
    return weight_households(sample, by_zone(columns), **options).weights["weight"].tolist()


@pytest.mark.parametrize("beta", [1, 2])
def test_nested_household_and_person_controls_are_met_together(town, beta):
    made = expand_households(town.households, town.totals, beta=beta, **town.options)
    zones = town.totals["zone"].set_index("zone").iloc[1:]
    assert (
        pd.crosstab(made.households["zone"], made.households["size"]).to_numpy() == zones.filter(like="size")
    ).all(axis=None)
    assert (
        pd.crosstab(made.persons["zone"], made.persons["age"] >= 18).to_numpy() == zones.filter(like="age")
    ).all(axis=None)
    assert pd.crosstab(made.households["tract"], made.households["cars"]).equals(town.totals["tract"])
    assert made.zones["converged"].all()
    assert len(made.zones) == 24 + 6
    assert (made.fit["result"] == made.fit["given"]).all()


def test_households_are_whole_copies(town):
    shuffled = town.persons.sample(frac=1, random_state=0)
    made = expand_households(town.households, town.totals, persons=shuffled, household_id="id")
    assert made.households["synthetic_id"].is_unique
    originals = town.households.iloc[made.households["id"]].reset_index(drop=True)
    pd.testing.assert_frame_equal(made.households[town.households.columns], originals)
    expected = made.households[["synthetic_id", "zone", "tract", "id"]].merge(town.persons)
    assert sorted(made.persons.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())


def test_survey_weights_meet_the_controls(town):
    weights = weight_households(town.households, town.totals, **town.options).weights
    children = weights.merge(town.persons[town.persons["age"] < 18]).groupby("zone")["weight"].sum()
    assert children.to_numpy() == pytest.approx(town.totals["zone"]["age=0-17"][1:].to_numpy(), abs=1e-5)


def test_the_seed_alone_fixes_the_rows(town):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, again, other = (
        expand_households(town.households, town.totals, random_state=seed, **town.options).households
        for seed in (1, 1, 2)
    )
    assert first.equals(again)
    assert not first.equals(other)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_design_weights_keep_their_ratio_within_a_cell(beta):
    sample = pd.DataFrame({"size": [1, 1, 2, 1], "w": [1, 3, 1, 0]})
    assert weights_of(sample, {"size=1": 8, "size=2": 5}, weight="w", beta=beta) == pytest.approx([2, 6, 5])
    made = expand_households(sample, by_zone({"size=1": 8, "size=2": 5}), weight="w", beta=beta)
    assert made.households["w"].tolist() == [1] * 2 + [3] * 6 + [1] * 5


def test_a_numeric_total():
    sample = pd.DataFrame({"income": [10, 30]})
    assert weights_of(sample, {"households": 10, "sum(income)": 250}) == pytest.approx([2.5, 7.5])


def test_a_numeric_total_survives_rounding(town):
    made = expand_households(town.households, by_zone({"cars=0": 100, "cars=1+": 200, "sum(income)": 10_000}))
    assert (made.households["cars"] == 0).sum() == 100
    assert made.households["income"].sum() == pytest.approx(10_000, abs=5)


def test_person_controls_alone_set_the_number_of_households(town):
    made = expand_households(town.households, by_zone({"age=0-17": 300, "age=18+": 700}), **town.options)
    assert (made.persons["age"] < 18).value_counts().to_dict() == {True: 300, False: 700}


@pytest.mark.parametrize("operation", [expand_households, weight_households])
@pytest.mark.parametrize("other", [0, 4])
def test_an_empty_zone_has_no_rows_and_no_nan(operation, other):
    made = operation(SAMPLE, by_zone({"households": [0, other], "size=1+": [None, other]}, ["A", "B"]))
    rows = made.households if operation is expand_households else made.weights
    assert rows["zone"].tolist() == ["B"] * other
    assert made.fit["result"].tolist() == pytest.approx([0, 0, other, other])
    assert made.zones.notna().all(axis=None)


def test_one_household_that_no_record_meets_is_the_nearest():
    sample = SAMPLE.assign(cars=[0, 0, 1, 2])
    controls = {"size=1-2": 0, "size=3": 1, "cars=0-1": 0, "cars=2": 1, "tenure=own": 0, "tenure=rent": 1}
    with pytest.warns(UserWarning, match="zone A"):
        made = expand_households(sample, by_zone(controls))
    assert made.households[["size", "cars"]].to_numpy().tolist() == [[3, 2]]
    assert made.fit["residual"].tolist() == [0, 0, 0, 0, 1, -1]
    assert not made.zones["converged"].any()


@pytest.mark.filterwarnings("ignore:No weights")
@pytest.mark.parametrize("favoured", ["large", "renting"])
def test_importance_decides_a_conflict(favoured):
    expressions = {"all": "households", "large": "size > 1", "renting": "tenure == 'rent'"}
    controls = [
        Control(name, text, importance=1000 if name == favoured else 1) for name, text in expressions.items()
    ]
    totals = by_zone({"all": 20, "large": 10, "renting": 14})
    sample = pd.DataFrame({"size": [1, 2], "tenure": ["own", "rent"]})
    fit = expand_households(sample, totals, controls=controls).fit.set_index("control")
    assert fit["residual"][["all", favoured]].tolist() == [0, 0]


def test_rounded_totals_are_reconciled_and_both_reported():
    with pytest.warns(UserWarning, match="zone 'A'.* 100 by 'size=1', 'size=2\\+' and 101"):
        made = expand_households(
            SAMPLE, by_zone({"size=1": 60, "size=2+": 40, "tenure=own": 71, "tenure=rent": 30})
        )
    assert len(made.households) == 100
    assert made.fit[["given", "target"]][2:].sum().tolist() == pytest.approx([101, 100])


@pytest.mark.parametrize(
    "amounts", [{"size=1": 4}, {"size=1": 0.2}, {"size=1": "20%"}, {"size=1": 4, "size=Other": 16}]
)
def test_what_a_margin_leaves_goes_to_the_rest(amounts):
    assert weights_of(SAMPLE, {"households": 20} | amounts) == pytest.approx([2, 2, 8, 8])


def test_a_condition_can_have_a_share():
    assert weights_of(SAMPLE, {"households": "2,000", "size > 1": "25%"}) == pytest.approx(
        [750, 750, 250, 250]
    )


def test_nulls_keep_their_share():
    sample = pd.DataFrame({"tenure": ["own", "own", "rent", None]})
    totals = {"households": 40, "tenure=own": 0.2, "tenure=rent": 0.8}
    assert weights_of(sample, totals) == pytest.approx([3, 3, 24, 10])


def test_one_label_of_persons_leaves_the_others_free(town):
    made = expand_households(town.households, by_zone({"households": 100, "age=65+": 50}), **town.options)
    assert (made.persons["age"] >= 65).sum() == 50 and (made.persons["age"] < 65).sum() > 150


def test_a_mean_and_names_with_dots_and_spaces():
    sample = pd.DataFrame({"hh.income (net)": [10, 30, None], "hh size": [1, 2, 2]})
    assert weights_of(sample, {"households": 15, "mean(hh.income (net))": 25}) == pytest.approx([2.5, 7.5, 5])
    assert weights_of(sample, {"households": 12, "hh.income (net)=<20": 2})[0] == pytest.approx(2)
    assert weights_of(sample, {"households": 12, "hh size >= 2": 2}) == pytest.approx([10, 1, 1])


def test_beta_2_is_linear_calibration(town):
    sample = town.households.assign(w=1 + town.households["id"] % 3)
    x, design = np.c_[np.ones(400), sample["size"] == 1, sample["cars"] == 0], sample["w"].to_numpy()
    design = design * 4000 / design.sum()
    linear = design * (1 + x @ np.linalg.solve(x.T * design @ x, [4000, 1200, 1400] - design @ x))
    weights = weight_households(
        sample, by_zone({"households": 4000, "size=1": 1200, "cars=0": 1400}), weight="w", beta=2
    )
    assert weights.weights.sort_values("sample_row")["weight"].to_numpy() == pytest.approx(linear)


def test_bounds_hold_whether_or_not_the_controls_can_be_met(town):
    totals = by_zone({"households": 400, "size=1": 130, "cars=0": 110})
    assert weight_households(town.households, totals).weights["weight"].max() > 1.6
    made = weight_households(town.households, totals, bounds=(0.3, 1.6))
    assert made.zones["converged"].all() and made.weights["weight"].between(0.3 - 1e-9, 1.6 + 1e-9).all()
    with pytest.warns(UserWarning, match="within the bounds.*'size=1'"):
        made = weight_households(town.households, totals, bounds=(0.9, 1.1))
    assert made.weights["weight"].between(0.9 - 1e-9, 1.1 + 1e-9).all()


def test_a_crosswalk_says_where_zones_lie(town):
    zones, tracts = town.totals.values()
    totals, crosswalk = {"zone": zones.drop(columns="tract"), "tract": tracts}, zones[["tract", "zone"]]
    made = expand_households(
        town.households, totals, crosswalk=pd.concat([crosswalk[::-1]] * 2), **town.options
    )
    assert made.households.equals(expand_households(town.households, town.totals, **town.options).households)
    for bad, message in [
        (crosswalk[1:], "lacks zone 0"),
        (pd.concat([crosswalk, crosswalk * 2]), "in several places"),
    ]:
        with pytest.raises(InputError, match=message):
            expand_households(town.households, totals, crosswalk=bad, **town.options)


def test_a_control_of_an_unknown_geography_is_not_bound_to_another():
    controls = [Control("n", "households", geography="zone"), Control("one", "size == 1", geography="tract")]
    with pytest.raises(InputError, match="'one' is by 'tract'"):
        expand_households(SAMPLE, by_zone({"n": 5, "one": 2}), controls=controls)


@pytest.mark.parametrize("has_tracts", [False, True])
def test_a_region_in_batches_is_as_if_solved_at_once(town, monkeypatch, has_tracts):
    zones = town.totals["zone"].assign(region=1)
    n_households, n_single = zones.filter(like="size").to_numpy().sum(), zones["size=1"].sum()
    # The zones' own controls imply the second, which leaves the batches no freedom in it.
    region = pd.DataFrame(
        {"region": [1], "income > 30": n_households * 2 // 5, "size > 1": n_households - n_single}
    )
    totals = town.totals | {"zone": zones} if has_tracts else {"zone": zones.drop(columns="tract")}
    totals["region"] = region
    whole = weight_households(town.households, totals, **town.options).weights["weight"]
    monkeypatch.setattr(batching, "MAX_BLOCK_ENTRIES", 2000)
    monkeypatch.setattr(batching, "BATCH_ENTRIES", 2000)
    batched = weight_households(town.households, totals, **town.options)
    assert batched.zones["converged"].all()
    assert 0 < (batched.weights["weight"] - whole).abs().sum() < 0.02 * whole.sum()
    made = expand_households(town.households, totals, **town.options)
    assert made.zones["converged"].all() and (made.fit["residual"].abs() < 1e-9).all()


def test_rounding_keeps_to_the_compromise_of_controls_in_conflict():
    sample = pd.DataFrame({"id": range(3), "size": [1, 2, 3]})
    persons = pd.DataFrame({"id": sample["id"].repeat(sample["size"])})
    totals = by_zone({"size=1": 30, "size=2": 40, "size=3": 30, "persons": 260})
    with pytest.warns(UserWarning, match="No weights"):
        fit = expand_households(sample, totals, persons=persons, household_id="id").fit
    assert (fit["result"] - fit["fitted"]).abs().max() < 1.5


def test_a_label_left_out_is_zero_where_the_others_reach_the_total():
    with pytest.warns(UserWarning, match="1 of 4 sample households are not used.*'size'"):
        made = expand_households(SAMPLE, by_zone({"size=1": 5, "size=3": 5}))
    assert set(made.households["size"]) == {1, 3}


def test_shares_take_the_zones_total():
    made = expand_households(SAMPLE, by_zone({"tenure=own": 0.75, "tenure=rent": 0.25, "households": 40}))
    assert made.households["tenure"].value_counts().to_dict() == {"own": 30, "rent": 10}


def test_a_zone_draws_on_its_own_sample_area():
    sample = SAMPLE.assign(area=[1, 1, 2, 2], zone="home")
    totals = by_zone({"households": 6, "area": ["2", "1"]}, ["A", "B"])
    made = expand_households(sample, totals, sample_area="area").households
    assert made["area"].tolist() == [2] * 6 + [1] * 6
    assert list(made.columns) == ["synthetic_id", "zone", "size", "tenure", "area", "sample_zone"]


def test_persons_without_a_household_are_left_out_with_a_warning():
    persons = pd.DataFrame({"id": ["0", "1", "9"]})
    with pytest.warns(UserWarning, match="1 persons.*'9'"):
        made = expand_households(
            pd.DataFrame({"id": [0, 1]}), by_zone({"persons": 2}), persons=persons, household_id="id"
        )
    assert made.persons["id"].tolist() == ["0", "1"]


@pytest.mark.filterwarnings("ignore:No weights")
@given(st.integers(0, 1000), st.sampled_from([0.5, 1, 2, 3.5]))
def test_every_zone_has_its_exact_total_whatever_its_controls(seed, beta):
    rng = np.random.default_rng(seed)
    sample = pd.DataFrame({name: rng.permutation(8) % 3 for name in "abc"})
    sizes = rng.choice([0, 1, 2, 30], size=5)
    columns = {
        f"{name}={label}": counts
        for name in "abc"
        for label, counts in enumerate(rng.multinomial(sizes, [1 / 3] * 3).T)
    }
    made = expand_households(sample, by_zone(columns, range(5)), beta=beta)
    assert np.bincount(made.households["zone"], minlength=5).tolist() == sizes.tolist()
    for row in made.fit.itertuples():
        assert row.result == len(
            made.households.query(f"zone == {row.zone} and {row.control.replace('=', '==')}")
        )


@pytest.mark.parametrize(
    ("totals", "options", "message"),
    [
        (
            by_zone({"households": [9, 10], "size=1": 6, "size=2+": [3, 6]}, ["A", "B"]),
            {},
            "zone 'B'.*10 by 'households' and 12 by 'size=1', 'size=2",
        ),
        (
            by_zone({"n": 10, "a": 6, "b": 6}),
            {"controls": {"n": "households", "a": "size == 1", "b": "size > 1"}},
            "10 by 'n' and 12 by 'a', 'b'",
        ),
        (by_zone({"households": 10, "size > 1": 12}), {}, "10 by 'households' and 12"),
        (by_zone({"size=1": 5, "size=7": 1}), {}, "'size=7' is 1 in zone 'A'"),
        (by_zone({"size=1": [5, "many"], "size=2": 3}, ["A", "B"]), {}, "'size=1' of zone 'B' is 'many'"),
        (by_zone({"households": [5, "x"]}, ["A", "B"]), {}, "zone 'B' is blank or suppressed"),
        (by_zone({"size=1": -5}), {}, "is -5"),
        (by_zone({"size=1": 0.5, "size=2": 0.5}), {}, "are shares"),
        (by_zone({"tenure=own": 5, "tenure=rnt": 5}), {}, "'rnt'.*'rent'"),
        (by_zone({"households": 5}), {"bounds": (2, 3)}, "bounds is"),
        (by_zone({"households": 50, "size=1": "70%", "size=2": "70%"}), {}, "50 by 'households' and 70"),
        (by_zone({"mean(size)": 2}), {}, "counts the households"),
        (by_zone({"rooms=1": 5}), {}, "no column 'rooms'"),
        (by_zone({"tenure=1": 5}), {}, "labelled '1'.*holds 'own', 'rent'"),
        (by_zone({"HHSIZE1": 5}), {}, "'HHSIZE1' that does not say"),
        (by_zone({"persons": 5}), {}, "no table of persons"),
        (by_zone({"households": 5}, ["A", "A"]), {}, "'A' has several rows"),
        (by_zone({"size": [1, 2, 3], "n": 5}, ["A", "A", "a"]), {}, "one zone as 'A', 'a'"),
        (by_zone({"households": 5}, ["A", None]), {}, "Row 2"),
        (by_zone({"households": 5}, ["A", "Total"]), {}, "sum of the others"),
        (by_zone({"households": 10**10}), {}, "limit"),
        (by_zone({"households": 5}), {"controls": {"n": "households"}}, "Control 'n'.*no such column"),
        (by_zone({"households": 5}), {"weight": "tenure"}, "'tenure'.* is 'own'"),
        (by_zone({"households": 5}), {"household_id": "size"}, "repeated at 1"),
        (by_zone({"households": 5}), {"persons": SAMPLE}, "household id"),
        (by_zone({"households": 5}), {"sample_area": "tenure"}, "No table of totals has"),
        (
            by_zone({"households": 5, "tenure": "free"}),
            {"sample_area": "tenure"},
            "zone 'A' draws on tenure 'free'",
        ),
        (by_zone({"households": 5}), {"client": "cluster"}, "dask"),
        (by_zone({"households": 5})["zone"], {}, "zone column: DataFrame"),
        ({"taz": by_zone({"households": 5})["zone"]}, {}, "no column 'taz'"),
    ],
)
def test_bad_input_is_named_before_fitting(totals, options, message):
    with pytest.raises(InputError, match=message):
        expand_households(SAMPLE, totals, **options)


def test_larger_areas_must_agree_with_their_zones(town):
    zones, tracts = town.totals.values()
    for totals, message in [
        ({"zone": zones, "tract": tracts * 2}, "In tract 0.*its zones"),
        ({"zone": zones, "tract": tracts[1:]}, "zone 0 lies in tract 0"),
        ({"zone": zones.drop(columns="tract"), "tract": tracts}, "which 'tract' each zone"),
        ({"zone": [zones, zones[1:]], "tract": tracts}, "zone 0 is in some tables"),
    ]:
        with pytest.raises(InputError, match=message):
            expand_households(town.households, totals, **town.options)


@pytest.mark.parametrize("in_batches", [False, True])
def test_rounded_and_suppressed_zones_agree_with_their_tracts(town, monkeypatch, in_batches):
    if in_batches:
        monkeypatch.setattr(batching, "MAX_BLOCK_ENTRIES", 50)
        monkeypatch.setattr(batching, "BATCH_ENTRIES", 50)
    rng = np.random.default_rng(0)
    counts = town.totals["zone"].set_index(["zone", "tract"]).filter(like="size")
    counts["households"] = counts.sum(axis=1)

    def published(table):
        rounded = (table + rng.integers(5, size=table.shape)) // 5 * 5
        return rounded.astype(object).mask((table > 0) & (table < 10), "<10").reset_index()

    zones = published(counts)
    zones.iloc[5, 2:] = "x"
    tracts = published(counts.groupby("tract").sum()[["households", "size=1"]])
    tracts.loc[3, "size=1"] = "10 to 999"
    made = expand_households(town.households, {"zone": zones, "tract": tracts})
    assert made.zones["converged"].all()
    assert made.fit.query("result < low - 1.001 or result > high + 1.001").to_numpy().tolist() == []
    assert not ((made.fit["fitted"] - made.fit["given"]).abs() > 4.001).any()
    assert (made.households["zone"] == 5).sum() == pytest.approx(counts["households"].iloc[5], abs=16)


def test_a_mean_or_a_share_by_group_needs_the_groups_count(town):
    ratios = {
        "mean(income) by size=1": 25,
        "share(cars=0) by size=2+": "20%",
        "sum(income) by size > 1": 2000,
    }
    sizes = {"size=1": 40, "size=2": 30, "size=3+": 30}
    weights = np.array(weights_of(town.households, sizes | ratios))
    made = weight_households(town.households, by_zone(sizes | ratios)).weights
    homes = town.households.iloc[made["sample_row"]]
    is_alone = (homes["size"] == 1).to_numpy()
    assert np.average(homes["income"][is_alone], weights=weights[is_alone]) == pytest.approx(25)
    assert weights[~is_alone] @ np.c_[homes["cars"] == 0, homes["income"]][~is_alone] == pytest.approx(
        [12, 2000]
    )
    with pytest.raises(InputError, match="within 'size=1', but no control"):
        weights_of(town.households, {"households": 100} | ratios)


def test_suppressed_persons_are_left_free(town):
    totals = by_zone({"households": 100, "age=0-17": [30, "x"], "age=18+": [200, ".."]}, ["A", "B"])
    made = expand_households(town.households, totals, **town.options)
    assert made.zones["converged"].all()
    assert made.persons["zone"].value_counts().to_dict() == {"A": 230, "B": pytest.approx(250, abs=15)}
