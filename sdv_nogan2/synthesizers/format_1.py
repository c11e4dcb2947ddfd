"""Read a format 1 file, which held the synthesizer's own attributes and SDV's objects, into format 2's payload.

The private names here are those in the files, so no later SDV can change them.
"""

import string
import sys
from typing import Any

import pandas as pd

from sdv_nogan2.columns.made_up.numbering import Numbering
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes, Shape
from sdv_nogan2.columns.people.makers import Maker
from sdv_nogan2.columns.people.protection import MadeUp, Protection
from sdv_nogan2.model.saved.format_1 import model_payload
from sdv_nogan2.model.saved.records import pack
from sdv_nogan2.synthesizers.sdv_private import provenance_of
from sdv_nogan2.synthesizers.transformers import Generated, is_generator

_PARAMETERS = (
    "enforce_min_max_values",
    "enforce_rounding",
    "locales",
    "privacy",
    "random_state",
    "n_jobs",
    "verbose",
    "loss",
    "terms",
    "runs",
    "marginals",
    "beta",
    "smoothing",
    "structural_zeros",
)


class Processor:
    """Holds the attributes that SDV's data processor had."""


class UniqueKeys:
    """Holds the attributes that the transformer of a plain key had."""

    n_made: int


def provide_classes() -> None:
    """The files name these classes by the modules that held them."""
    for name in ("processor", "keys"):
        sys.modules[f"{__package__}.{name}"] = sys.modules[__name__]


def to_format_2(state: dict[str, Any]) -> dict[str, Any]:
    fields = vars(state["_data_processor"]._hyper_transformer)["field_transformers"]
    return {
        "metadata": state["_original_metadata"].to_dict(),
        "parameters": {name: state[name] for name in _PARAMETERS if name in state},
        "info": list(provenance_of(state)),
        "constraints": [
            *(("CHAINED", constraint) for constraint in state["_chained_constraints"]),
            *(("CHECKED", constraint) for constraint in state["_reject_sampling_constraints"]),
        ],
        "transformers": {key: one for key, one in fields.items() if one and not isinstance(one, UniqueKeys)},
        "fit": _fit(state) if state["_fitted"] else None,
    }


def _fit(state: dict[str, Any]) -> dict[str, Any]:
    processor = state["_data_processor"]
    made_up = []
    n_issued = {}
    sequence = []
    for transformer in processor._hyper_transformer._transformers_sequence:
        name = transformer.columns[0]
        if isinstance(transformer, UniqueKeys):
            made_up.append(_plain_key(transformer, processor))
            n_issued[name] = transformer.n_made
        elif is_generator(transformer):
            made_up.append(_generated(transformer, processor))
            n_issued[name] = state["_n_calls"]
        else:
            sequence.append(transformer)

    model = model_payload(state["_model"], state.get("_calibrated"), state.get("_is_reweighted", False))
    columns = [codec["name"] for codec in model["codecs"][: model["n_shown"]]]
    columns += [one.name for one in made_up]
    transformed = {name for one in sequence for name in one.columns} & set(processor._dtypes.index)
    dtypes = {name: processor._dtypes[name] for name in transformed - set(processor.formatters)}
    return {
        "model": model | {"columns": columns, "protection": pack(Protection(made_up))},
        "labels": state["_labels"],
        "transformers": {"sequence": sequence, "formatters": processor.formatters, "dtypes": dtypes},
        "replaced": [name for name in state["_labels"] if name in transformed or name not in columns],
        "n_calls": state["_n_calls"],
        "n_issued": n_issued,
    }


def _plain_key(keys: Any, processor: Any) -> MadeUp:
    name = keys.columns[0]
    return MadeUp(
        name, "an id in the metadata", _key_maker(keys), dtype=processor._dtypes[name], is_unique=True
    )


def _generated(transformer: Any, processor: Any) -> MadeUp:
    name = transformer.columns[0]
    return MadeUp(
        name,
        "by its transformer",
        Generated(transformer),
        dtype=processor._dtypes[name],
        is_unique=name in processor._keys,
        is_sequential=True,
    )


def _key_maker(keys: Any) -> Maker:
    if keys.is_number:
        return Serials(Numbering.of_range(0, min(keys.capacity, 2**24), min(keys.capacity, 2**62)))
    return Codes.of_shape(Shape.scattered([*"sdv-id-", *[string.ascii_letters] * 6], pd.Index([])))
