"""Value labels through the commands: those of answers are kept, and those of people are not."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from faker import Faker

from tests.cli.test_commands import run

ANSWERS = {1: "Disagree", 2: "Neutral", 5: "Agree", 9: "Unsure"}
REFUSED = {-9: "Refused"}


@pytest.fixture(autouse=True)
def names(tmp_path, monkeypatch):
    """`who` is as Stata's `encode` leaves a column of names."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    faker = Faker()
    faker.seed_instance(0)
    names = {code: f"{faker.unique.first_name()} Qu{faker.last_name().lower()}" for code in range(1, 61)}
    visits = pd.DataFrame(
        {
            "who": np.repeat(list(names), 6).astype("int32"),
            "answer": rng.choice([1, 2, 5], 360).astype("int32"),
            "income": np.where(rng.random(360) < 0.1, -9, rng.gamma(2, 9000, 360).round()),
            "day": rng.integers(21_000, 22_000, 360),
        }
    )
    labels = {"who": names, "answer": ANSWERS, "income": REFUSED}
    Path("in").mkdir()
    pyreadstat.write_dta(
        visits, "in/visits.dta", variable_value_labels=labels, variable_format={"day": "%td"}
    )
    people = pd.DataFrame({"who": np.int32(list(names)), "age": rng.integers(20, 80, 60)})
    pyreadstat.write_sav(people, "in/people.sav", variable_value_labels={"who": names})
    return names.values()


def check_visits(path, names):
    visits, described = pyreadstat.read_dta(path)
    assert described.variable_value_labels == {"answer": ANSWERS, "income": REFUSED}
    assert set(visits["answer"]) == {1, 2, 5} and described.original_variable_types["day"] == "%td"
    assert (visits["income"] == -9).mean() == pytest.approx(0.1, abs=0.05)
    assert visits["income"].mean() == pytest.approx(16_200, rel=0.2)
    for file in filter(Path.is_file, [Path(path), Path("model.pkl")]):
        assert not any(name.encode() in file.read_bytes() for name in names)
    return visits


@pytest.mark.parametrize(
    "commands",
    [
        ["synthesize in/visits.dta -o out.dta", "check in/visits.dta out.dta"],
        ["fit in/visits.dta -o model.pkl", "sample model.pkl --rows 360 -o out.dta"],
    ],
)
def test_one_table(commands, names):
    for command in commands:
        run(command)
    check_visits("out.dta", names)


def test_related_tables_still_join(names):
    run("fit in -o model.pkl")
    run("sample model.pkl -o out")
    visits = check_visits("out/visits.dta", names)
    assert visits["who"].isin(pyreadstat.read_sav("out/people.sav")[0]["who"]).all()


def test_a_private_fit_reads_labels_as_the_metadata_says():
    pytest.importorskip("opendp")
    sdtypes = {"who": "id", "answer": "categorical", "income": "numerical", "day": "datetime"}
    columns = {name: {"sdtype": sdtype} for name, sdtype in sdtypes.items()}
    Path("metadata.json").write_text(json.dumps({"tables": {"visits": {"columns": columns}}}))
    run("synthesize in/visits.dta -o out.csv --metadata metadata.json --epsilon 1000 --unit who")
    made = pd.read_csv("out.csv")
    assert (
        set(made["answer"].dropna()) == {"Disagree", "Neutral", "Agree"} and made["income"].dtype.kind in "if"
    )
