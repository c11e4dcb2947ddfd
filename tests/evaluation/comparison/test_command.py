import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2.cli import main
from tests.evaluation.comparison.stand_ins import people


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    people(80).to_csv("people.csv", index=False)
    return lambda arguments: CliRunner().invoke(main, ["compare", "people.csv", *arguments.split()])


def test_writes_the_report_and_the_scores(run, tmp_path):
    outcome = run("-o report.html -s GaussianCopula --scores scores.csv --repeats 2 --seed 5 --target age")
    assert outcome.exit_code == 0, outcome.output
    assert "- GaussianCopula:" in outcome.output
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "compared on people.csv" in page and "predicting <b>age</b>" in page
    assert pd.read_csv("scores.csv")["seed"].tolist() == [5, 5, 5, 6, 6, 6]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o people.csv", "would change the input"),
        ("-o absent/report.html", "no folder"),
        ("-o both.csv --scores both.csv", "its own file"),
        ("-o report.html -s GAN", "'GAN' is not a synthesizer"),
        ("-o report.html -s GaussianCopula --target wage", "'wage' is not a scored column"),
    ],
)
def test_mistakes_get_a_message_and_no_file(run, tmp_path, arguments, message):
    outcome = run(arguments)
    assert outcome.exit_code != 0 and message in outcome.output
    assert [path.name for path in tmp_path.iterdir()] == ["people.csv"]


def test_the_unit_and_the_leaks_are_printed(run):
    table = people(80).assign(household=[f"H{row // 2}" for row in range(80)])
    table.to_csv("people.csv", index=False)
    outcome = run("-o report.html -s GaussianCopula --unit household --public job")
    assert outcome.exit_code == 0, outcome.output
    assert all(
        word in outcome.output for word in ["calibrated", "replayed", "rebuilt", "Each half has 20 units"]
    )
    assert "Each row was taken" in run("-o report.html -s GaussianCopula --no-unit").output
