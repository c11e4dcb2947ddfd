"""The synthesizers in a comparison, however the caller names them."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

import cloudpickle

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.data_shapes import DataShape

REAL = "Real training half"
SHUFFLED = "Shuffled columns"
REFERENCES = (REAL, SHUFFLED)

DEFAULT_SYNTHESIZERS = {
    DataShape.TABLE: ("NoGAN2", "CTGAN", "GaussianCopula"),
    DataShape.SEQUENCES: ("NoGAN2", "PAR"),
    DataShape.RELATED: ("NoGAN2", "HMA"),
}
# By name, the path of each class without its last word.
_CLASSES = {
    DataShape.TABLE: {name: f"sdv_nogan2.{name}" for name in ("NoGAN2", "BetaIPF", "DPNoGAN2")}
    | {name: f"sdv.single_table.{name}" for name in ("CTGAN", "TVAE", "CopulaGAN", "GaussianCopula")},
    DataShape.SEQUENCES: {"NoGAN2": "sdv_nogan2.NoGAN2Sequential", "PAR": "sdv.sequential.PAR"},
    DataShape.RELATED: {"NoGAN2": "sdv_nogan2.NoGAN2MultiTable", "HMA": "sdv.multi_table.HMA"},
}
_USUAL_EPSILON = 1.0
"""For "DPNoGAN2" by name. A comparison is itself not private, so this spends nobody's budget."""


@dataclass(frozen=True)
class Entrant:
    """A label, and a synthesizer's class, instance, or function of the metadata, with `options` for it."""

    label: str
    source: Any
    options: Mapping[str, Any] = field(default_factory=dict)

    def build(self, metadata: Any, seed: int) -> Any:
        """A synthesizer of our own to fit. A class gets the seed and each option, if it takes them and has none."""
        if _is_instance(self.source):
            # The way SDV saves one, so any synthesizer survives it, constraints and all.
            return cloudpickle.loads(cloudpickle.dumps(self.source))
        parameters = inspect.signature(self.source).parameters.values()
        unset = {one.name for one in parameters if one.default is None or one.default is one.empty}
        offered = {"random_state": seed, **self.options}
        return self.source(metadata, **{name: value for name, value in offered.items() if name in unset})


def entrants_from(synthesizers: Any, shape: DataShape = DataShape.TABLE) -> list[Entrant]:
    """From one synthesizer, a list of them, or a dict of label to synthesizer. None gives the usual ones."""
    items = _items(DEFAULT_SYNTHESIZERS[shape] if synthesizers is None else synthesizers)
    labels = (
        synthesizers if isinstance(synthesizers, Mapping) else [_default_label(item, shape) for item in items]
    )
    labelled = [(str(label), _resolve(item, shape)) for label, item in zip(labels, items, strict=True)]
    if not labelled:
        raise InputError(
            f"No synthesizers to compare. Pass at least one, such as {list(DEFAULT_SYNTHESIZERS[shape])}."
        )
    entrants: dict[str, Entrant] = {}
    for name, source in labelled:
        label, copy = name, 1
        while label in entrants or label in REFERENCES:
            copy += 1
            label = f"{name} ({copy})"
        entrants[label] = Entrant(label, source)
    return list(entrants.values())


def all_make_sequences(synthesizers: Any) -> bool:
    """Of a function that is not known, so it is taken to suit the metadata that it will be given."""

    def makes_sequences(item: Any) -> bool:
        if isinstance(item, str):
            return _plain_name(item) in map(str.lower, _CLASSES[DataShape.SEQUENCES])
        source = getattr(item, "func", item)
        return hasattr(source, "sample_sequential_columns") or not hasattr(source, "fit")

    return synthesizers is None or all(map(makes_sequences, _items(synthesizers)))


def _items(synthesizers: Any) -> list[Any]:
    if isinstance(synthesizers, Mapping):
        return list(synthesizers.values())
    return list(synthesizers) if isinstance(synthesizers, list | tuple) else [synthesizers]


def _plain_name(given: str) -> str:
    return given.lower().removesuffix("synthesizer")


def _resolve(item: Any, shape: DataShape) -> Any:
    if isinstance(item, str):
        given, _, epsilon = item.partition(":")
        for name, path in _CLASSES[shape].items():
            if _plain_name(given) == name.lower():
                home, _, kind = path.rpartition(".")
                source = getattr(import_module(home), f"{kind}Synthesizer")
                if name == "DPNoGAN2" and re.fullmatch(r"(\d*\.?\d+)?", epsilon):
                    return partial(source, epsilon=float(epsilon or _USUAL_EPSILON))
                if not epsilon:
                    # HMA alone shows its progress unasked.
                    return partial(source, verbose=False) if name == "HMA" else source
    elif callable(item) or _is_instance(item):
        return item
    shown = repr(item) if isinstance(item, str) else f"A {type(item).__name__}"
    hint = " 'DPNoGAN2:0.5' sets its epsilon." if shape is DataShape.TABLE else ""
    raise InputError(
        f"{shown} is not a synthesizer of {shape.value}. Pass an SDV class or instance, or one of "
        f"{list(_CLASSES[shape])}.{hint}"
    )


def _is_instance(source: Any) -> bool:
    return not isinstance(source, type) and hasattr(source, "fit") and hasattr(source, "sample")


def _default_label(item: Any, shape: DataShape) -> str:
    source, epsilon = _resolve(item, shape), "".join(item.partition(":")[1:]) if isinstance(item, str) else ""
    source = source.func if isinstance(source, partial) else source
    name = getattr(source, "__name__", type(source).__name__)
    return (re.sub("(MultiTable|Sequential)?Synthesizer$", "", name) or name) + epsilon
