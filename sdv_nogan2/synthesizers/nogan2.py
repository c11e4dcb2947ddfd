"""`NoGAN2Synthesizer`."""

import pandas as pd

from sdv_nogan2.bare.nogan2 import BareNoGAN2
from sdv_nogan2.errors import InputError
from sdv_nogan2.synthesizers.base import BaseSynthesizer


class NoGAN2Synthesizer(BaseSynthesizer, BareNoGAN2):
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

    def get_dependencies(self) -> pd.DataFrame:
        if self.loss == "moments":
            raise InputError("With loss='moments' all columns move together. Use get_moments_table instead.")
        return super().get_dependencies()

    def get_moments_table(self) -> pd.DataFrame:
        """For loss="moments", each term's correlation in training (Rho), in the latest sample (Rho'), and Delta."""
        if self.loss != "moments":
            raise InputError("Only loss='moments' has a table of correlations. Use get_dependencies instead.")
        return pd.DataFrame(self._latest_sheet().correlations)
