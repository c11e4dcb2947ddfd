from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import expand_households
from sdv_nogan2.cli import main

SAMPLE = "id,size,tenure\n1,1,own\n2,2,NA\n3,3,own\n"
ZONES = "zone,size=1,size=2+\n007,1200,4\n008,0,5\n"
USUAL = "sample.csv -t zone zones.csv -o out.csv"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sample.csv").write_text(SAMPLE)
    Path("zones.csv").write_text(ZONES)


def run(arguments):
    return CliRunner().invoke(main, ["population", *arguments.split()])


def test_a_crosswalk_bounds_and_comments():
    Path("tracts.csv").write_text("# Owners, by tract, 2020\n# Source: census\ntract,tenure=own\n1,1204\n")
    Path("walk.csv").write_text("zone,name,tract\n007,North,1\n008,South,1\n")
    result = run(f"{USUAL} -t tract tracts.csv --crosswalk walk.csv --bounds 0 5")
    assert "1 of 1 zones by 'tract'" in result.output
    assert (pd.read_csv("out.csv")["tenure"] == "own").sum() == 1204


def test_the_command_gives_what_python_does(town):
    town.households.to_parquet("households.parquet")
    town.persons.to_csv("persons.csv", index=False)
    town.totals["zone"].to_excel("zones.xlsx", index=False)
    town.totals["tract"].add_prefix("cars=").to_csv("tracts.csv")
    result = run(
        "households.parquet -t zone zones.xlsx -t tract tracts.csv --persons persons.csv --household-id id "
        "--seed 3 -o out.csv --persons-output people.csv --report fit.csv"
    )
    assert "24 of 24 zones" in result.output
    expected = expand_households(town.households, town.totals, random_state=3, **town.options)
    pd.testing.assert_frame_equal(pd.read_csv("out.csv"), expected.households)
    pd.testing.assert_frame_equal(pd.read_csv("people.csv"), expected.persons)
    assert pd.read_csv("fit.csv")["result"].tolist() == expected.fit["result"].tolist()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (ZONES, ""),
        ("\ufeffHouseholds by size;;\r\n\r\n" + ZONES.replace(",", ";").replace("\n", "\r\n"), ""),
        ("zone;size=1;size=2+\n007;1.200;4,0\n008;0;5,0\n", "--decimal , --reading-for zones.csv"),
        ("zone,size,size\n,1,2 or more\n007,1200,4\n008,0,5\n", "--header-rows 2"),
        ("zone,size,n\n007,1,1200\n007,2+,4\n008,2+,5\n", ""),
        (ZONES + "Total,1200,9\n", "--skip-footer 1 --reading-for zones.csv"),
        ("zone,A,B\n007,1200,4\n008,0,5\n", "--controls controls.csv"),
    ],
)
def test_files_of_totals_as_people_save_them(text, options):
    Path("zones.csv").write_bytes(text.encode())
    Path("controls.csv").write_text("field,expression\nA,size == 1\nB,size >= 2\n")
    result = run(f"{USUAL} {options}")
    assert result.exit_code == 0, result.output
    made = pd.read_csv("out.csv", dtype={"zone": str})
    counts = made.groupby(["zone", made["size"] > 1]).size().to_dict()
    assert counts == {("007", False): 1200, ("007", True): 4, ("008", True): 5}


def test_survey_weights():
    assert run(f"{USUAL} --survey-weights --household-id id").exit_code == 0
    assert pd.read_csv("out.csv")["weight"].tolist() == pytest.approx([1200, 2, 2, 0, 2.5, 2.5])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sample.csv -t zone zones.csv -o zones.csv", "would change the input"),
        ("sample.csv -t taz zones.csv -o out.csv", "no column 'taz'"),
        (f"{USUAL} --report missing/fit.csv", "no folder"),
        (f"{USUAL} --report out.csv", "same name"),
        (f"{USUAL} --persons-output people.csv", "needs --persons"),
        (f"{USUAL} --beta -1", "beta is -1"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(arguments, message):
    result = run(arguments)
    assert result.exit_code != 0
    assert message in result.output
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "sample.csv": SAMPLE,
        "zones.csv": ZONES,
    }


def test_percentages_of_many_zones_keep_their_sign():
    Path("zones.csv").write_text(
        "zone,households,size=1\n" + "".join(f"{n},200,{20 + n}%\n" for n in range(12))
    )
    run(USUAL)
    singles = pd.read_csv("out.csv").query("size == 1")["zone"].value_counts().sort_index()
    assert singles.tolist() == list(range(40, 64, 2))
