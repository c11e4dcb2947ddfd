import numpy as np
import pandas as pd
import pytest

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.common.periods import period_starts
from sdv_nogan2.evaluation.inputs.encoding import Encoder
from sdv_nogan2.model.fitting import fit_table
from sdv_nogan2.model.sampling.filling import fill
from sdv_nogan2.model.sampling.stream import Stream

N_ROWS = 120
MONTHS = pd.period_range("1995-01", periods=N_ROWS, freq="M")
QUARTERS = pd.period_range("1980Q1", periods=N_ROWS, freq="Q")
MONDAYS = pd.date_range("2004-01-05", periods=N_ROWS, freq="7D")
YEARS = range(1900, 1900 + N_ROWS)
SEASONS = ["Spring", "Summer", "Fall"]
GERMAN = ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"]

DATES = [list(MONTHS.strftime(one)) for one in ("%b %Y", "%B %Y", "%Y %b", "%m/%Y", "%Y-%m", "%YM%m")]
OTHERS = [
    *(list(MONTHS.strftime(one)) for one in ("%b-%y", "%b '%y")),
    *(
        list(QUARTERS.strftime(one))
        for one in ("%YQ%q", "Q%q %Y", "%Y-Q%q", "%qQ%y", "FY%y Q%q", "Quarter %q, %Y")
    ),
    *(list(MONDAYS.strftime(one)) for one in ("%G-W%V", "Week %V %G", "%G-%V")),
    [label.upper() for label in MONTHS.strftime("%b%Y")],
    [f"{month.month}/{month.year}" for month in MONTHS],
    [f"{month.year}m{month.month}" for month in MONTHS],
    [f"{GERMAN[month.month - 1]} {month.year}" for month in MONTHS],
    [f"H{half} {year}" for year in YEARS[:60] for half in (1, 2)],
    [f"{season} {year}" for year in YEARS[:40] for season in SEASONS],
    [f"{year}/{(year + 1) % 100:02} Q{part}" for year in YEARS[-30:] for part in (1, 2, 3, 4)],
    [f"{year}/{(year + 1) % 100:02}" for year in YEARS],
    [f"{year}-{year + 1}" for year in YEARS],
    [f"FY{year}" for year in YEARS],
]


def sales(labels):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"period": labels, "sales": (np.arange(N_ROWS) * 3.5 + rng.normal(0, 9, N_ROWS)).round(1)}
    )
    return frame.sample(frac=1, random_state=0)


@pytest.mark.parametrize("labels", DATES + OTHERS, ids=lambda labels: labels[0])
def test_periods_keep_their_labels_and_their_trend(labels):
    real = sales(labels)
    assert detect_table(real)["columns"]["period"]["sdtype"] == (
        "datetime" if labels in DATES else "categorical"
    )
    made = fit_table(real).model.sample(500)
    assert made["period"].isin(labels).all()
    assert made["period"].map(labels.index).corr(made["sales"]) > 0.9


@pytest.mark.parametrize(
    "labels",
    [
        ["2005-001", "2005-317"],
        ["2005-17", "2006-31"],
        ["P01", "P02"],
        ["S2001", "S2002"],
        ["Q7 2005", "Q1 2005"],
        ["10-14", "15-19"],
        ["2005.1", "2005.2"],
        ["May Smith 85", "June Lee 91"],
        ["5 Jan 2005", "6 Jan 2005"],
        ["2005Q1", "2005Q2", "call Ann"],
    ],
    ids=lambda labels: labels[-1],
)
def test_codes_and_days_are_no_periods(labels):
    assert period_starts(labels) is None


def test_starts_are_in_years_and_blanks_have_none():
    starts = period_starts(["Q3 99", "unknown", "Q2 00"])
    np.testing.assert_array_equal(starts, [1999.5, np.nan, 2000.25])


def test_seasons_that_could_all_be_months_are_not():
    seasons = pd.DataFrame({"season": [f"{year}-{year - 1999:02}" for year in range(2000, 2012)]})
    assert detect_table(seasons)["columns"]["season"] == {"sdtype": "categorical"}


@pytest.mark.parametrize("labels", [DATES[0], OTHERS[2]], ids=lambda labels: labels[0])
def test_a_period_can_be_given_or_filled_in(labels):
    model = fit_table(sales(labels)).model
    gaps = pd.DataFrame({"period": [labels[100], None] * 20, "sales": [None, 70.0] * 20})
    filled = fill(Stream(model, 0), gaps)
    assert filled["sales"][::2].mean() == pytest.approx(350, abs=30)
    assert filled["period"][1::2].map(labels.index).mean() == pytest.approx(20, abs=10)


def test_periods_are_scored_as_times():
    real = pd.DataFrame({"period": OTHERS[2]})
    encoder = Encoder([real], {"columns": {"period": {"sdtype": "categorical"}}})
    assert encoder.encode(real[:3], "real").ravel().tolist() == [1980, 1980.25, 1980.5]
