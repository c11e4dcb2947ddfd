"""The model by itself."""

import subprocess
import sys

import numpy as np
import pandas as pd

from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.model.fitting import fit_table, unchanged
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.declared import Ascending
from tests.synthesizers.support import people


def test_it_fits_samples_completes_and_saves_without_sdv(tmp_path):
    script = f"""
import sys, pandas as pd
from sdv_nogan2.model.fitting import fit_table, unchanged
from sdv_nogan2.model.table import TableModel
frame = pd.DataFrame({{"id": range(200), "kind": list("ab") * 100, "x": [1.5, 9.5] * 100}})
fit_table(frame).model.save({str(tmp_path / "model.pkl")!r})
model = TableModel.load({str(tmp_path / "model.pkl")!r})
assert len(model.sample(50)) == 50 and model.complete(pd.DataFrame({{"kind": ["b"]}})).x[0] == 9.5
assert not {{"sdv", "rdt", "torch"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_given_columns_lead_and_need_no_second_chain():
    frame = people()

    def declare(screened, settings):
        table, wrapper = unchanged(screened, settings)
        return table._replace(declared=[Ascending(["age", "pay"])]), wrapper

    model = fit_table(frame, settings=Settings(given=["pay"]), wrap=declare).model
    assert model.names[model.engine.order[0]] == "pay"
    rows = model.complete(frame[["pay"]])
    assert rows.pay.equals(frame.pay) and abs(rows.age.corr(rows.pay) - frame.age.corr(frame.pay)) < 0.03


def test_filling_a_category_follows_its_row():
    frame = people(3000)
    frame["tier"] = pd.Series(np.where(frame.member, "z", "a")).mask(frame.index % 3 == 0)
    filled = fit_table(frame).model.complete(frame, nulls=Nulls.ARE_OPEN)
    assert (filled.tier == np.where(frame.member, "z", "a")).mean() > 0.99


def test_a_formula_leaves_its_input_free_where_its_result_is_null():
    counts = [2085, 42, 1057, 1585, 72]
    columns = {"tenure": [1, 1, 2, 3, 4], "mortgage": [1, 2, 3, np.nan, np.nan]}
    homes = pd.DataFrame({name: np.repeat(values, counts) for name, values in columns.items()})
    rows = fit_table(homes.sample(frac=1, random_state=0)).model.sample(3000)
    assert abs((rows["tenure"] >= 3).mean() - (homes["tenure"] >= 3).mean()) < 0.01
