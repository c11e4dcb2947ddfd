from functools import partial

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import compare
from sdv_nogan2.evaluation import Evaluator
from sdv_nogan2.evaluation.comparison.entrants import REAL, REFERENCES
from sdv_nogan2.evaluation.comparison.report.profiles import time_profiles
from sdv_nogan2.evaluation.comparison.report.rules_and_effects import rule_cells
from sdv_nogan2.evaluation.comparison.report.shares import PlottedTables
from sdv_nogan2.evaluation.comparison.verdict.judge import SplitFacts
from sdv_nogan2.evaluation.comparison.verdict.table import TableJudge
from tests.evaluation.comparison.stand_ins import FLAWS, Shop, by_dtype, orders
from tests.evaluation.comparison.test_report import without_plotly


@pytest.fixture(scope="module")
def result():
    data = orders(1400)
    return compare(data, by_dtype(data), {flaw: partial(Shop, flaw=flaw) for flaw in FLAWS}, verbose=False)


def test_the_verdict_names_what_is_broken(result):
    findings = result.verdict.findings
    assert result.verdict.choice == "none"
    assert "Keeps every rule" in findings["none"] and "None has clearly changed" in findings["none"]
    assert findings["clock"].startswith("Easy to tell")
    assert "Given away by: the time of day of placed" in findings["clock"]
    assert (
        "Given away by: total / price / units" in findings["total"] and "Given away" not in findings["none"]
    )
    assert "more often: total = " in findings["total"]
    assert "Clearly changed: member = yes (faded)" in findings["effect"]


@pytest.mark.parametrize("flaw", ["total", "effect"])
def test_a_fault_decides_between_equally_realistic_tables(result, flaw):
    scores = pd.DataFrame(result).assign(detection=0.5, inspection=0.5, faults="")
    scores.loc[flaw, "pairs"] = 0.5
    facts = SplitFacts(700, "rows", [])
    assert TableJudge(scores.loc[[flaw, "none", *REFERENCES]], facts).verdict().choice == "none"
    assert "But it" in TableJudge(scores.loc[[flaw, *REFERENCES]], facts).verdict().headline


def test_tables_of_rules_and_coefficients(result, tmp_path):
    assert set(result.rules.query("broken and rule.str.startswith('total')")["synthesizer"]) == {"total"}
    member = result.coefficients.query("term == 'member = yes'").set_index("synthesizer")
    assert member.loc["effect", "low"] < 0 < member.loc["effect", "high"] < member.loc[REAL, "low"]
    result.save_report(tmp_path / "report.html")
    page = without_plotly(tmp_path / "report.html")
    for text in ["Rules of the real data", "Effects on rating", "placed by hour", "placed by weekday"]:
        assert text in page


def test_a_share_never_counts_a_few_units():
    rules = pd.DataFrame({"synthesizer": list("abcd"), "synthetic": [0.99, 0.96, 0.02, 0.5]})
    cells = rule_cells(rules.assign(rule="x < y", holdout=1.0, broken=False), list("abcd"), 100)
    assert [cell.text for cell in cells["x < y"]] == ["100%", "over 95%", "over 95%", "under 5%", "50%"]


def test_profiles_are_in_local_time_and_hide_a_few_units():
    train, holdout = (orders(seed=seed, zone="America/New_York") for seed in (1, 2))
    holdout.loc[:3, "placed"] = pd.Timestamp("2022-01-02 04:00", tz="America/New_York")
    evaluator = Evaluator(train, holdout)
    made = {"utc": evaluator.encode(train.assign(placed=train["placed"].dt.tz_convert("UTC")))}
    views = dict(time_profiles(evaluator.real.encoder.columns, PlottedTables(evaluator.real.holdout, made)))
    for title, open_in in [("placed by hour", range(9, 17)), ("placed by weekday", range(5))]:
        for shares in (views[title].real, views[title].synthetic["utc"]):
            assert np.flatnonzero(shares).tolist() == list(open_in)
