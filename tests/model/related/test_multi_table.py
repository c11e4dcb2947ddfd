import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from rdt.transformers import AnonymizedFaker
from scipy.stats import ks_2samp
from sdmetrics.reports.multi_table import DiagnosticReport
from sdv import cag
from sdv.errors import SamplingError, SynthesizerInputError
from sdv.metadata import Metadata

from sdv_nogan2 import InputError, NoGAN2MultiTableSynthesizer, detect_metadata, load
from sdv_nogan2.model.related import sampling
from sdv_nogan2.sdv_versions import IS_SDV_2
from tests.model.related.support import assert_same, fitted, metadata_of, shop


@pytest.fixture(scope="module")
def real():
    return shop()


@pytest.fixture(scope="module")
def synthesizer(real):
    return fitted(real)


@pytest.fixture(scope="module")
def sample(synthesizer):
    synthesizer.reset_sampling()
    return synthesizer.sample_scale(2.0)


def children(tables, parent, child, key):
    return tables[parent][key].map(tables[child][key].value_counts()).fillna(0)


def test_keys_are_valid_and_made_up(real, sample):
    metadata_of(real).validate_data(sample)
    assert len(sample["customers"]) == 600
    for name, key in (("customers", "customer_id"), ("orders", "order_id"), ("products", "product_id")):
        assert not sample[name][key].isin(real[name][key]).any()
    for name in real:
        pd.testing.assert_series_equal(sample[name].dtypes, real[name].dtypes)


@pytest.mark.parametrize(
    "link",
    [
        ("customers", "orders", "customer_id"),
        ("orders", "lines", "order_id"),
        ("products", "lines", "product_id"),
    ],
)
def test_numbers_of_children(real, sample, link):
    assert ks_2samp(children(real, *link), children(sample, *link)).statistic < 0.12


def test_children_follow_both_parents(sample):
    counts = children(sample, "customers", "orders", "customer_id").groupby(sample["customers"].tier).mean()
    assert counts.to_dict() == pytest.approx({"basic": 1.5, "gold": 5}, abs=0.6)
    lines = sample["lines"].merge(sample["orders"]).merge(sample["customers"]).merge(sample["products"])
    fancy = (lines.kind == "fancy").groupby(lines.tier).mean()
    assert fancy.to_dict() == pytest.approx({"basic": 0.2, "gold": 0.8}, abs=0.12)


def assert_rules_hold(sample):
    orders, lines = sample["orders"].merge(sample["customers"]), sample["lines"].merge(sample["products"])
    assert orders.placed.between(orders.signed_up, orders.left).all()
    assert (orders.groupby("customer_id").placed.diff().dropna() >= pd.Timedelta(0)).all()
    assert (lines.unit_price == lines.price).all()
    np.testing.assert_allclose(lines.amount, lines.unit_price * lines.units, atol=0.006)
    np.testing.assert_allclose(orders.total, orders.order_id.map(lines.groupby("order_id").amount.sum()))
    np.testing.assert_allclose(orders.tax, orders.total * 0.2, atol=0.01)


def test_rules_across_tables_hold(synthesizer, sample):
    assert_rules_hold(sample)
    rules = set(synthesizer.get_rules().Rule)
    assert {"placed >= customer_id > signed_up", "total = sum of amount over its rows of lines"} <= rules


def test_sdv_diagnostic(real):
    tables = {"customers": real["customers"], "orders": real["orders"].drop(columns=["total", "tax"])}
    report = DiagnosticReport()
    report.generate(tables, fitted(tables).sample_scale(), metadata_of(tables).to_dict(), verbose=False)
    assert report.get_score() == 1


def test_a_kept_table_passes_through(real):
    sample = fitted(real, keep_tables=["products"]).sample_scale(0.5)
    pd.testing.assert_frame_equal(sample["products"], real["products"])
    assert_rules_hold(sample)


def test_saving_and_seeds(real, synthesizer, tmp_path):
    synthesizer.reset_sampling()
    first = synthesizer.sample_scale(0.2)
    synthesizer.save(path := tmp_path / "shop.pkl")
    second = synthesizer.sample_scale(0.2)
    assert not second["customers"].customer_id.isin(first["customers"].customer_id).any()
    loaded = load(path)
    assert_same(loaded.sample_scale(0.2), second)
    loaded.reset_sampling()
    assert_same(loaded.sample_scale(0.2), first)
    loaded.set_random_state(7)
    assert not loaded.sample_scale(0.2)["customers"].equals(first["customers"])
    assert loaded.get_info()["is_fit"]
    assert not any(key.encode() in path.read_bytes() for key in real["customers"].customer_id)


@pytest.mark.skipif(not IS_SDV_2, reason="SDV 1.38 samples by scale alone")
@pytest.mark.parametrize(("table", "n_rows"), [("customers", 1), ("orders", 77), ("lines", 500)])
def test_the_main_table_has_exactly_its_rows(real, synthesizer, table, n_rows):
    sample = synthesizer.sample(n_rows, table)
    assert len(sample[table]) == n_rows
    metadata_of(real).validate_data(sample)


