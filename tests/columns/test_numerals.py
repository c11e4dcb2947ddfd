import pickle

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import compare
from sdv_nogan2.cli import main
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.people.profile import read_quantity
from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.table import TableModel

N_ROWS = 1000


def lab(spell="{:.3f}".format, scale=1):
    """A level that follows the dose. It is below the limit at low doses, and missing at random."""
    rng = np.random.default_rng(0)
    dose = rng.normal(10, 2, N_ROWS).round(2)
    level = (dose + rng.normal(0, 0.5, N_ROWS)) * scale
    labels = np.array([spell(one) for one in level], object)
    labels[level < 7 * scale] = f"<{7 * scale}"
    labels[:60] = "."
    labels[60:80] = "n/a"
    labels[80:90] = None
    return pd.DataFrame({"dose": dose, "level": labels}).sample(frac=1, random_state=0, ignore_index=True)


def numbers(column):
    return pd.to_numeric(column.astype(str).str.replace(",", "."), errors="coerce")


@pytest.fixture(scope="module")
def model():
    return fit_table(lab()).model


@pytest.mark.parametrize(
    ("real", "pattern"),
    [
        (lab(), r"\d+\.\d{3}"),
        (lab().astype({"level": "string"}), r"\d+\.\d{3}"),
        (lab().astype({"level": "category"}), r"\d+\.\d{3}"),
        (lab(lambda one: f"{one:.2f}".replace(".", ",")), r"\d+,\d\d"),
        (lab("{:.1f}".format), r"\d+\.\d"),
        (lab("{:.0f}".format, 1000), r"\d+"),
        (lab(lambda one: round(float(one), 3)), r"\d+\.\d{1,3}"),
    ],
    ids=["text", "strings", "categories", "commas", "few values", "whole", "true numbers"],
)
def test_numbers_keep_their_relations_and_markers_their_shares(real, pattern):
    assert detect_table(real)["columns"]["level"] == {"sdtype": "categorical"}
    made = fit_table(real).model.sample(N_ROWS)
    level = made["level"]
    is_number = numbers(level).notna()
    assert level.dtype.name == real["level"].dtype.name
    assert set(map(type, level.dropna())) == set(map(type, real["level"].dropna()))
    assert level[is_number].astype(str).str.fullmatch(pattern).all()
    assert numbers(level).corr(made["dose"]) > 0.9
    assert [(level == ".").sum(), (level == "n/a").sum(), level.isna().sum()] == pytest.approx(
        [60, 20, 10], abs=3
    )
    is_low = level.astype(str).str.startswith("<")
    assert is_low.sum() == pytest.approx(real["level"].astype(str).str.startswith("<").sum(), abs=8)
    assert made["dose"][is_low].mean() < 7.5


def test_a_lone_extreme_and_a_lone_note_are_withheld():
    real = lab()
    real.loc[:1, "level"] = ["987.654", "ask Ann Lee"]
    model = fit_table(real).model
    assert numbers(model.sample(5000)["level"]).max() < 30
    assert b"Ann Lee" not in pickle.dumps(model.to_payload())


@pytest.mark.parametrize(
    ("asked", "shown", "dose"),
    [("12.000", "12.000", 12), (12, "12.000", 12), ("<7", "<7", 6.3), (".", ".", 10)],
)
def test_a_number_or_a_marker_can_be_given(model, asked, shown, dose):
    made = model.complete(pd.DataFrame({"level": [asked] * 200}))
    assert set(made["level"]) == {shown}
    assert made["dose"].mean() == pytest.approx(dose, abs=0.7)


def test_a_range_can_be_given(model):
    made = model.complete(pd.DataFrame({"level": [pd.Interval(11, 12)] * 50}))
    assert numbers(made["level"]).between(11, 12).all()


def test_nulls_are_filled_with_numbers_and_markers_stay(model):
    gaps = pd.DataFrame({"dose": 12.0, "level": [None] * 50 + ["."]})
    level = model.complete(gaps, nulls=Nulls.ARE_OPEN)["level"]
    assert level[50] == "."
    assert level[:50].astype(float).mean() == pytest.approx(12, abs=0.4)


def test_a_saved_model_gives_the_same_rows(model, tmp_path):
    model.save(tmp_path / "model")
    pd.testing.assert_frame_equal(TableModel.load(tmp_path / "model").sample(200), model.sample(200))


@pytest.mark.parametrize(
    ("name", "pattern"), [("x", "{:06}"), ("x", "7{:08}"), ("x", "9" * 16 + "{}"), ("order_id", "{}")]
)
def test_digits_that_are_codes_stay_ids(name, pattern):
    frame = pd.DataFrame({name: [".", *(pattern.format(number**2) for number in range(200))]})
    assert detect_table(frame)["columns"][name] == {"sdtype": "id"}


@pytest.mark.parametrize("stray", ["c168", "1,2"])
def test_a_stray_label_does_not_make_amounts_of_codes(stray):
    assert read_quantity(pd.Index([stray, *(str(number**2) for number in range(50))])) is None


def test_people_numbered_in_text_are_still_made_up():
    rng = np.random.default_rng(0)
    ids = np.array([*map(str, rng.choice(9000, 200, replace=False)), "NA"])
    who = rng.integers(0, 201, 2000)
    real = pd.DataFrame({"patient": ids[who], "height": rng.normal(170, 9, 201).round(1)[who]})
    assert fit_table(real).model.protection["patient"].is_whole


def test_the_command_takes_bounds_among_numbers(tmp_path):
    lab().to_csv(tmp_path / "in.csv", index=False)
    done = CliRunner().invoke(main, ["synthesize", str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")])
    assert done.exit_code == 0, done.output
    made = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert set(made["level"][numbers(made["level"]).isna()]) == {"<7", ".", "n/a", ""}
    assert numbers(made["level"]).corr(made["dose"]) > 0.9


def test_a_comparison_scores_numbers_among_markers_and_periods():
    real = lab().assign(week=pd.date_range("2004-01-05", periods=N_ROWS, freq="7D").strftime("%G-W%V"))
    scores = compare(real, synthesizers=["NoGAN2"]).loc["NoGAN2"]
    assert scores["detection"] < 0.65
    assert scores["sdv_quality"] > 0.5
