"""`NoGAN2Synthesizer`."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.methods import Method, Moments
from sdv_nogan2.nogan2.moments import Run, Term, check_settings
from sdv_nogan2.synthesizers.base import BaseSynthesizer


class NoGAN2Synthesizer(BaseSynthesizer):
    """Draws each column from its own distribution, then arranges the values by swaps that keep it.

    Args:
        metadata: SDV's description of one table.
        enforce_min_max_values: If False, numbers and dates may reach past the observed range.
        enforce_rounding: If False, floats are not rounded to the training data's decimal places.
        locales: For made-up names. By default, ["en_US"], or for names that were detected, their own language.
        loss: "counts", which tunes itself, or "moments", the method of Granville (2023).
        privacy: From 0 to 1. Higher keeps further from the training rows, at a cost in fidelity.
        unit: The column, or list of columns, that tells whom a row is about. False if every row is about someone
            else. By default it is detected.
        public_columns: Columns that need no protection: their labels and values appear as they are.
        rules: Formulas that every row must keep, such as "total = price * units". Most are found unaided.
        terms: For "moments", the terms of the loss. By default they are chosen from the data.
        runs: For "moments", the rounds of swaps. By default they are chosen from the data.
        random_state: Fixes every output. None is the same as 0, since SDV's sampling is repeatable too.
        n_jobs: Threads to use; by default, every core. The rows do not depend on it.
        verbose: Show progress bars.
        **network_arguments: CTGAN's settings, such as `epochs`. They are ignored, with a warning.
    """

    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool = True,
        enforce_rounding: bool = True,
        locales: list[str] | None = None,
        *,
        loss: str = "counts",
        privacy: float = 0.5,
        unit: Any = None,
        public_columns: Sequence[Any] | None = None,
        rules: Sequence[str] | None = None,
        terms: Sequence[Term] | None = None,
        runs: Sequence[Run] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **network_arguments: Any,
    ) -> None:
        if loss not in ("counts", "moments"):
            raise InputError(f"loss is {loss!r}. Give 'counts' or 'moments'.")
        if loss == "counts" and (terms is not None or runs is not None):
            raise InputError(
                "terms and runs belong to the paper's loss. Add loss='moments', or leave them out."
            )
        check_settings(terms, runs)
        self.loss, self.terms, self.runs = loss, terms, runs
        self.privacy, self.unit, self.public_columns, self.rules = privacy, unit, public_columns, rules
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose
        super().__init__(metadata, enforce_min_max_values, enforce_rounding, locales, network_arguments)

    def _method(self, labels: dict[str, Hashable], replaced: list[str]) -> Method:
        return Moments(self.terms, self.runs) if self.loss == "moments" else Method()

    def get_dependencies(self) -> pd.DataFrame:
        if self.loss == "moments":
            raise InputError("With loss='moments' all columns move together. Use get_moments_table instead.")
        return super().get_dependencies()

    def get_moments_table(self) -> pd.DataFrame:
        """For loss="moments", each term's correlation in training (Rho), in the latest sample (Rho'), and Delta."""
        if self.loss != "moments":
            raise InputError("Only loss='moments' has a table of correlations. Use get_dependencies instead.")
        return pd.DataFrame(self._latest_sheet().correlations)
