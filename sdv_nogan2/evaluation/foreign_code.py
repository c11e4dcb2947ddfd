"""Calling SDV's reports and other people's synthesizers without their side effects."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def contained(seed: int) -> Iterator[None]:
    """Seed NumPy's global generator, which they draw from, and put it back afterwards.

    Also hides the warnings that concern how they were called from here, which a user cannot act on.
    """
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(seed)  # noqa: NPY002
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)
            warnings.filterwarnings("ignore", "We strongly recommend saving the metadata")
            # A training half seldom covers the range that was detected on the whole table.
            warnings.filterwarnings("ignore", "The training data does not cover the full range")
            # PAR says this of a table of its own, in which it has moved the context.
            warnings.filterwarnings("ignore", "The metadata lists columns in a different order")
            yield
    finally:
        np.random.set_state(state)  # noqa: NPY002