def test_files(real, synthesizer, tmp_path, monkeypatch):
    sample = synthesizer.sample_scale(0.1, output_folder_path=tmp_path / "at once")
    assert len(pd.read_csv(tmp_path / "at once" / "lines.csv")) == len(sample["lines"])
    with pytest.raises(InputError, match="already exists"):
        synthesizer.sample_scale(0.1, output_folder_path=tmp_path / "at once")
    monkeypatch.setattr(sampling, "_CHUNK_ROWS", 1500)
    synthesizer.sample_to_folder(tmp_path / "streamed", 1.0)
    streamed = {name: pd.read_csv(tmp_path / "streamed" / f"{name}.csv") for name in real}
    assert len(streamed["customers"]) == 300
    metadata_of(real).validate_data(streamed)


def test_bad_input(real):
    synthesizer = NoGAN2MultiTableSynthesizer(metadata_of(real))
    with pytest.raises(SamplingError):
        synthesizer.sample_scale()
    with pytest.raises(InputError, match="'orders'.*'customer_id'.*drop_unknown_references"):
        synthesizer.fit(real | {"customers": real["customers"][5:]})
    with pytest.raises(InputError, match="a DataFrame for each"):
        synthesizer.fit({"customers": real["customers"]})
    with pytest.raises(InputError, match="scale"):
        synthesizer.sample_scale(0)
    with pytest.raises(InputError, match="no table 'nothing'"):
        synthesizer.set_table_parameters("nothing", {})
    with pytest.raises(SynthesizerInputError, match="table_name"):
        synthesizer.add_constraints([cag.FixedIncrements("units", 1)])


def test_one_to_one_null_keys_and_a_repeated_key(real, rng):
    customers, orders = real["customers"], real["orders"][["order_id", "customer_id"]]
    profiles = (
        customers[["customer_id"]].sample(frac=0.6, random_state=0).assign(height=rng.normal(170, 9, 180))
    )
    notes = orders.sample(400, replace=True, random_state=0).assign(stars=rng.integers(1, 6, 400))
    calls = pd.DataFrame(
        {"customer_id": customers.customer_id.sample(500, replace=True, random_state=0).to_numpy()}
    )
    calls = calls.assign(minutes=rng.gamma(2, 3, 500)).mask(np.c_[rng.random(500) < 0.3, np.zeros(500, bool)])
    tables = {"customers": customers, "orders": orders, "profiles": profiles, "notes": notes, "calls": calls}
    sample = fitted(tables).sample_scale()
    metadata_of(tables).validate_data(sample)
    assert sample["profiles"].customer_id.is_unique and len(sample["profiles"]) == pytest.approx(180, abs=2)
    assert sample["calls"].customer_id.isna().mean() == pytest.approx(
        calls.customer_id.isna().mean(), abs=0.02
    )
    assert len(sample["notes"].merge(sample["orders"])) == len(sample["notes"])


def test_a_table_of_nothing_but_links_has_each_pair_once(real, rng):
    pairs = real["customers"][["customer_id"]].merge(real["products"][["product_id"]], how="cross")
    tables = {name: real[name] for name in ("customers", "products")} | {
        "likes": pairs.sample(1500, random_state=0)
    }
    likes = fitted(tables).sample_scale()["likes"]
    assert len(likes) == pytest.approx(1500, rel=0.05) and not likes.duplicated().any()


class NoEarlyOrders(cag.ProgrammableConstraint):
    """It spans tables."""

    def transform(self, data):
        return data

    def get_updated_metadata(self, metadata):
        return metadata

    def reverse_transform(self, data):
        return data

    def is_valid(self, data):
        valid = {name: pd.Series(True, frame.index) for name, frame in data.items()}
        return valid | {"orders": data["orders"].placed >= data["customers"].signed_up.min()}


def test_constraints_parameters_and_transformers(real, tmp_path):
    tables = real | {
        "lines": real["lines"].assign(boxes=lambda one: one.units * 5, most=lambda one: one.units + 3)
    }
    synthesizer = NoGAN2MultiTableSynthesizer(metadata_of(tables))
    constraints = [cag.FixedIncrements("boxes", 5, "lines"), cag.Inequality("units", "most", True, "lines")]
    synthesizer.add_constraints([NoEarlyOrders(), *constraints])
    synthesizer.set_table_parameters(
        "products", {"public_columns": ["price"], "default_distribution": "norm"}
    )
    synthesizer.update_transformers(
        "customers", {"customer_id": AnonymizedFaker("misc", "uuid4", cardinality_rule="unique")}
    )
    synthesizer.fit(tables)
    synthesizer.save(tmp_path / "shop.pkl")
    loaded = load(tmp_path / "shop.pkl")
    sample = loaded.sample_scale()
    loaded.validate_constraints(sample)
    assert len(loaded.get_constraints()) == 3
    assert (sample["lines"].boxes % 5 == 0).all() and (sample["lines"].units < sample["lines"].most).all()
    assert sample["products"].price.isin(real["products"].price).all()
    assert (sample["orders"].customer_id.str.len() == 36).all()
    assert loaded.get_table_parameters("products")["synthesizer_parameters"]["public_columns"] == ["price"]
    with pytest.raises(Exception, match="FixedIncrements"):
        loaded.validate_constraints(sample | {"lines": sample["lines"].assign(boxes=1)})


