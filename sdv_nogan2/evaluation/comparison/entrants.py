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
_CLASS_PATHS = {
    DataShape.TABLE: {
        "NoGAN2": "sdv_nogan2.NoGAN2Synthesizer",
        "BetaIPF": "sdv_nogan2.BetaIPFSynthesizer",
        "DPNoGAN2": "sdv_nogan2.DPNoGAN2Synthesizer",
        "CTGAN": "sdv.single_table.CTGANSynthesizer",
        "TVAE": "sdv.single_table.TVAESynthesizer",
        "CopulaGAN": "sdv.single_table.CopulaGANSynthesizer",
        "GaussianCopula": "sdv.single_table.GaussianCopulaSynthesizer",
    },
    DataShape.SEQUENCES: {
        "NoGAN2": "sdv_nogan2.NoGAN2SequentialSynthesizer",
        "PAR": "sdv.sequential.PARSynthesizer",
    },
    DataShape.RELATED: {
        "NoGAN2": "sdv_nogan2.NoGAN2MultiTableSynthesizer",
        "HMA": "sdv.multi_table.HMASynthesizer",
    },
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
    if synthesizers is None:
        synthesizers = DEFAULT_SYNTHESIZERS[shape]
    items = _items(synthesizers)
    if not items:
        raise InputError(
            f"No synthesizers to compare. Pass at least one, such as {list(DEFAULT_SYNTHESIZERS[shape])}."
        )
    sources = [_source_of(item, shape) for item in items]
    if isinstance(synthesizers, Mapping):
        names = [str(label) for label in synthesizers]
    else:
        names = [_default_label(item, source) for item, source in zip(items, sources, strict=True)]
    return [Entrant(label, source) for label, source in zip(_distinct_labels(names), sources, strict=True)]


def all_make_sequences(synthesizers: Any) -> bool:
    """Whether each could be fitted to sequences, as the usual ones can."""
    return synthesizers is None or all(_makes_sequences(item) for item in _items(synthesizers))


def _makes_sequences(item: Any) -> bool:
    """Of a function that is not known, so it is taken to suit the metadata that it will be given."""
    if isinstance(item, str):
        return _known_name(item, DataShape.SEQUENCES) is not None
    source = _without_arguments(item)
    return hasattr(source, "sample_sequential_columns") or not hasattr(source, "fit")


def _items(synthesizers: Any) -> list[Any]:
    if isinstance(synthesizers, Mapping):
        return list(synthesizers.values())
    if isinstance(synthesizers, list | tuple):
        return list(synthesizers)
    return [synthesizers]


def _source_of(item: Any, shape: DataShape) -> Any:
    if isinstance(item, str):
        return _source_named(item, shape)
    if callable(item) or _is_instance(item):
        return item
    raise _not_a_synthesizer(f"A {type(item).__name__}", shape)


def _source_named(text: str, shape: DataShape) -> Any:
    """The class that a text such as "ctgan" or "DPNoGAN2:0.5" stands for, with any argument that it needs."""
    given_name, _, epsilon = text.partition(":")
    name = _known_name(given_name, shape)
    is_private = name == "DPNoGAN2"
    is_epsilon_allowed = is_private and re.fullmatch(r"\d*\.?\d+", epsilon)
    if name is None or (epsilon and not is_epsilon_allowed):
        raise _not_a_synthesizer(repr(text), shape)

    module, _, class_name = _CLASS_PATHS[shape][name].rpartition(".")
    source = getattr(import_module(module), class_name)
    if is_private:
        return partial(source, epsilon=float(epsilon or _USUAL_EPSILON))
    if name == "HMA":  # which alone shows its progress unasked
        return partial(source, verbose=False)
    return source


def _known_name(given: str, shape: DataShape) -> str | None:
    """Our spelling of a name that is given in any case, with or without its last word."""
    spellings = {name.lower(): name for name in _CLASS_PATHS[shape]}
    return spellings.get(given.lower().removesuffix("synthesizer"))


def _not_a_synthesizer(shown: str, shape: DataShape) -> InputError:
    message = (
        f"{shown} is not a synthesizer of {shape.value}. Pass an SDV class or instance, or one of "
        f"{list(_CLASS_PATHS[shape])}."
    )
    if shape is DataShape.TABLE:
        message += " 'DPNoGAN2:0.5' sets its epsilon."
    return InputError(message)


def _is_instance(source: Any) -> bool:
    return not isinstance(source, type) and hasattr(source, "fit") and hasattr(source, "sample")


def _without_arguments(source: Any) -> Any:
    return source.func if isinstance(source, partial) else source


def _default_label(item: Any, source: Any) -> str:
    """The name of the class or function, without its last words, and with any epsilon that was asked for."""
    source = _without_arguments(source)
    name = getattr(source, "__name__", type(source).__name__)
    label = re.sub("(MultiTable|Sequential)?Synthesizer$", "", name) or name
    if isinstance(item, str):
        _, colon, epsilon = item.partition(":")
        label += colon + epsilon
    return label


def _distinct_labels(names: list[str]) -> list[str]:
    """The names, with a number after any that is taken."""
    labels: list[str] = []
    for name in names:
        label = name
        number = 1
        while label in labels or label in REFERENCES:
            number += 1
            label = f"{name} ({number})"
        labels.append(label)
    return labels
