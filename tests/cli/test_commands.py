import json
import pickle
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2 import NoGAN2Synthesizer, detect_metadata
from sdv_nogan2.cli import fit_request, main
from sdv_nogan2.files import read_table, write_set, write_table
from tests.synthesizers.support import twin

N_ROWS = 300


@pytest.fixture(autouse=True)
def real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    size = rng.normal(50, 10, N_ROWS).round(1)
    frame = pd.DataFrame(
        {
            "customer_id": [f"C{number}" for number in range(N_ROWS)],
            "region": rng.choice(["NA", "EU"], N_ROWS),
            "zip": rng.choice(["01067", "50667"], N_ROWS),
            "size": size,
            "price": (3 * size + rng.normal(0, 10, N_ROWS)).round(2),
            "joined": pd.to_datetime(rng.integers(19_000, 20_000, N_ROWS), unit="D"),
        }
    )
    write_table(frame, "in.csv")
    return frame


def run(command, status=0):
    result = CliRunner().invoke(main, command, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.mark.parametrize("choice", ["", "--loss moments", "--method beta-ipf"])
def test_synthesize_gives_a_table_like_the_input(real, choice):
    output = run(f"synthesize in.csv -o out.csv --details {choice}")
    assert "made up: customer_id (an id in the metadata)" in output
    assert "Warning" not in output
    synthetic = read_table("out.csv")
    assert len(synthetic) == N_ROWS
    assert synthetic.dtypes.to_dict() == real.dtypes.to_dict()
    assert not synthetic["customer_id"].isin(real["customer_id"]).any()
    assert set(synthetic["region"]) | set(synthetic["zip"]) == {"NA", "EU", "01067", "50667"}
    assert (synthetic["joined"] == synthetic["joined"].dt.normalize()).all()
    assert synthetic["size"].corr(synthetic["price"]) > 0.8


@pytest.mark.parametrize("choice", ["--public size --privacy 0.8", "--loss moments", "--method beta-ipf"])
def test_fit_then_sample_equals_synthesize(tmp_path, choice):
    said = run(f"synthesize in.csv -o direct.csv --rows 50 --seed 3 --details --no-check {choice}")
    assert run(f"fit in.csv -o model.pkl --seed 3 {choice}").splitlines()[:-1] == said.splitlines()[:-1]
    run("sample model.pkl -o same.csv --rows 50")
    run("sample model.pkl -o other.csv --rows 50 --seed 4")
    direct, same, other = ((tmp_path / f"{name}.csv").read_text() for name in ("direct", "same", "other"))
    assert direct == same != other


def test_synthesize_gives_the_rows_of_the_class():
    run("synthesize in.csv -o out.parquet --seed 3")
    frame = read_table("in.csv")
    expected = twin(NoGAN2Synthesizer, frame, metadata=detect_metadata(frame), random_state=3)
    pd.testing.assert_frame_equal(read_table("out.parquet"), expected)


def test_fitting_and_sampling_leave_sdv_unimported(real):
    write_set(
        [
            {
                "customers": real,
                "orders": real[["customer_id", "price"]].sample(500, replace=True, random_state=0),
            }
        ],
        "shop",
    )
    commands = [
        "synthesize in.csv -o one.csv --save-metadata in.json",
        "synthesize in.csv -o totals.csv --method beta-ipf --metadata in.json",
        "synthesize shop -o related",
        "check in.csv one.csv --faults faults.csv",
        "fit in.csv -o one.pkl",
        "sample one.pkl -o again.csv --rows 5",
        "fit shop -o related.pkl",
        "sample related.pkl -o again",
    ]
    code = f"""
import sys
from sdv_nogan2.cli import main
for command in {commands}:
    main(command.split(), standalone_mode=False)
print(sys.modules.keys() & {{"sdv", "rdt", "sdmetrics", "torch", "sklearn", "plotly"}})
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert result.stderr.count("Wrote") == len(commands) + 1
    assert result.stdout.endswith("\nset()\n")


def test_text_output_is_spelled_as_the_input(tmp_path):
    rng = np.random.default_rng(0)
    stamps = pd.Series(pd.to_datetime(rng.integers(0, 10**9, N_ROWS), unit="s"))
    patterns = {"day": "%d.%m.%Y", "compact": "%Y%m%d", "clock": "%H:%M"}
    frame = pd.DataFrame(
        {
            name: stamps.sample(frac=1, random_state=len(name)).dt.strftime(one).array
            for name, one in patterns.items()
        }
    )
    frame.loc[::7, "compact"] = None
    frame["ok"], frame["fee"] = rng.choice(["TRUE", "FALSE"], N_ROWS), rng.random(N_ROWS) * 1e11
    frame.to_csv("in.csv", sep=";", decimal=",", float_format="%.2f", index=False)
    run("fit in.csv -o model.pkl")
    run("sample model.pkl -o out.csv --rows 200")
    made = pd.read_csv("out.csv", sep=";", dtype=str)
    for name, pattern in patterns.items():
        text = made[name].dropna()
        assert pd.to_datetime(text, format=pattern).dt.strftime(pattern).tolist() == text.tolist()
    assert set(made["ok"]) == {"TRUE", "FALSE"}
    assert made["fee"].str.fullmatch(r"\d+,\d\d").all()
    run("sample model.pkl -o plain.csv --rows 200 --plain")
    assert pd.read_csv("plain.csv")["day"].str.fullmatch(r"\d{4}-\d\d-\d\d").all()


def test_times_of_day_in_parquet_are_modelled(real):
    real.assign(opens=pd.to_datetime(real["size"] * 600, unit="s").dt.time).to_parquet("in.parquet")
    run("synthesize in.parquet -o out.csv")
    made = read_table("out.csv")
    assert pd.to_timedelta(made["opens"]).dt.total_seconds().corr(made["size"]) > 0.9


def test_a_dash_is_standard_input_or_output(tmp_path):
    run("synthesize in.csv -o out.csv")
    piped = CliRunner().invoke(main, "synthesize - -o -", input=(tmp_path / "in.csv").read_bytes())
    assert piped.stdout_bytes.count((tmp_path / "out.csv").read_bytes()) == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]


def test_saved_metadata_can_be_edited_and_given(tmp_path):
    run("synthesize in.csv -o out.xlsx --rows 5 --save-metadata meta.json")
    content = json.loads((tmp_path / "meta.json").read_text())
    content["tables"]["table"]["columns"]["zip"] = {"sdtype": "email", "pii": True}
    (tmp_path / "meta.json").write_text(json.dumps(content))
    assert "Detected" not in run("synthesize in.csv -o out.parquet --rows 5 --metadata meta.json")
    assert read_table("out.parquet")["zip"].str.contains("@").all()


def test_given_metadata_settles_doubtful_columns(tmp_path):
    (tmp_path / "in.csv").write_text("day,floor\n" + "01/02/2024,1\n03/04/2024,None\n" * 20)
    columns = {
        "day": {"sdtype": "datetime", "datetime_format": "%d/%m/%Y"},
        "floor": {"sdtype": "categorical"},
    }
    (tmp_path / "meta.json").write_text(json.dumps({"columns": columns}))
    run("synthesize in.csv -o out.csv --metadata meta.json")
    synthetic = read_table("out.csv", text=["day", "floor"])
    assert set(synthetic["floor"]) == {"1", "None"}
    assert set(synthetic["day"]) == {"01/02/2024", "03/04/2024"}


def test_totals_from_a_file_are_met(tmp_path):
    (tmp_path / "totals.csv").write_text("Households by region\n\nregion;count\nNA;90\nEU;10\n")
    output = run("synthesize in.csv -o out.csv --method beta-ipf --marginals totals.csv --rows 100")
    assert "Note: Skipped ['Households by region']" in output
    assert read_table("out.csv")["region"].value_counts().to_dict() == {"NA": 90, "EU": 10}


def test_design_weights_structural_zeros_and_a_tolerance_reach_the_fit(real, tmp_path):
    write_table(real.assign(w=np.where(real["zip"] == "01067", 9, 1)), "weighted.csv")
    (tmp_path / "totals.csv").write_text(
        "of,label,n\nregion,NA,601\nregion,EU,x\nregion,Total,1000\nsize,<50,210\nsize,50+,840\n"
    )
    command = "synthesize weighted.csv -o out.csv --method beta-ipf --marginals totals.csv --rows 1000"
    assert "more than rounding" in run(command, status=1)
    run(f"{command} --total-tolerance 0.1 --sample-weight w --structural-zero 'size=<50 & region=EU'")
    rows = read_table("out.csv")
    assert list(rows) == list(real)
    assert rows["region"][rows["size"] < 50].value_counts().to_dict() == {"NA": 200}
    assert (rows["zip"] == "01067").mean() == pytest.approx(0.9, abs=0.05)


def test_large_parquet_is_fitted_through_a_sample(real, monkeypatch):
    monkeypatch.setattr(fit_request, "MOST_CELLS", 600)
    write_table(real, "in.parquet")
    assert "Fitting on 100 of the 300 rows" in run("synthesize in.parquet -o out.csv")
    assert len(read_table("out.csv")) == N_ROWS


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("synthesize absent.csv -o out.csv", 2, "does not exist"),
        ("synthesize in.csv -o out.csv --rows -1", 2, "--rows"),
        ("synthesize in.csv -o out.csv --beta 2", 2, "--method beta-ipf"),
        ("synthesize in.csv -o out.csv --save-metadata out.csv", 2, "its own file"),
        ("synthesize in.csv -o in.csv", 1, "would change the input"),
        ("synthesize in.csv -o out.txt", 1, "End its name in"),
        ("synthesize in.csv -o out.xlsx --rows 2000000", 1, "A sheet holds"),
        ("synthesize in.csv -o out.csv --text town", 1, "no column 'town'"),
        ("synthesize in.csv -o out.csv --metadata in.csv", 1, "not usable SDV metadata"),
        ("synthesize in.csv -o out.csv --metadata other.json", 1, "height"),
        ("fit in.csv -o in.csv", 1, "would change the input"),
        ("sample in.csv -o out.csv --rows 5", 1, "not a saved synthesizer"),
        ("sample list.pkl -o out.csv --rows 5", 1, "list.pkl"),
    ],
)
def test_bad_input_gets_a_message_and_changes_nothing(tmp_path, command, status, message):
    (tmp_path / "other.json").write_text('{"columns": {"height": {"sdtype": "numerical"}}}')
    (tmp_path / "list.pkl").write_bytes(pickle.dumps([1]))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    output = run(command, status)
    assert message in output
    assert "Unexpected" not in output
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_help_loads_nothing_heavy():
    heavy = "{'numpy', 'pandas', 'sdv', 'numba'} & set(sys.modules)"
    code = f"import sys, sdv_nogan2.cli as cli; cli.main(['--help'], standalone_mode=False); print({heavy})"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "synthesize" in output
    assert output.endswith("set()\n")


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_stopped_command_removes_its_partial_output(tmp_path):
    arguments = ["synthesize", "in.csv", "-o", "out.csv", "--rows", "200000000"]
    command = [sys.executable, "-c", "from sdv_nogan2.cli import main; main()", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not list(tmp_path.glob(".partial-*/out.csv")):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        message = process.communicate()[1]
    assert process.returncode == 130
    assert message.endswith("Interrupted.\n")
    assert [path.name for path in tmp_path.iterdir()] == ["in.csv"]
