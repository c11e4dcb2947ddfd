"""The two case studies of Granville (2023) under `loss="moments"`, hand-set and auto-tuned.

    python benchmarks/paper_moments.py DATA_FOLDER

DATA_FOLDER holds the paper's `telecom.csv` and `students.csv`. Each split fits on a random half, and
measures the multivariate KS distance to the other half at 1,000 nodes. Times are CPU seconds on one
thread, after compiling.
"""

import argparse
import time
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2 import NoGAN2Synthesizer, Run, Term
from sdv_nogan2.evaluation import multivariate_ks
from sdv_nogan2.files import read_table, write_table

RESULTS = Path(__file__).parent / "results" / "paper_moments.csv"


class Study(NamedTuple):
    name: str
    table: pd.DataFrame  # categories as integer codes, on which the paper measures KS
    categories: list[str]
    n_rows: int
    terms: list[Term]
    runs: list[Run]
    published_ks: float


def telecom(folder: Path) -> Study:
    """Section 2.2. The weights and probabilities are those of the author's script for it."""
    table = read_table(folder / "telecom.csv").dropna(subset="TotalCharges")
    residues = table["TotalCharges"] - table["tenure"] * table["TotalCharges"].sum() / table["tenure"].sum()
    table = table[["tenure", "MonthlyCharges"]].assign(
        TotalChargeResidues=residues / residues.std(ddof=0), Churn=(table["Churn"] == "Yes").astype(int)
    )
    terms = [Term("identity", weight=0.68), Term("abs", weight=0.32)]
    run = Run({"MonthlyCharges": 1, "TotalChargeResidues": 4, "Churn": 1}, proposals_per_row=50)
    return Study("telecom", table, ["Churn"], 4000, terms, [run], 0.0379)


def students(folder: Path) -> Study:
    """Sections 2.1 and 4: two runs of 500,000 proposals on 2,000 rows."""
    table = read_table(folder / "students.csv")
    table = table[table["Curricular_units_1st_sem_evaluations"] != 0]
    table = table.assign(Target=table["Target"].map({"Dropout": 0, "Enrolled": 1, "Graduate": 2}))
    parents = [f"{who}_{what}" for what in ("qualification", "occupation") for who in ("Mother", "Father")]
    codes = ["Application_mode", "Course", *parents, "Target"]
    results = [
        f"Curricular_units_{semester}_sem_{result}"
        for semester in ("1st", "2nd")
        for result in ("evaluations", "approved", "grade")
    ]
    first = ["Tuition_fees_up_to_date", "Curricular_units_2nd_sem_enrolled", *results]
    grades = ["Previous_qualification_grade", "Admission_grade"]
    second = [*codes, *grades, "Age_at_enrollment", "Unemployment_rate", "Inflation_rate", "GDP"]
    terms = [Term("identity", weight=0.9), Term("inverse", weight=0.1)]
    runs = [Run(dict.fromkeys(group, 1), proposals_per_row=250, batches=8) for group in (first, second)]
    table = table[[name for name in table.columns if name in first + second]]
    return Study("students", table, [*codes, "Tuition_fees_up_to_date"], 2000, terms, runs, 0.0651)


def measure(study: Study, terms: list[Term] | None, runs: list[Run] | None, split: int) -> dict[str, float]:
    training = study.table.sample(frac=0.5, random_state=split)
    holdout = study.table.drop(training.index)
    columns = {
        name: {"sdtype": "categorical" if name in study.categories else "numerical"} for name in training
    }
    metadata = Metadata.load_from_dict({"tables": {study.name: {"columns": columns}}})
    # The paper matches its correlations as they are.
    settings = {} if terms is None else {"terms": terms, "runs": runs, "privacy": 0}
    synthesizer = NoGAN2Synthesizer(metadata, loss="moments", random_state=split, n_jobs=1, **settings)
    started = time.process_time()
    synthesizer.fit(training)
    fitted = time.process_time()
    synthetic = pd.concat(synthesizer.sample_chunks(study.n_rows))
    sampled = time.process_time()
    return {
        "ks": float(multivariate_ks(holdout, synthetic, random_state=split)),
        "base_ks": float(multivariate_ks(holdout, training, random_state=split)),
        "proposals": round(synthesizer.get_loss_values()["Sweep"].iloc[-1] * study.n_rows),
        "fit_seconds": fitted - started,
        "sample_seconds": sampled - fitted,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data_folder", type=Path)
    parser.add_argument("--splits", type=int, default=30)
    parser.add_argument("--output", type=Path, default=RESULTS)
    arguments = parser.parse_args()

    rows = []
    for study in (telecom(arguments.data_folder), students(arguments.data_folder)):
        settings = {
            "paper's settings": (study.terms, study.runs),
            "paper's functions, auto-tuned": ([Term(term.g) for term in study.terms], None),
            "defaults": (None, None),
        }
        measure(study, study.terms, study.runs, 0)  # Compiles the kernels.
        for label, (terms, runs) in settings.items():
            for split in range(arguments.splits):
                described = {"table": study.name, "settings": label, "split": split}
                rows.append(
                    described | {"published_ks": study.published_ks} | measure(study, terms, runs, split)
                )
    results = pd.DataFrame(rows).round(4)
    for n_splits in sorted({min(10, arguments.splits), arguments.splits}):
        first = results[results["split"] < n_splits].drop(columns="split")
        medians = first.groupby(["table", "settings"], sort=False).median().round(4)
        print(f"Medians over {n_splits} splits\n{medians.to_string()}\n")
    write_table(
        results.assign(**{name: version(name) for name in ("sdv", "numba", "numpy")}), arguments.output
    )


if __name__ == "__main__":
    main()
