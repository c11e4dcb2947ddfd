"""`BetaIPFSynthesizer`."""

from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from sdv_nogan2 import sdv_versions
from sdv_nogan2.bare.beta_ipf import BareBetaIPF
from sdv_nogan2.calibration.calibration import Calibration
from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.diagnostics import diagnostics, fitted_table
from sdv_nogan2.model.prohibitions import refuse_structural_zeros
from sdv_nogan2.synthesizers import plots
from sdv_nogan2.synthesizers.base import BaseSynthesizer
from sdv_nogan2.totals.forms import read_weights


class BetaIPFSynthesizer(BaseSynthesizer, BareBetaIPF):
    """Fits the controlled columns to known totals by Beta-IPF, and draws the others given them.

    Args:
        metadata: SDV's description of one table.
        marginals: The totals: Series, DataFrames or dicts of counts or shares, and numbers under keys such as
            "mean(income)" and "sum(income)". By default, the table's own.
        beta: 1 is classical IPF; above 1, combinations that the seed lacks can be filled. "auto"
            cross-validates.
        smoothing: The NoGAN2 model's weight in the seed, from 0 to 1. "auto" cross-validates, and 0 or
            False is the method of Ilinov and Bierlaire (2025), which repeats the sample's combinations.
        structural_zeros: Impossible combinations of controlled columns, each as {column: label or labels}.
        total_tolerance: How far, as a share, the margins' totals may differ.

    The other arguments are those of `NoGAN2Synthesizer`.
    """

    def fit(self, data: Any, sample_weight: Any = None) -> None:
        """Fit to a table. `sample_weight` is a number for each row, or the name of a column of them.

        Such a column need not be in the metadata; if it is not, samples leave it out.
        """
        if sample_weight is None:
            return self._fit_table(data)
        frame = sdv_versions.unwrap(data)
        weights = read_weights(frame, sample_weight, "sample_weight")
        if pd.api.types.is_scalar(sample_weight) and str(sample_weight) not in self._table["columns"]:
            frame = frame.drop(columns=sample_weight)
        return self._fit_table(frame[weights > 0], weights=weights[weights > 0])

    def _answer(
        self, tables: list[pd.DataFrame], nulls: Nulls, max_tries: int, path: Path | None = None
    ) -> Any:
        # A user's own rows, given to have their gaps filled, are not ours to refuse.
        for table in tables if nulls is not Nulls.ARE_OPEN else ():
            refuse_structural_zeros(table, self.structural_zeros or ())
        return super()._answer(tables, nulls, max_tries, path)

    def _calibration(self) -> Calibration:
        if calibration := self._fitted_stream().model.calibration:
            return calibration
        raise InputError("This table has no categorical column, so no totals were fitted. Give marginals.")

    def get_fit_summary(self) -> dict[str, Any]:
        """The beta and smoothing used, whether the totals were met, and the share on unseen combinations."""
        fitted = self._calibration()
        return {name: getattr(fitted, name) for name in ("beta", "smoothing", "converged", "unseen_share")}

    def get_fitted_table(self) -> pd.Series:
        """The share of each combination of the controlled columns. A range is shown by one value within it."""
        return fitted_table(self._fitted_stream().model, self._calibration())

    def get_diagnostics(self) -> pd.DataFrame:
        """Each total: its Target, the Fitted value, and the latest sample's count scaled to the same total."""
        table = diagnostics(self._fitted_stream(), self._calibration())
        table.attrs.update(self.get_fit_summary())
        return table

    def get_diagnostics_plot(self) -> go.Figure:
        """`get_diagnostics` as a Plotly bar chart."""
        return plots.diagnostics_plot(self.get_diagnostics())
