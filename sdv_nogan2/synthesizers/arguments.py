"""Checks on what the user passes to a synthesizer."""

import difflib
import numbers
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from sdv_nogan2.errors import InputError

_NETWORK_ARGUMENTS = frozenset(
    {
        *("embedding_dim", "generator_dim", "generator_lr", "generator_decay", "pac", "log_frequency"),
        *("discriminator_dim", "discriminator_lr", "discriminator_decay", "discriminator_steps"),
        *("batch_size", "epochs", "enable_gpu", "cuda"),
    }
)


def ignore_network_arguments(class_name: str, given: Mapping[str, Any], own: Iterable[str]) -> None:
    """CTGAN's settings get one warning, so that changing the class name is enough. Others are mistakes."""
    for name in given.keys() - _NETWORK_ARGUMENTS:
        close = difflib.get_close_matches(name, [*own, *_NETWORK_ARGUMENTS], 1)
        hint = f"Did you mean {close[0]!r}?" if close else f"It takes {', '.join(own)}."
        raise TypeError(f"{class_name} has no argument {name!r}. {hint}")
    if given:
        warnings.warn(f"{class_name} has no neural network, so it ignores {', '.join(given)}.", stacklevel=4)


def check_whole(name: str, value: Any, least: int, optional: bool = False) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(
            f"{name} is {value!r}. Give a whole number of {least} or more{', or None' * optional}."
        )


def check_between(name: str, value: Any, low: float, high: float, others: str = "") -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= float(value) <= high:
        raise InputError(f"{name} is {value!r}. Give {others}a number from {low} to {high}.")
