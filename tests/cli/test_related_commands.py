import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sdv_nogan2.cli import main
from sdv_nogan2.files import find_tables, read_table, write_set, write_table
from sdv_nogan2.model.related import sampling
from tests.cli.test_commands import run
from tests.model.related.support import fitted, shop

ENDINGS = {"customers": ".tsv", "products": ".parquet", "orders": ".csv", "lines": ".csv.gz"}


@pytest.fixture(autouse=True)
def real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = shop(60)
    write_set([tables], "shop", ENDINGS)
    tables["orders"].to_csv("shop/orders.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    return tables


@pytest.fixture
def visits():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"patient": np.repeat(np.arange(60), 5), "day": np.tile(np.arange(5) * 7, 60)})
    frame["arm"] = rng.choice(["a", "b"], 60)[frame.patient]
    frame["weight"] = (rng.normal(80, 9, 60)[frame.patient] + rng.normal(0, 0.5, 300)).round(1)
    sdtypes = {"patient": "id", "day": "numerical", "arm": "categorical", "weight": "numerical"}
    table = {"columns": {name: {"sdtype": sdtype} for name, sdtype in sdtypes.items()}}
    table |= {"sequence_key": "patient", "sequence_index": "day"}
    Path("trial").mkdir()
    write_table(frame, "trial/visits.csv")
    Path("visits.json").write_text(json.dumps({"tables": {"visits": table}}))


def read(path):
    return {name: read_table(file.path, sheet=file.sheet) for name, file in find_tables(Path(path)).items()}


def assert_keys_are_valid(made):
    for child, key, parent in [
        ("orders", "customer_id", "customers"),
        ("lines", "order_id", "orders"),
        ("lines", "product_id", "products"),
    ]:
        assert made[parent][key].is_unique and made[child][key].isin(made[parent][key]).all()


def test_a_folder_gives_a_folder_of_the_same_files_in_the_same_spelling(real, monkeypatch):
    monkeypatch.setattr(sampling, "_CHUNK_ROWS", 500)
    Path("shop/README.md").write_text("About the shop")
    output = run("synthesize shop -o out --keep-table products --scale 2")
    for line in ["lines.order_id -> orders.order_id", "made up: customers.customer_id", "README.md"]:
        assert line in output
    assert {path.name for path in Path("out").iterdir()} == {"".join(one) for one in ENDINGS.items()}
    assert pd.read_csv("out/orders.csv", sep=";").placed.str.fullmatch(r"\d\d\.\d\d\.\d{4}").all()
    made = read("out")
    assert_keys_are_valid(made)
    assert len(made["customers"]) == 120
    assert not made["customers"].customer_id.isin(real["customers"].customer_id).any()
    pd.testing.assert_frame_equal(made["products"], real["products"])


def test_fit_then_sample_with_saved_metadata_equals_synthesize():
    run("synthesize shop -o direct --save-metadata shop/metadata.json --seed 3")
    write_table(pd.DataFrame({"a": [1]}), "shop/scratch.csv")
    output = run("fit shop -o model.pkl --metadata shop/metadata.json --seed 3")
    assert "Detected" not in output and "metadata lacks them: scratch" in output
    run("sample model.pkl -o later")
    for name in ("customers.tsv", "orders.csv", "products.parquet"):
        assert Path("later", name).read_bytes() == Path("direct", name).read_bytes()
    run("sample model.pkl -o plain --plain")
    assert ";" not in Path("plain/orders.csv").read_text()
    assert "--rows does not apply to related tables" in run("sample model.pkl -o rows --rows 5", 2)


def test_a_workbook_gives_a_workbook_and_a_sheet_is_one_table(real):
    write_set([real], "shop.xlsx")
    run("synthesize shop.xlsx -o out.xlsx")
    assert list(made := read("out.xlsx")) == list(real)
    assert_keys_are_valid(made)
    run("synthesize shop.xlsx -o products.csv --sheet products")
    assert list(read_table("products.csv")) == list(real["products"])


def test_padded_keys_are_linked_to_a_child_that_has_none_with_a_leading_zero():
    users = pd.DataFrame({"user_id": [f"{number:03}" for number in range(90, 150)]})
    likes = pd.DataFrame({"user_id": [*range(100, 150), *range(100, 120), None], "stars": 3}, dtype=object)
    write_set([{"users": users, "likes": likes}], "site")
    assert "likes.user_id -> users.user_id" in run("fit site -o first.pkl --save-metadata site.json")
    assert "Protecting 60 users" in run("fit site -o second.pkl --metadata site.json")


def test_a_model_saved_from_python_gives_csv_files(real):
    fitted({name: real[name] for name in ("customers", "orders")}).save("model.pkl")
    run("sample model.pkl -o out --scale 0.5")
    assert len(read_table("out/customers.csv")) == 30


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("shop -o shop", "would change the input"),
        ("shop -o shop/out", "would change the input"),
        ("shop -o out.csv", "Name a new folder"),
        ("shop -o -", "Name a new folder"),
        ("shop -o visits.json", "a file has that name"),
        ("shop -o trial", "or an empty folder"),
        ("shop -o out --rows 5", "Give --scale"),
        ("shop -o out --scale inf", "finite"),
        ("shop -o out --epsilon 1", "--epsilon does not apply"),
        ("shop -o out --method beta-ipf", "beta-ipf does not apply"),
        ("shop -o out --unit tier", "--unit does not apply"),
        ("shop -o out --public tier", "TABLE.COLUMN"),
        ("shop -o out --text customers.rank", "no column 'rank'"),
        ("shop -o out --keep-table prices", "'prices', which is no table"),
        ("shop -o out --metadata visits.json", "describes ['visits']"),
        ("shop/orders.csv -o out.csv --scale 2", "Give --rows"),
        ("shop/orders.csv -o out.csv --keep-table orders", "is for related tables"),
        ("trial -o out --metadata visits.json --scale 2 --rows 9", "both set the size"),
    ],
)
def test_mistakes_get_a_message_and_no_file(visits, arguments, message):
    before = set(Path().rglob("*"))
    outcome = CliRunner().invoke(main, f"synthesize {arguments}")
    assert outcome.exit_code in (1, 2) and message in outcome.output, outcome.output
    assert set(Path().rglob("*")) == before


