"""CTGAN's and PAR's arguments, which a synthesizer here accepts and ignores."""

import difflib
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

_NETWORK_ARGUMENTS = frozenset(
    {
        *("embedding_dim", "generator_dim", "generator_lr", "generator_decay", "pac", "log_frequency"),
        *("discriminator_dim", "discriminator_lr", "discriminator_decay", "discriminator_steps"),
        *("batch_size", "epochs", "enable_gpu", "cuda", "segment_size", "sample_size"),
    }
)


def ignore_network_arguments(class_name: str, given: Mapping[str, Any], own: Iterable[str]) -> None:
    """CTGAN's settings get one warning, so that changing the class name is enough. Others are mistakes."""
    for name in given.keys() - _NETWORK_ARGUMENTS:
        close = difflib.get_close_matches(name, [*own, *_NETWORK_ARGUMENTS], 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It takes {', '.join(own)}."
        raise TypeError(f"{class_name} has no argument {name!r}. {hint}")
    if given:
        warnings.warn(f"{class_name} has no neural network, so it ignores {', '.join(given)}.", stacklevel=5)
