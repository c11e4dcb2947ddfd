"""Bring the state of a synthesizer saved in an earlier format up to date."""

import string
from typing import Any

import pandas as pd

from sdv_nogan2.made_up.numbering import Numbering
from sdv_nogan2.made_up.serials import Serials
from sdv_nogan2.made_up.shapes import Codes, Shape
from sdv_nogan2.people.protection import MadeUp, Protection


def from_format_1(state: dict[str, Any]) -> dict[str, Any]:
    """It knew no units, and each plain key's transformer made and counted its own values."""
    processor = state["_data_processor"]
    processor.public = []
    made_up, n_issued = [], {}
    for name, keys in processor.own_keys.items() if processor.fitted else ():
        maker: Serials | Codes
        if keys.is_number:
            maker = Serials(Numbering.of_range(0, min(keys.capacity, 2**24), min(keys.capacity, 2**62)))
        else:
            maker = Codes.of_shape(Shape.scattered([*"sdv-id-", *[string.ascii_letters] * 6], pd.Index([])))
        made_up.append(MadeUp(name, "an id in the metadata", maker, dtype=processor._dtypes[name]))
        n_issued[name] = keys.n_made
    return state | {
        "unit": None,
        "public_columns": None,
        "_protection": Protection(made_up),
        "_n_issued": n_issued,
    }
