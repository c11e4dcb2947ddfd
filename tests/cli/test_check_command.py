"""`check` on files, and the lines that `synthesize` ends with."""

import pandas as pd
import pytest

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.cli import sample_request
from sdv_nogan2.files import read_table, write_set, write_table
from sdv_nogan2.model import fitting, trial_sample
from tests.checks.test_faults import staff
from tests.cli.test_commands import run


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(staff(600, 0).drop(columns="id"), "real.csv")
    write_table(staff(600, 1).drop(columns="id"), "fresh.csv")


@pytest.mark.parametrize("ending", ["csv.gz", "parquet", "xlsx"])
def test_a_good_file_of_any_format_passes(ending):
    write_table(read_table("fresh.csv"), f"made.{ending}")
    output = run(["check", "real.csv", f"made.{ending}", "--formula", "log(wage) ~ age"])
    assert output.startswith("No faults found.")
    assert "overlap" in output


def test_faults_set_the_status_and_are_written(tmp_path):
    write_table(read_table("fresh.csv").eval("wage = 2 * wage").drop(columns="score"), "made.csv")
    output = run("check real.csv made.csv --faults faults.csv --note note.html", status=3)
    assert "'score' is missing." in output
    assert "name it in --preserve" in output
    assert pd.read_csv("faults.csv")["kind"].tolist() == ["layout", "column", "total"]
    assert "3 faults found." in (tmp_path / "note.html").read_text(encoding="utf-8")


def test_options_of_layout_are_for_the_real_file_unless_asked(tmp_path):
    for name in ("real", "fresh"):
        text = (tmp_path / f"{name}.csv").read_text().replace("north", "nörth")
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        (tmp_path / f"old_{name}.csv").write_text(text, encoding="cp1252")
    run("check old_real.csv fresh.csv --encoding cp1252")
    assert "--read-synthetic" in run("check old_real.csv old_fresh.csv --encoding cp1252", status=1)
    run("check old_real.csv old_fresh.csv --encoding cp1252 --read-synthetic alike")


def test_labels_that_happen_to_be_digits_are_still_labels():
    write_table(pd.DataFrame({"floor": ["1", "2"] * 50 + ["007"]}), "real.csv")
    write_table(pd.DataFrame({"floor": [1, 2] * 50}), "made.csv")
    run("check real.csv made.csv")


def test_folders_go_table_by_table():
    sites = staff(40, 2)[["wage", "score"]]
    write_set([{"staff": read_table("real.csv"), "sites": sites}], "real")
    write_set([{"staff": read_table("fresh.csv"), "sites": sites}], "made")
    assert "- sites: " in run("check real made", status=3)
    run("check real made --keep-table sites")


def test_a_lone_table_is_found_among_the_sheets_of_the_sample():
    notes = pd.DataFrame({"topic": ["made by", "made on"], "note": ["a model", "Monday"]})
    write_set([{"notes": notes, "rows": read_table("fresh.csv")}], "made.xlsx")
    output = run("check real.csv made.xlsx")
    assert "Not checked, since the real data lacks them: notes." in output
    assert "No faults found." in output


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("- -", 2, "Only one"),
        ("real.csv fresh.csv --note real.csv", 1, "would change the input"),
        ("real.csv fresh.csv --note out.csv --faults out.csv", 2, "its own file"),
        ("real.csv fresh.csv --weight height", 1, "'height', which is not a column"),
        ("real.csv fresh.csv --formula wage", 1, "is no analysis"),
        ("real.csv fresh.csv --keep-table staff", 1, "--keep-table names ['staff']"),
    ],
)
def test_bad_input_gets_a_message(arguments, status, message):
    assert message in run(f"check {arguments}", status)


def test_synthesize_ends_with_a_few_lines(monkeypatch):
    lines = run("synthesize real.csv -o made.csv").splitlines()
    assert lines[-1] == "Checked against the real rows. No faults found."
    assert len(lines) <= 5
    assert "Checked" not in run("synthesize real.csv -o made.csv --no-check")

    def noise(request, fitted):
        yield read_table("fresh.csv").apply(lambda column: column.sample(frac=1).array).assign(age=30)

    monkeypatch.setattr(sample_request.SampleRequest, "_frames", noise)
    lines = run("synthesize real.csv -o made.csv").splitlines()
    assert any("'age' has another distribution" in line for line in lines)
    assert lines[-1] == "To see more of them, run `sdv-nogan2 check`."
    assert len(lines) <= 22


@pytest.mark.parametrize("option", ["--rows 5", "--no-check"])
def test_what_the_fit_could_not_correct_comes_last_if_the_check_cannot_show_it(monkeypatch, option):
    fault = Fault("total", ("wage",), 2.0, "The mean is off.", "Name it in preserve.")
    monkeypatch.setattr(fitting, "warn_of_faults", lambda _: trial_sample.warn_of_faults([fault]))
    lines = run(f"synthesize real.csv -o made.csv {option}").splitlines()
    assert lines[-2:] == ["- The mean is off.", "Name it in --preserve."]
