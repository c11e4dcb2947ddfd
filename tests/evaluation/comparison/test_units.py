"""`compare` on a table in which people have several rows."""

import re
from functools import partial

import numpy as np
import pytest

from sdv_nogan2 import InputError, compare
from sdv_nogan2.evaluation.comparison.entrants import Entrant
from tests.evaluation.comparison.stand_ins import PERSON, Copier, Strangers, by_dtype, visits

KEEPS = {"fresh": [], "names": ["name"], "people": PERSON, "salaries": ["salary"]}


@pytest.fixture(scope="module")
def data():
    data = visits()
    sizes = data["patient_id"].value_counts()
    # One in each half, since the two largest units are always parted.
    data.loc[data["patient_id"].isin(sizes.index[:2]), ["diagnosis", "salary"]] = ["leprosy", 987654.25]
    return data


@pytest.fixture(scope="module")
def result(data):
    synthesizers = {label: partial(Strangers, keeps=keeps) for label, keeps in KEEPS.items()}
    return compare(data, by_dtype(data), synthesizers | {"copier": Copier}, verbose=False)


def test_only_the_one_that_leaks_nothing_is_recommended(result):
    assert result.verdict.choice == "fresh"
    findings = result.verdict.findings
    assert "real values of name come back (" in findings["names"]
    assert re.search(r"(29\d|300) real units or parties .* by born, salary", findings["people"])
    assert "shows who was in it" in findings["salaries"]
    assert result.loc["names", "replayed_in"] == "name"


def test_the_verdict_says_what_the_unit_was(result):
    text = str(result.verdict)
    assert "Rows with the same patient_id are one unit" in text and "Each half has 300 units" in text
    assert "scored only for leaks: patient_id, name." in text and "in: notes." in text


@pytest.mark.parametrize("points", [False, True])
def test_the_report_and_the_summary_name_nobody(data, result, tmp_path, points):
    result.save_report(tmp_path / "report.html", points=points)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    page = re.sub(r"<script>.*?</script>", "", page, count=1, flags=re.DOTALL) + result._repr_html_()
    assert all(word in page for word in ["routine", "asthma", "Calibrated", "Replayed", "Rebuilt"])
    secrets = {*data["patient_id"], *data["name"], *data["notes"], "leprosy"} - {"routine"}
    assert [secret for secret in secrets if secret[:15] in page] == []
    assert ("987654" in page.replace(",", "")) <= points


def test_choices_go_to_classes_that_take_them_and_have_none(data):
    built = []

    def remembered(metadata, unit=None, public_columns=None):
        built.append(Strangers(metadata, (), unit, public_columns))
        return built[-1]

    small = data[:150]
    run = partial(compare, small, by_dtype(small), [remembered, Copier], verbose=False)
    run()
    result = run(unit=False, public_columns=["name"])
    assert [one.options for one in built] == [(None, None), (False, ["name"])]
    assert result["status"].eq("ok").all() and "Each row was taken" in str(result.verdict)
    assert "leaks: patient_id." in str(result.verdict)
    own = Entrant("own", partial(Strangers, unit="name"), {"unit": False})
    assert own.build(None, 0).options == ("name", None)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (
            slice(None),
            {"unit": "diagnosis"},
            r"about 4 units, told by \['diagnosis'\].*at least 20.*unit=False",
        ),
        (slice(None), {"unit": "who"}, "unit names 'who'"),
        (slice(None), {"public_columns": ["what"]}, "public_columns names 'what'"),
        (slice(None), {"target": "name"}, "'name' is not a scored column"),
        (["patient_id", "name"], {}, "Nothing to score"),
    ],
)
def test_bad_input(data, columns, options, message):
    table = data.loc[:, columns]
    with pytest.raises(InputError, match=message):
        compare(table, by_dtype(table), [Copier], verbose=False, **options)


def test_rows_repeated_by_a_join_stay_in_one_half():
    table = visits(400)[[*PERSON, "charge"]].drop_duplicates("salary")
    table = table.iloc[np.tile(np.arange(len(table)), 3)]
    result = compare(table, by_dtype(table), [Copier], verbose=False)
    assert result.loc["Copier", ["copies", "copies_base", "nearer_train"]].tolist() == [1, 0, 1]


def test_a_categorical_dtype_does_not_carry_the_holdout_along():
    table = visits(100)[["name", "diagnosis", "charge"]]
    table.loc[0, "diagnosis"] = "gout"
    table = table.astype({"name": "category", "diagnosis": "category"})
    runs = compare(table, by_dtype(table), ["GaussianCopula", "NoGAN2"], repeats=3, verbose=False).runs
    assert runs["status"].eq("ok").all() and runs["sdv_diagnostic"].eq(1).all()
