"""Fresh samples of one population have no fault, and each kind of harm is named."""

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.checks.faults import Reference
from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.correlations import Paired, correlate_all
from sdv_nogan2.checks.faults.effects import Regressions, standardise
from sdv_nogan2.checks.faults.features import Feature
from sdv_nogan2.columns.description import Description, read_descriptions
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.engine.units import Units


def staff(n_rows, seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(20, 65, n_rows)
    region = rng.choice(["north", "south", "east", "west"], n_rows, p=[0.5, 0.3, 0.19, 0.01])
    is_insured = rng.random(n_rows) < np.where(region == "north", 0.8, 0.3)
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n_rows), "D")
    return pd.DataFrame(
        {
            "id": rng.permutation(10 * n_rows)[:n_rows],
            "age": age,
            "wage": np.exp(age / 30 + (region == "south") + rng.normal(0, 0.5, n_rows)).round(2),
            "region": region,
            "plan": np.where(is_insured, "insured", "none"),
            "premium": np.where(is_insured, rng.gamma(5, 20, n_rows).round(), 0),
            "claim": np.where(rng.random(n_rows) < 0.02, rng.uniform(4e4, 9e4, n_rows).round(), 0),
            "score": np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
            "start": start,
            "end": start + pd.to_timedelta(rng.integers(0, 200, n_rows), "D"),
        }
    )


def visits(n_units, seed, n_visits=12):
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n_units), n_visits)
    frame = pd.DataFrame(
        {
            "height": rng.normal(170, 10, n_units)[patient],
            "weight": rng.normal(75, 12, n_units)[patient] + rng.normal(0, 2, len(patient)),
            "clinic": rng.choice(list("abcde"), n_units)[patient],
        }
    )
    return frame, Units.labelled(patient)


def reference_of(real, *arguments, **options):
    return Reference(real, read_descriptions(detect_table(real)["columns"]), *arguments, **options)


def found(faults):
    return {(fault.kind, *sorted(fault.columns)) for fault in faults}


def shuffled(values):
    return np.random.default_rng(0).permutation(values)


@pytest.mark.parametrize(("n_real", "n_made"), [(60, 60), (300, 5000), (2000, 20), (2000, 2000), (2000, 1)])
def test_fresh_samples_have_no_fault(n_real, n_made):
    faults = [reference_of(staff(n_real, seed)).faults(staff(n_made, seed + 100)) for seed in range(12)]
    assert faults.count([]) >= 11


def test_errors_count_units():
    n_by_unit = 0
    n_by_row = 0
    for seed in range(10):
        real, units = visits(40, seed)
        made, made_units = visits(40, seed + 100)
        n_by_unit += bool(reference_of(real, units).faults(made, made_units))
        n_by_unit += bool(reference_of(real, units).faults(made))
        n_by_row += bool(reference_of(real).faults(made))
    assert n_by_unit == 0
    assert n_by_row >= 8


def weakened(real, share):
    """With the very same histograms, and `share` of the wages given to other rows."""
    made = real.copy()
    chosen = made.index[: round(share * len(made))]
    made.loc[chosen, "wage"] = shuffled(made.wage[chosen])
    return made


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_that_follows_the_real_rows_is_allowed_only_its_own_error(seed):
    real = staff(300, seed)
    reference = reference_of(real)

    def allowance(made):
        return Contrast(reference.rows, reference.read(made), is_strict=False, least_size=1).allowance

    assert allowance(staff(300, seed + 100)) == 1
    assert allowance(weakened(real, 1).assign(age=30)) == pytest.approx(0.5**0.5)
    assert ("relation", "age", "wage") in found(reference.faults(weakened(real, 0.5)))


HARMS = {
    ("column", "score"): lambda rows: rows.assign(score=rows.score.fillna(0.1)),
    ("column", "region"): lambda rows: rows.assign(region=rows.region.str.upper()),
    ("column", "plan"): lambda rows: rows.assign(plan="none"),
    ("column", "start"): lambda rows: rows.assign(start=rows.start - pd.Timedelta(days=200)),
    ("total", "claim"): lambda rows: rows.assign(claim=0.0),
    ("total", "wage"): lambda rows: rows.assign(wage=rows.wage.mask(rows.index == 0, np.inf)),
    ("relation", "age", "wage"): lambda rows: rows.assign(age=shuffled(rows.age)),
    ("relation", "region", "wage"): lambda rows: rows.assign(region=shuffled(rows.region)),
    ("relation", "plan", "region"): lambda rows: rows.assign(region=shuffled(rows.region)),
    ("impossible", "end", "start"): lambda rows: rows.assign(end=rows.end - pd.Timedelta(days=10)),
    ("impossible", "plan", "premium"): lambda rows: rows.assign(premium=rows.premium.mask(rows.age < 23, 90)),
    ("impossible", "claim"): lambda rows: rows.assign(claim=rows.claim.mask(rows.index == 0, -1)),
}


