"""Generated tables of mixed dtypes."""

import pickle

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer
from tests.synthesizers.support import fit, remaining, sample

MAKERS = {
    "float": lambda z: pd.Series(z * 1e-9),
    "money": lambda z: pd.Series(np.exp(3 * z).round(2)),
    "single": lambda z: pd.Series(z.round(1), dtype="float32"),
    "heap": lambda z: pd.Series(np.maximum(z, 0.5) - 0.5),
    "count": lambda z: pd.Series((z * 3).astype(int), dtype="Int16"),
    "wide": lambda z: pd.Series((np.tanh(z) * 9e18).astype(np.int64), dtype="Int64"),
    "flag": lambda z: pd.Series(z > 1, dtype="boolean"),
    "word": lambda z: pd.Series((z * 2).round().astype(str)),
    "label": lambda z: pd.Series((z * 40).round().astype(str), dtype="category"),
    "stamp": lambda z: pd.Series(pd.to_datetime((z * 1e8).round(), unit="s", utc=True)),
}


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shared = rng.normal(size=draw(st.sampled_from([3, 12, 60, 400])))
    columns = {}
    for number, kind in enumerate(draw(st.lists(st.sampled_from(list(MAKERS)), min_size=1, max_size=6))):
        values = MAKERS[kind](shared + draw(st.sampled_from([0, 0.3, 3])) * rng.normal(size=len(shared)))
        columns[f"{kind} {number}"] = values.mask(
            rng.random(len(shared)) < draw(st.sampled_from([0, 0.02, 0.5]))
        )
    return pd.DataFrame(columns)


@settings(max_examples=80)
@given(tables(), st.sampled_from([NoGAN2Synthesizer, BetaIPFSynthesizer]))
def test_what_every_sample_keeps(frame, cls):
    synthesizer = fit(cls, frame)
    loaded = pickle.loads(pickle.dumps(synthesizer))
    rows = sample(synthesizer, len(frame))
    pd.testing.assert_frame_equal(sample(loaded, len(frame)), rows)
    treatments = synthesizer.get_column_summary().set_index("Column").Treatment
    for name, column in frame.items():
        assert abs(rows[name].isna().sum() - column.isna().sum()) <= 2
        if "made up" in treatments[name]:
            counts = column.value_counts()
            assert rows[name].dtype.name == column.dtype.name
            assert treatments[name] == "made up" or set(counts.index[counts >= 5]) <= set(rows[name])
            continue
        assert rows[name].dtype == column.dtype
        if treatments[name] == "fixed by a rule" and column.dtype.kind in "Ob":
            assert set(rows[name].dropna()) == set(column.dropna())
        elif column.dtype.kind in "Ob":
            assert (
                rows[name].value_counts().sub(column.value_counts(), fill_value=0).abs().fillna(0).le(4).all()
            )
            assert set(rows[name].dropna()) <= set(column.dropna())
        else:
            assert rows[name].dropna().between(column.min(), column.max()).all()


@settings(max_examples=20)
@given(tables())
def test_known_columns_come_back_intact(frame):
    known = frame.iloc[:, ::-2]
    rows = remaining(fit(NoGAN2Synthesizer, frame), known)
    pd.testing.assert_frame_equal(rows[known.columns], known)
