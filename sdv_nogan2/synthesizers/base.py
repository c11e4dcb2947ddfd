"""The part of both synthesizers that shows what was learnt. It is their common base class."""

import html
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sdv.errors import NotFittedError

from sdv_nogan2.nogan2.marginal import Lookup, Strata, block_rows
from sdv_nogan2.nogan2.moments import Resampled
from sdv_nogan2.synthesizers.conditioning import ConditioningSynthesizer
from sdv_nogan2.synthesizers.sampling import SWAP_RECORD
from sdv_nogan2.synthesizers.summary import summarise


class BaseSynthesizer(ConditioningSynthesizer):
    def get_column_summary(self) -> pd.DataFrame:
        """Each Column's Treatment and the Reason for it. `attrs["unit"]` says whom the rows were taken to be about.

        A column is "modelled", "made up", "fixed by a rule", or has its "labels kept" or its "rare labels made up".
        """
        if not self._fitted:
            raise NotFittedError("This synthesizer has not been fitted. Call fit first.")
        columns = {name: self._columns[name] for name in self._labels}
        summary = summarise(columns, self._model, self._protection, self._data_processor, self._public)
        summary["Column"] = list(self._labels.values())
        return summary

    def _swap_record(self) -> Any:
        """Swaps happen in sampling, so before any sample this makes one of its own."""
        model = self._fitted_model()
        if SWAP_RECORD not in self._scratch:
            strata = Strata(min(model.n_rows, block_rows(len(model.codec.codecs))), 1, 0, 0.5)
            self._scratch[SWAP_RECORD] = model.draw(strata, np.random.default_rng(self._seed))[1]
        return self._scratch[SWAP_RECORD]

    def get_loss_values(self) -> pd.DataFrame:
        """The loss as swaps went on: for each Run, the Sweep (proposals for each row), Swaps and Loss."""
        record = self._swap_record()
        if isinstance(record, Resampled):
            return pd.DataFrame(record.history)
        names = self._fitted_model().codec.names
        rows = [(names[column], *rest) for column, *rest in record]
        return pd.DataFrame(rows, columns=["Run", "Sweep", "Swaps", "Loss"])

    def get_loss_values_plot(self, title: str = "NoGAN2 loss function") -> go.Figure:
        """`get_loss_values` as a Plotly figure, one line for each run."""
        runs = self.get_loss_values().groupby("Run", sort=False)
        lines = [
            go.Scatter(x=run.Sweep, y=run.Loss, name=html.escape(str(name)), mode="lines")
            for name, run in runs
        ]
        layout = {"title": title, "xaxis_title": "Proposals for each row", "yaxis_title": "Loss"}
        return go.Figure(lines).update_layout(template="plotly_white", **layout)

    def get_dependencies(self) -> pd.DataFrame:
        """What each column was made to depend on, in the model's order.

        Information is the gain in log-likelihood for a row, in nats, that is credited to the pair.
        Strength is the correlation of two normal variables that share as much; 1 is an exact rule.
        """
        model = self._fitted_model()
        names, rows = model.codec.names, []
        for step in model.chain.steps:
            if isinstance(step, Lookup):
                shares = np.diff(model.codec.marginals[step.dependent].edges)
                rows.append((names[step.dependent], names[step.determinant], 1.0, -shares @ np.log(shares)))
                continue
            for gain, parent in sorted(zip(step.gains, step.parents, strict=True), reverse=True):
                rows.append((names[step.column], names[parent], np.sqrt(-np.expm1(-2 * gain)), gain))
        return pd.DataFrame(rows, columns=["Column", "Depends on", "Strength", "Information"])

    def get_dependencies_plot(self, title: str = "What each column depends on") -> go.Figure:
        """`get_dependencies` as a Plotly heat map."""
        strengths = self.get_dependencies().pivot(index="Column", columns="Depends on", values="Strength")
        model = self._fitted_model()
        order = [model.codec.names[column] for column in model.chain.order]
        labels = [html.escape(name) for name in order]
        heat = go.Heatmap(
            z=strengths.reindex(index=order, columns=order).to_numpy(float),
            x=labels, y=labels, zmin=0, zmax=1, colorscale="Blues", colorbar_title="Strength", hoverongaps=False,
        )  # fmt: skip
        return go.Figure(heat).update_layout(
            template="plotly_white",
            title=title,
            xaxis={"title": "Depends on", "type": "category"},
            yaxis={"title": "Column", "type": "category", "autorange": "reversed"},
        )