def test_privacy_counts_root_entities(real, rng, tmp_path):
    """One customer's forty orders share an amount and a note. As rows, they would look like a crowd."""
    orders = real["orders"][["order_id", "customer_id"]].assign(
        paid=rng.gamma(2, 20, len(real["orders"])).round(2)
    )
    orders["note"] = [f"Left with the neighbour at number {n}" for n in range(len(orders))]
    heavy = pd.DataFrame({"order_id": np.arange(40), "customer_id": orders.customer_id[0], "paid": 98_765.43})
    orders = pd.concat([orders, heavy.assign(note="Ring twice for the night nurse")], ignore_index=True)
    tables = {"customers": real["customers"], "orders": orders}
    (synthesizer := fitted(tables)).save(tmp_path / "shop.pkl")
    sample = synthesizer.sample_scale(5)
    assert sample["orders"].paid.max() < 2000
    assert children(sample, "customers", "orders", "customer_id").max() < 25
    assert b"night nurse" not in (tmp_path / "shop.pkl").read_bytes()


def test_few_roots_are_warned_of(rng):
    tables = {"stores": pd.DataFrame({"store_id": np.arange(6), "area": rng.integers(100, 900, 6)})}
    tables["sales"] = pd.DataFrame({"store_id": rng.integers(6, size=90), "paid": rng.gamma(2, 9, 90)})
    with pytest.warns(UserWarning, match="just 6 rows of 'stores'.*keep_tables"):
        fitted(tables)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=8)
@given(st.integers(0, 10**6))
@example(133)
@example(138)
def test_any_schema_gives_valid_tables(seed):
    rng, tables, described, relationships = np.random.default_rng(seed), {}, {}, []
    for number in range(rng.integers(2, 6)):
        name, n_rows = f"t{number}", int(rng.choice([1, 2, 7, 40, 120]))
        options = {
            "number": (rng.normal(size=n_rows).round(rng.integers(4)), "numerical"),
            "whole": (pd.array(rng.integers(50, size=n_rows), "Int64"), "numerical"),
            "label": (rng.choice(["a", "b", "c"], n_rows), "categorical"),
            "flag": (rng.random(n_rows) < 0.5, "boolean"),
            "stamp": (
                pd.to_datetime(rng.integers(1e9, 1.1e9, n_rows), unit="s", utc=rng.random() < 0.5),
                "datetime",
            ),
        }
        options = {column: one for column, one in options.items() if rng.random() < 0.5}
        frame = pd.DataFrame({column: values for column, (values, _) in options.items()}, index=range(n_rows))
        frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0, 0.3])).assign(id=np.arange(n_rows))
        for link in range(rng.integers(1, 3) if number else 0):
            parent = f"t{rng.integers(number)}"
            keys = pd.Series(rng.integers(len(tables[parent]), size=n_rows))
            frame[f"to{link}"] = keys.mask(rng.random(n_rows) < rng.choice([0, 0.3]))
            names = {"parent_table_name": parent, "child_table_name": name}
            relationships.append(names | {"parent_primary_key": "id", "child_foreign_key": f"to{link}"})
        columns = {column: {"sdtype": options.get(column, (0, "id"))[1]} for column in frame}
        tables[name], described[name] = frame, {"columns": columns, "primary_key": "id"}
    metadata = Metadata.load_from_dict({"tables": described, "relationships": relationships})
    sample = fitted(tables, metadata).sample_scale(float(rng.choice([0.1, 1, 3])))
    for one in relationships:
        keys, parents = (
            sample[one["child_table_name"]][one["child_foreign_key"]],
            sample[one["parent_table_name"]].id,
        )
        assert parents.is_unique and keys.dropna().isin(parents).all()
        assert not keys.hasnans or tables[one["child_table_name"]][one["child_foreign_key"]].hasnans
    assert all(list(sample[name]) == list(tables[name]) for name in tables)


def test_metadata_is_detected_for_several_tables_and_the_fit_is_summarised(real):
    synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(real), keep_tables=["products"])
    synthesizer.fit(real)
    assert synthesizer.get_table_summary().fillna("").to_numpy().tolist() == [
        ["customers", len(real["customers"]), ""],
        ["orders", len(real["orders"]), "customers"],
        ["lines", len(real["lines"]), "orders"],
    ]
    made_up = synthesizer.get_made_up_columns()[["Table", "Column", "Treatment"]].to_numpy().tolist()
    assert made_up == [["customers", "customer_id", "made up"], ["orders", "order_id", "made up"]]
