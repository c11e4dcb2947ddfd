"""Our synthesizers as SDGym's `custom_synthesizers`. SDGym 0.15 needs SDV 1.38."""

from typing import Any

import pandas as pd

import sdv_nogan2
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.inputs.schema import single_table
from sdv_nogan2.sdv_versions import unwrap, wrap

_METHODS = ("NoGAN2", "BetaIPF")


def sdgym_synthesizer(method: str = "NoGAN2", *, display_name: str | None = None, **parameters: Any) -> type:
    """Make a class for SDGym's `custom_synthesizers`. SDGym 0.15 needs SDV 1.38.

    Args:
        method: "NoGAN2" or "BetaIPF".
        display_name: What follows "Custom:" in SDGym's results. By default, the method.
        **parameters: Arguments for the synthesizer's constructor.

    Returns:
        A class that SDGym can fit and sample.

    Example:
        >>> from sdv_nogan2.sdgym import sdgym_synthesizer
        >>> custom_synthesizers = [sdgym_synthesizer("NoGAN2", privacy=0.75)]  # doctest: +SKIP
    """
    if method not in _METHODS:
        raise InputError(f"There is no method {method!r}. Choose from {list(_METHODS)}.")
    try:
        from sdgym import create_single_table_synthesizer
    except ImportError as error:
        raise ImportError(f"SDGym did not import ({error}). Run: pip install sdgym 'sdv<2'") from error

    def fit(data: pd.DataFrame, metadata: Any) -> Any:
        from sdv.metadata import Metadata

        name, table = single_table(metadata)
        synthesizer_class = getattr(sdv_nogan2, f"{method}Synthesizer")
        synthesizer = synthesizer_class(Metadata.load_from_dict({"tables": {name: table}}), **parameters)
        synthesizer.fit(wrap(data, name))
        return synthesizer

    def sample(synthesizer: Any, n_rows: int) -> pd.DataFrame:
        return unwrap(synthesizer.sample(n_rows))

    return create_single_table_synthesizer(display_name or method, fit, sample)
