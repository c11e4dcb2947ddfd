"""A fit that is nearly all noise says so, and a useful one does not."""

import warnings

import numpy as np
import pandas as pd
import pytest

from sdv_nogan2 import DPNoGAN2Synthesizer
from tests.synthesizers.support import describe, fit


def noise_warnings(frame, metadata=None, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        fit(DPNoGAN2Synthesizer, frame, metadata, **{"unit": False} | options)
    return [str(one.message) for one in caught if "nearly all noise" in str(one.message)]


def scores(n_rows, n_columns):
    return pd.DataFrame(np.random.default_rng(0).integers(0, 100, (n_rows, n_columns))).add_prefix("q")


@pytest.mark.parametrize("has_domain", [True, False])
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "epsilon", "n_warnings"),
    [(100, 60, 1, 1), (1000, 4, 0.003, 1), (5000, 3, 1, 0), (400, 4, 10, 0)],
)
def test_the_warning_follows_rows_columns_and_epsilon(n_rows, n_columns, epsilon, n_warnings, has_domain):
    frame = scores(n_rows, n_columns)
    domain = dict.fromkeys(frame, (0, 99)) if has_domain else None
    said = noise_warnings(frame, epsilon=epsilon, domain=domain)
    assert len(said) == n_warnings
    assert all("larger epsilon" in message for message in said)


def test_many_rows_of_few_units_are_noise():
    frame = scores(6000, 4).assign(person=np.arange(6000) % 10)
    assert len(noise_warnings(frame, describe(frame, person="id"), epsilon=1, unit="person")) == 1


def test_columns_of_notes_that_are_withheld_are_not_noise():
    notes = [f"note {row}" for row in range(5000)]
    assert noise_warnings(scores(5000, 1).assign(first=notes, second=notes), epsilon=1) == []
