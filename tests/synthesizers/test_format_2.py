"""Files of format 2, which are never made again: every later version must load them.

`saved/make_format_2.py` says how each was made.
"""

import gzip
import json
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import load, sdv_versions
from sdv_nogan2.model.saved import format_2, records
from sdv_nogan2.sdv_versions import unwrap
from tests.synthesizers.saved import make_format_2 as made_from
from tests.synthesizers.support import given, people, sample

pytestmark = [
    pytest.mark.skipif(not sdv_versions.IS_SDV_2, reason="SDV 1.38 cannot read what SDV 2 saved"),
    pytest.mark.filterwarnings("ignore::sdv.errors.SDVVersionWarning"),
]


@pytest.fixture
def saved(tmp_path):
    def loaded(name):
        path = tmp_path / "model.pkl"
        path.write_bytes(gzip.decompress((made_from.HERE / f"{name}_format_2.pkl.gz").read_bytes()))
        return pickle.loads(pickle.dumps(load(path)))

    return loaded


def test_every_record_is_as_it_was_or_has_an_upgrade():
    fixed = json.loads((made_from.HERE / "fields_format_2.json").read_text())
    current = records.field_names()
    unchanged = {kind: names for kind, names in fixed.items() if kind not in format_2.UPGRADES}
    assert {kind: current[kind][: len(names)] for kind, names in unchanged.items()} == unchanged
    files = made_from.HERE.glob("*_format_2.pkl.gz")
    words = [word for file in files for _, word, _ in pickletools.genops(gzip.decompress(file.read_bytes()))]
    assert set(fixed) <= {word for word in words if isinstance(word, str)}


def test_people(saved):
    real = made_from.payments()
    rows = sample(saved("people"), len(real))
    assert rows.dtypes.equals(real.dtypes) and rows["at"].is_monotonic_increasing and rows.row.is_unique
    assert rows.c0.str.fullmatch(r"KD-\d{7}").all() and not rows.c0.isin(real.c0).any()
    assert (rows.groupby("c0")[["c1", "birthday", "income"]].nunique() == 1).all(axis=None)
    assert rows.c0.nunique() == pytest.approx(200, rel=0.15) and rows.income.corr(rows.paid) > 0.7


def test_structure(saved):
    rows = sample(saved("structure"), 1200)
    assert (rows.fee == made_from.FEES[rows.grade.astype(int), rows.step.astype(int)]).mean() > 0.98
    assert ((rows["size"] == "small") == (rows.area <= 80))[rows["size"].notna()].mean() > 0.995
    assert rows["size"].isna().sum() == 60
    assert (np.hypot(rows.lat - 46, rows.lon - 7) < 0.075).mean() < 0.02
    assert (rows.rent % 1000 == 0).mean() == pytest.approx(0.37, abs=0.07)
    assert (rows.lit == (rows.left != rows.right)).mean() == pytest.approx(0.9, abs=0.05)


def test_panels_and_uniqueness(saved):
    assert (sample(saved("panel"), 500).groupby("firm_id").year.diff().dropna() == 1).mean() > 0.95
    assert not sample(saved("unique"), 600).duplicated(["shop", "week"]).any()


def test_a_units_uneven_times_end_where_its_rules_expect(saved):
    rows = sample(saved("spells"), 20_000)
    assert (rows.start < rows.stop).mean() > 0.995
    last_stops = rows.groupby("patient").stop.shift()
    is_last = ~rows.patient.duplicated(keep="last") & last_stops.notna()
    assert (rows.start == last_stops)[is_last].mean() > 0.83


def test_constraints_and_transformers(saved):
    synthesizer = saved("constraints")
    rows = sample(synthesizer, 600)
    synthesizer.validate_constraints(rows)
    assert (rows.total == rows.low + rows.packs).all() and not (rows.pay > rows.cap).any()
    assert rows.ref.is_unique and rows.ref.str.fullmatch(r"K\d{4}").all() and rows.phone.nunique() > 500
    assert type(synthesizer.get_transformers()["member"]).__name__ == "OneHotEncoder"


@pytest.mark.parametrize("name", ["moments", "terms", "private"])
def test_other_engines(saved, name):
    synthesizer, real = saved(name), people(600)
    rows = sample(synthesizer, 2000)
    assert rows.age.corr(rows.pay) == pytest.approx(real.age.corr(real.pay), abs=0.1)
    assert rows.pay.mean() == pytest.approx(real.pay.mean(), rel=0.05)
    assert given(synthesizer, 200, group="b").pay.mean() > rows.pay.mean() + 5000


def test_the_privacy_ledger(saved):
    assert saved("private").get_privacy_ledger().attrs["rows"] == pytest.approx(3000, abs=100)


def test_totals(saved):
    rows = sample(saved("beta_ipf"), 600)
    assert rows.group.value_counts().to_dict() == {"a": 100, "b": 300, "c": 100, "d": 100}
    assert (rows.age >= 70).sum() == 60


def test_sequences(saved):
    rows = unwrap(saved("sequential").sample_sequences(200))
    before, is_later = rows.groupby("patient").shift(), rows.patient.duplicated()
    assert rows.patient.nunique() == 200 and (rows.start == before.stop)[is_later].all()
    assert rows.weight.corr(before.weight) > 0.95 and (rows.ward == before.ward)[is_later].mean() > 0.6


@pytest.mark.parametrize("name", ["multi_table", "ties"])
def test_related_tables(saved, name):
    tables = saved(name).sample_scale(1.0)
    lines = tables["lines"].merge(tables["products"]).merge(tables["orders"]).merge(tables["customers"])
    assert len(lines) == len(tables["lines"]) and (lines.unit_price == lines.price).all()
    assert (lines.groupby("order_id").amount.transform("sum") - lines.total).abs().max() < 0.006
    assert (lines.placed >= lines.signed_up).all()
    if name == "multi_table":
        assert (lines.sent_to == lines.email).all()
        pd.testing.assert_frame_equal(tables["products"], made_from.stores()["products"])
