"""CTGAN's and PAR's arguments, which a synthesizer here accepts and ignores."""

import difflib
from collections.abc import Collection

from sdv_nogan2.common.warning import warn_user

_NETWORK_ARGUMENTS = (
    "batch_size",
    "cuda",
    "discriminator_decay",
    "discriminator_dim",
    "discriminator_lr",
    "discriminator_steps",
    "embedding_dim",
    "enable_gpu",
    "epochs",
    "generator_decay",
    "generator_dim",
    "generator_lr",
    "log_frequency",
    "pac",
    "sample_size",
    "segment_size",
)


def ignore_network_arguments(class_name: str, given: Collection[str], own: Collection[str]) -> None:
    """CTGAN's settings get one warning, so that changing the class name is enough. Others are mistakes."""
    for name in given:
        if name not in _NETWORK_ARGUMENTS:
            raise TypeError(f"{class_name} has no argument {name!r}. {_hint(name, own)}")
    if given:
        warn_user(f"{class_name} has no neural network, so it ignores {', '.join(given)}.")


def _hint(unknown: str, own: Collection[str]) -> str:
    closest = difflib.get_close_matches(unknown, [*own, *_NETWORK_ARGUMENTS], 1)
    if closest:
        return f"Did you mean {closest[0]!r}?"
    return f"It takes {', '.join(own)}."
