"""The arguments of CTGAN, TVAE, GaussianCopula, CopulaGAN and PAR, which a synthesizer here accepts and ignores."""

import difflib
from collections.abc import Collection

from sdv_nogan2.common.warning import warn_user

_IGNORED = (
    "batch_size",
    "compress_dims",
    "cuda",
    "decompress_dims",
    "default_distribution",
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
    "l2scale",
    "log_frequency",
    "loss_factor",
    "numerical_distributions",
    "pac",
    "sample_size",
    "segment_size",
)


def ignore_arguments(class_name: str, given: Collection[str], own: Collection[str]) -> None:
    """SDV's settings get one warning, so that changing the class name is enough. Others are mistakes."""
    for name in given:
        if name not in _IGNORED:
            raise TypeError(f"{class_name} has no argument {name!r}. {_hint(name, own)}")
    if given:
        warn_user(
            f"{class_name} has no neural network and fits no named distribution, so it ignores {', '.join(given)}."
        )


def _hint(unknown: str, own: Collection[str]) -> str:
    closest = difflib.get_close_matches(unknown, [*own, *_IGNORED], 1)
    if closest:
        return f"Did you mean {closest[0]!r}?"
    return f"It takes {', '.join(own)}."
