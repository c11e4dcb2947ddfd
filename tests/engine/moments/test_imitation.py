import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import NoGAN2Synthesizer
from sdv_nogan2.engine.moments import engine as moments_engine
from tests.synthesizers.support import fit, given


def test_conditions_on_any_column_share_one_round_of_swaps(monkeypatch):
    rng = np.random.default_rng(0)
    is_rare, x = rng.random(1500) < 0.04, rng.normal(size=1500)
    real = pd.DataFrame(
        {
            "kind": np.where(is_rare, "rare", "usual"),
            "x": x + 3 * is_rare,
            "side": np.where(x > 0, "up", "down"),
        }
    )
    synthesizer, sizes, resample = fit(NoGAN2Synthesizer, real, loss="moments"), [], moments_engine.resample

    def counted(model, initial, *others):
        sizes.append(len(initial))
        return resample(model, initial, *others)

    monkeypatch.setattr(moments_engine, "resample", counted)
    for name, value in (("kind", "rare"), ("side", "down")):
        rows = given(synthesizer, 1000, **{name: value})
        assert rows["x"].mean() == pytest.approx(real.loc[real[name] == value, "x"].mean(), abs=0.25)
    assert len(sizes) == 1