@pytest.mark.parametrize("expected", HARMS, ids="-".join)
def test_each_harm_is_named(expected):
    faults = reference_of(staff(2000, 0)).faults(HARMS[expected](staff(2000, 1)))
    assert expected in found(faults)
    assert all(fault.size > 1 and repr(fault.columns[0]) in fault.sentence for fault in faults)


def test_a_larger_harm_has_a_larger_size():
    reference = reference_of(staff(2000, 0))
    made = staff(2000, 1)
    sizes = [reference.faults(made.assign(wage=made.wage * factor))[0].size for factor in (1.3, 1.6, 2)]
    assert sizes == sorted(sizes)


def test_lost_persistence():
    real, units = visits(100, 0)
    made, made_units = visits(100, 1)
    made["weight"] = shuffled(made.weight)
    assert found(reference_of(real, units).faults(made, made_units)) == {("persistence", "weight")}


def test_weights_move_the_reference():
    real = staff(4000, 0)
    weights = np.where(real.age < 35, 5.0, 1.0)
    reference = reference_of(real, weights=weights)
    assert reference.faults(real.sample(4000, replace=True, weights=weights, random_state=0)) == []
    assert ("column", "age") in found(reference.faults(real))
    assert reference.faults(real, weights=weights) == []


def test_a_rare_label_is_never_shown():
    real, units = visits(200, 0)
    real.loc[units.of_rows < 4, "clinic"] = "secret"
    faults = reference_of(real, units).faults(real.assign(clinic="secret"), units)
    assert found(faults) == {("column", "clinic")}
    assert "secret" not in str(faults)


def test_a_trip_through_a_file_is_no_fault():
    real = staff(2000, 0).assign(level=lambda rows: np.log(rows.age // 10), flag=lambda rows: rows.age > 40)
    made = real.astype({"level": "float32", "flag": str, "age": str, "region": "category"}).drop(
        columns="end"
    )
    assert reference_of(real).faults(made) == []
    assert ("column", "level") in found(reference_of(real).faults(made, is_strict=True))


def test_long_and_wide_tables_are_thinned_and_still_judged():
    rng = np.random.default_rng(0)
    real = pd.DataFrame(rng.normal(size=(1500, 450))).add_prefix("x")
    real["x449"] += real.x448
    reference = Reference(real, dict.fromkeys(real, Description()), most_rows=500)
    assert len(reference.rows) < 600
    assert found(reference.faults(real.assign(x449=shuffled(real.x449)))) == {("relation", "x448", "x449")}


@pytest.mark.parametrize("n_rows", [0, 1, 3, 50])
def test_tables_with_next_to_nothing(n_rows):
    real = pd.DataFrame({"empty": np.nan, "same": 1.0, "word": "a", "count": np.arange(n_rows)})
    assert Reference(real, dict.fromkeys(real, Description())).faults(real) == []
    assert Reference(real, {}).faults(real) == []


def test_correlations_are_those_of_pandas():
    frame = staff(500, 0)[["age", "wage", "score", "premium"]]
    for part in (frame, frame.dropna()):
        assert correlate_all(part.to_numpy().T, np.ones(len(part))) == pytest.approx(part.corr().to_numpy())


def test_the_error_of_a_correlation_is_its_spread():
    def correlation(seed):
        frame, units = visits(60, seed)
        return Paired(
            frame.height.values, frame.weight.values, np.ones(len(frame)), units.of_rows
        ).correlation()

    correlations, influences = zip(*map(correlation, range(200)), strict=True)
    by_unit = np.reshape(influences, (200, 60, -1)).sum(axis=2)
    assert np.mean(np.linalg.norm(by_unit, axis=1)) == pytest.approx(np.std(correlations), rel=0.15)


def test_partial_correlations_are_those_of_least_squares_residuals():
    rows = reference_of(staff(500, 0)).rows
    variables = [Feature(name, "rank") for name in ("age", "wage", "start", "end")]
    values = np.array([variable.values(rows) for variable in variables])
    rest = np.column_stack([*values[2:], np.ones(500)])
    residuals = values[:2].T - rest @ np.linalg.lstsq(rest, values[:2].T, rcond=None)[0]
    expected = pytest.approx(np.corrcoef(residuals.T)[0, 1], abs=1e-4)

    regressions = Regressions(rows, standardise(rows, variables))
    assert regressions.partial_correlations()[0, 1] == expected
    assert regressions.residuals([0, 1]).correlation()[0] == expected
