"""The command and SDV's classes each read the files that the other writes."""

import gzip
import json
import warnings
from pathlib import Path

import pandas as pd
import pytest
from sdv.cag import Inequality
from sdv.utils import load_synthesizer

from sdv_nogan2 import NoGAN2Synthesizer, detect_metadata
from sdv_nogan2.cli.layout import FileLayout
from sdv_nogan2.files import read_table, write_set
from sdv_nogan2.model.saved.files import NeedsSDVError, load_fitted
from sdv_nogan2.sdv_versions import IS_SDV_2, unwrap
from tests.cli.test_commands import run
from tests.synthesizers.support import fit, people, sample

SAVED = Path(__file__).parents[1] / "synthesizers" / "saved"


@pytest.fixture(autouse=True)
def real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = people(300)
    frame.to_parquet("in.parquet")
    return frame


def loaded(path):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return load_synthesizer(path)


@pytest.mark.parametrize(
    ("choice", "class_name", "parameters"),
    [
        ("--privacy 0.8 --public pay", "NoGAN2Synthesizer", {"privacy": 0.8, "public_columns": ["pay"]}),
        ("--method beta-ipf --beta 2", "BetaIPFSynthesizer", {"beta": 2}),
        ("--epsilon 10 --no-unit", "DPNoGAN2Synthesizer", {"epsilon": 10, "unit": False}),
    ],
)
def test_python_loads_the_commands_model_of_a_table(choice, class_name, parameters):
    if "epsilon" in parameters:
        pytest.importorskip("opendp")
    run(f"fit in.parquet -o model.pkl --seed 3 {choice}")
    run("sample model.pkl -o out.parquet --rows 50")
    synthesizer = loaded("model.pkl")
    assert synthesizer.get_info()["class_name"] == class_name and synthesizer.get_info()["is_fit"]
    assert {name: synthesizer.get_parameters()[name] for name in parameters} == parameters
    assert synthesizer.get_column_summary().Column.tolist() == list(people(9))
    pd.testing.assert_frame_equal(sample(synthesizer, 50), pd.read_parquet("out.parquet"), check_dtype=False)


def test_python_loads_the_commands_model_of_related_tables(real):
    users = real.assign(user_id=range(300))
    orders = pd.DataFrame({"user_id": [*range(300)] * 2, "price": [5, 10, 25] * 200})
    write_set([{"users": users, "orders": orders}], "shop")
    run("fit shop -o model.pkl --public orders.price")
    run("sample model.pkl -o out")
    synthesizer = loaded("model.pkl")
    assert synthesizer.get_table_parameters("orders")["synthesizer_parameters"]["public_columns"] == ["price"]
    assert (
        synthesizer.sample_scale(1.0)["orders"].price.tolist() == read_table("out/orders.csv").price.tolist()
    )


def test_python_loads_the_commands_model_of_sequences(real):
    visits = real[["pay"]].assign(patient=[*range(60)] * 5, arm=["a", "b"] * 150)
    visits.to_parquet("visits.parquet")
    columns = {"pay": {"sdtype": "numerical"}, "patient": {"sdtype": "id"}, "arm": {"sdtype": "categorical"}}
    Path("visits.json").write_text(json.dumps({"columns": columns, "sequence_key": "patient"}))
    run("fit visits.parquet -o model.pkl --metadata visits.json")
    run("sample model.pkl -o out.parquet --sequences 20")
    synthesizer = loaded("model.pkl")
    assert synthesizer.get_context_columns() == ["arm"]
    pd.testing.assert_frame_equal(unwrap(synthesizer.sample_sequences(20)), pd.read_parquet("out.parquet"))


@pytest.mark.parametrize("constraints", [[], [Inequality("age", "pay")]], ids=["plain", "constrained"])
def test_the_command_samples_pythons_model(real, constraints):
    synthesizer = fit(NoGAN2Synthesizer, real, constraints=constraints)
    synthesizer.save("model.pkl")
    run("sample model.pkl -o out.parquet --rows 50")
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet"), sample(synthesizer, 50))
    if constraints:
        with pytest.raises(NeedsSDVError):
            load_fitted(Path("model.pkl"))
    else:
        assert list(load_fitted(Path("model.pkl")).labels) == list(real)


def test_a_model_that_was_never_fitted_is_refused(real):
    with pytest.warns(UserWarning, match="not yet been fitted"):
        NoGAN2Synthesizer(detect_metadata(real)).save("model.pkl")
    assert "has not been fitted" in run("sample model.pkl -o out.csv --rows 5", status=1)


@pytest.mark.skipif(not IS_SDV_2, reason="SDV 1.38 cannot read what SDV 2 saved")
@pytest.mark.filterwarnings("ignore::sdv.errors.SDVVersionWarning")
@pytest.mark.parametrize(
    "name", ["ids_format_1.pkl", *(f"{one}_format_2.pkl.gz" for one in ("people", "constraints", "private"))]
)
def test_the_command_samples_earlier_formats_as_python_does(name):
    content = (SAVED / name).read_bytes()
    Path("model.pkl").write_bytes(gzip.decompress(content) if name.endswith(".gz") else content)
    run("sample model.pkl -o out.csv --rows 40 --plain")
    expected = next(load_synthesizer("model.pkl").sample_chunks(40))
    written = pd.read_csv("out.csv")
    assert list(written) == list(expected)
    numbers = list(expected.select_dtypes("float"))
    assert numbers
    pd.testing.assert_frame_equal(written[numbers], expected[numbers], check_dtype=False)


def test_the_spelling_of_a_lone_file_in_format_2():
    Path("in.csv").write_text("size;kind\n" + "1,5;a\n2,5;b\n" * 30)
    run("fit in.csv -o model.pkl")
    layout = FileLayout.saved_in(Path("model.pkl"))
    model, mark, text = Path("model.pkl").read_bytes().rpartition(b"spelling: ")
    Path("old.pkl").write_bytes(model + mark + json.dumps(json.loads(text)["spellings"][""]).encode())
    assert FileLayout.saved_in(Path("old.pkl")) == layout
    run("sample old.pkl -o out.csv --rows 9")
    assert set(Path("out.csv").read_text().splitlines()) == {"size;kind", "1,5;a", "2,5;b"}
