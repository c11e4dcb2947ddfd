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

REAL = "Real training half"
SHUFFLED = "Shuffled columns"
REFERENCES = (REAL, SHUFFLED)

DEFAULT_SYNTHESIZERS = ("NoGAN2", "CTGAN", "GaussianCopula")
_HOMES = {
    "NoGAN2": "sdv_nogan2",
    "BetaIPF": "sdv_nogan2",
    "DPNoGAN2": "sdv_nogan2",
    "CTGAN": "sdv.single_table",
    "TVAE": "sdv.single_table",
    "CopulaGAN": "sdv.single_table",
    "GaussianCopula": "sdv.single_table",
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


def entrants_from(synthesizers: Any) -> list[Entrant]:
    """From one synthesizer, a list of them, or a dict of label to synthesizer."""
    if isinstance(synthesizers, Mapping):
        labelled = [(str(label), _resolve(item)) for label, item in synthesizers.items()]
    else:
        items = synthesizers if isinstance(synthesizers, list | tuple) else [synthesizers]
        labelled = [(_default_label(item), _resolve(item)) for item in items]
    if not labelled:
        raise InputError(
            f"No synthesizers to compare. Pass at least one, such as {list(DEFAULT_SYNTHESIZERS)}."
        )
    entrants: dict[str, Entrant] = {}
    for name, source in labelled:
        label, copy = name, 1
        while label in entrants or label in REFERENCES:
            copy += 1
            label = f"{name} ({copy})"
        entrants[label] = Entrant(label, source)
    return list(entrants.values())


def _resolve(item: Any) -> Any:
    if isinstance(item, str):
        given, _, epsilon = item.partition(":")
        for name, home in _HOMES.items():
            if given.lower().removesuffix("synthesizer") == name.lower():
                source = getattr(import_module(home), f"{name}Synthesizer")
                if name == "DPNoGAN2" and re.fullmatch(r"(\d*\.?\d+)?", epsilon):
                    return partial(source, epsilon=float(epsilon or _USUAL_EPSILON))
                if not epsilon:
                    return source
    elif callable(item) or _is_instance(item):
        return item
    shown = repr(item) if isinstance(item, str) else f"A {type(item).__name__}"
    raise InputError(
        f"{shown} is not a synthesizer. Pass an SDV class or instance, or one of {list(_HOMES)}. "
        "'DPNoGAN2:0.5' sets its epsilon."
    )


def _is_instance(source: Any) -> bool:
    return not isinstance(source, type) and hasattr(source, "fit") and hasattr(source, "sample")


def _default_label(item: Any) -> str:
    source, epsilon = _resolve(item), "".join(item.partition(":")[1:]) if isinstance(item, str) else ""
    source = source.func if isinstance(source, partial) else source
    name = getattr(source, "__name__", type(source).__name__)
    return (name.removesuffix("Synthesizer") or name) + epsilon
