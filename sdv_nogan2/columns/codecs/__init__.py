"""A codec turns one column's values into positions in its marginal, and back."""

from sdv_nogan2.columns.codecs.category import CategoryCodec
from sdv_nogan2.columns.codecs.quantity import Formatting, QuantityCodec

__all__ = ["MAX_CATEGORIES", "CategoryCodec", "Codec", "Formatting", "QuantityCodec"]

Codec = CategoryCodec | QuantityCodec

MAX_CATEGORIES = 1_000_000
"""In one column of the user's table."""
