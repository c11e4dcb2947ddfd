import numpy as np
import pytest

from sdv_nogan2 import BetaIPFSynthesizer, NoGAN2Synthesizer


@pytest.fixture(params=[NoGAN2Synthesizer, BetaIPFSynthesizer], ids=["NoGAN2", "BetaIPF"])
def cls(request):
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(2024)
