"""Keys that look like SDV's own, made from a counter.

SDV draws each key at random and remembers them all to avoid repeats. Scrambling a counter one-to-one
needs no memory, and is a hundred times quicker.
"""

import string

import numpy as np
import pandas as pd
from rdt.transformers import BaseTransformer

from sdv_nogan2.errors import InputError

_PREFIX = "sdv-id-"
_LETTERS = np.array([ord(letter) for letter in string.ascii_letters], np.uint32)
_N_LETTERS = 6
_TEXT_BITS = 34
_NUMBER_BITS = 24


class UniqueKeys(BaseTransformer):
    """Whole numbers for a numerical column, and otherwise text such as `sdv-id-xKqBte`."""

    IS_GENERATOR = True
    INPUT_SDTYPE = "id"
    SUPPORTED_SDTYPES = ["id", "pii"]

    def __init__(self) -> None:
        super().__init__()
        self.output_properties = {None: {"next_transformer": None}}
        self.n_made = 0

    def reset_randomization(self) -> None:
        super().reset_randomization()
        self.n_made = 0

    def _fit(self, data: pd.Series) -> None:
        dtype = getattr(data.dtype, "numpy_dtype", data.dtype)
        self.is_number = dtype.kind in "iuf"
        self.capacity = 1 << _TEXT_BITS
        if self.is_number:
            self.capacity = int(np.iinfo(dtype).max) + 1 if dtype.kind != "f" else 2 << np.finfo(dtype).nmant

    def _transform(self, data: pd.Series) -> None:
        return None

    def _reverse_transform(self, data: pd.DataFrame) -> np.ndarray:
        if self.n_made + len(data) > self.capacity:
            raise InputError(
                f"Key column {self.get_input_column()!r} can hold only {self.capacity:,} distinct keys, and "
                f"{self.n_made + len(data):,} were asked for. Fit on a wider dtype, or call reset_sampling()."
            )
        counters = np.arange(self.n_made, self.n_made + len(data), dtype=np.uint64)
        self.n_made += len(data)
        if self.is_number:
            return _scramble(counters, min(_NUMBER_BITS, self.capacity.bit_length() - 1), self.random_seed)
        numbers = _scramble(counters, _TEXT_BITS, self.random_seed)
        characters = np.empty((len(data), len(_PREFIX) + _N_LETTERS), np.uint32)
        characters[:, : len(_PREFIX)] = [ord(character) for character in _PREFIX]
        for place in range(len(_PREFIX), characters.shape[1]):
            numbers, digits = np.divmod(numbers, len(_LETTERS))
            characters[:, place] = _LETTERS[digits]
        return characters.view(f"U{characters.shape[1]}").ravel().astype(object)


def _scramble(counters: np.ndarray, n_bits: int, seed: int) -> np.ndarray:
    """Permute the low bits. Adding, multiplying by an odd number and folding can each be undone."""
    mask = np.uint64((1 << n_bits) - 1)
    low = counters
    for multiplier in (0x9E3779B97F4A7C15, 0xD1342543DE82EF95):
        low = ((low + np.uint64(seed)) * np.uint64(multiplier)) & mask
        low ^= low >> np.uint64(n_bits // 2)
    return ((counters & ~mask) | low).astype(np.int64)