def test_a_sequence_key_gives_sequences_in_any_of_three_sizes(visits):
    assert "along each: arm" in run("fit trial --metadata visits.json -o model.pkl")
    for size, n_rows in {"": 300, "--scale 0.5": 150, "--sequences 7": 35, "--rows 23": 23}.items():
        assert f"Wrote {n_rows} rows" in run(f"sample model.pkl -o out.csv {size}")
        steps = read_table("out.csv").groupby("patient").day.diff().dropna()
        assert (steps == 7).all()
    run("sample model.pkl -o out")
    assert len(read_table("out/visits.csv")) == 300


def test_an_option_for_rows_still_works_with_a_sequence_key(visits):
    output = run("synthesize trial/visits.csv --metadata visits.json -o out.csv --method beta-ipf --rows 12")
    assert "does not depend on the row before" in output and len(read_table("out.csv")) == 12


def test_compare_takes_a_folder_and_sequences(visits):
    Path("shop/lines.csv.gz").unlink()
    output = run("compare shop -o shop.html -s NoGAN2 --keep-table products --scores scores.csv")
    assert "with_children" in output and "along_sequences" not in output
    assert read_table("scores.csv").sdv_diagnostic[0] == 1
    assert "along_sequences" in run("compare trial --metadata visits.json -o trial.html -s NoGAN2")
    assert "--points does not apply" in run("compare shop -o other.html --points", 2)
    assert "'CTGAN' is not a synthesizer of related tables" in run("compare shop -o other.html -s CTGAN", 1)


@pytest.fixture
def orphans(real):
    """The first customer with orders is gone. Returns the numbers of their orders and lines."""
    gone = real["orders"].customer_id.iloc[0]
    write_table(real["customers"][real["customers"].customer_id != gone], "shop/customers.tsv")
    orders = real["orders"].order_id[real["orders"].customer_id == gone]
    return len(orders), real["lines"].order_id.isin(orders).sum()


@pytest.mark.parametrize("command", ["synthesize shop -o out", "compare shop -o out.html"])
def test_orphans_are_refused_with_an_option_as_the_remedy(orphans, command):
    output = run(command, 1)
    assert f"In {orphans[0]} rows of table 'orders'" in output and "with --drop-orphans," in output


def test_orphans_are_dropped_with_their_children(orphans):
    output = run("synthesize shop -o out --drop-orphans")
    assert (
        f"Left out {orphans[0]} rows of orders" in output and f"{orphans[1]} rows of lines, whose" in output
    )
    assert_keys_are_valid(read("out"))
    assert "is for related tables" in run("synthesize shop/orders.csv -o one.csv --drop-orphans", 2)


def test_an_orphan_does_not_hide_keys_that_are_text_in_one_file_and_numbers_in_another():
    Path("codes").mkdir()
    write_table(pd.DataFrame({"site_id": [f"{n:03}" for n in range(99, 140)], "m": 1}), "codes/sites.csv")
    write_table(pd.DataFrame({"site_id": [*range(100, 140)] * 2 + [999], "n": 1}), "codes/visits.csv")
    assert "such as '999', that table 'sites' lacks" in run("fit codes -o model.pkl", 1)


def test_remedies_name_options_and_notes_follow_their_table():
    Path("few").mkdir()
    write_table(pd.DataFrame({"site_id": range(12), "beds": range(50, 62)}), "few/sites.csv")
    Path("few/visits.csv").write_text("site_id,cost\n3,NA\n" + "".join(f"{n % 12},{n}\n" for n in range(90)))
    output = run("fit few -o model.pkl")
    assert "Reading visits\nNote: In column 'cost'" in output
    assert "name it in --keep-table." in output and "pass --no-unit." in output
    assert "name it in --keep-table. If" in run("compare few -o out.html", 1)
    assert "--keep-table names 'site'" in run("fit few -o model.pkl --keep-table site", 1)


@pytest.mark.parametrize("is_a_key", [False, True])
def test_a_mark_for_missing_among_keys_is_missing_unless_the_parent_has_it(is_a_key):
    Path("air").mkdir()
    tails = [f"N{n}X" for n in range(40)]
    write_table(pd.DataFrame({"tail": tails + ["NA"] * is_a_key, "seats": 9}), "air/planes.csv")
    write_table(pd.DataFrame({"tail": tails * 4 + ["NA"] * 40, "delay": 1}), "air/flights.csv")
    assert "flights.tail -> planes.tail" in run("synthesize air -o out")
    assert read("out")["flights"]["tail"].isna().mean() == pytest.approx(0 if is_a_key else 0.2, abs=0.05)
