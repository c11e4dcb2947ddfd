"""`BetaIPFSynthesizer`."""

import html
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from sdv_nogan2 import sdv_versions
from sdv_nogan2.calibration.calibrated import Calibrated
from sdv_nogan2.calibration.fitting import WEIGHT_CLASS, Calibrator
from sdv_nogan2.calibration.inputs import own_margins, read_weights, weight_classes
from sdv_nogan2.calibration.seeding import control_matrix
from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.counts.completion import complete
from sdv_nogan2.nogan2.counts.fitting import size_factor
from sdv_nogan2.nogan2.marginal import Strata, block_rows
from sdv_nogan2.people import People
from sdv_nogan2.synthesizers import arguments, regrouping
from sdv_nogan2.synthesizers.base import BaseSynthesizer
from sdv_nogan2.synthesizers.conditioning import overlay
from sdv_nogan2.synthesizers.learning import encode, fit_counts
from sdv_nogan2.synthesizers.sampling import Block, Retry
from sdv_nogan2.synthesizers.table_model import MIN_BLOCK, TableModel
from sdv_nogan2.totals import parse_marginals

_CANDIDATES = 8
_LATEST_COUNTS = "cell counts"
_WEIGHTS = "sample weights"


class BetaIPFSynthesizer(BaseSynthesizer):
    """Fits the controlled columns to known totals by Beta-IPF, and draws the others given them.

    Args:
        metadata: SDV's description of one table.
        marginals: The totals: Series, DataFrames or dicts of counts or shares. By default, the table's own.
        beta: 1 is classical IPF; above 1, combinations that the seed lacks can be filled. "auto"
            cross-validates.
        smoothing: The NoGAN2 model's weight in the seed, from 0 to 1. "auto" cross-validates, and 0 or
            False is the method of Ilinov and Bierlaire (2025), which repeats the sample's combinations.
        structural_zeros: Impossible combinations of controlled columns, each as {column: label or labels}.

    The other arguments are those of `NoGAN2Synthesizer`.
    """

    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool = True,
        enforce_rounding: bool = True,
        locales: list[str] | None = None,
        *,
        marginals: Any = None,
        beta: float | str = "auto",
        smoothing: float | str = "auto",
        structural_zeros: Sequence[Mapping[Any, Any]] | None = None,
        privacy: float = 0.5,
        unit: Any = None,
        public_columns: Sequence[Any] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **network_arguments: Any,
    ) -> None:
        if beta != "auto":
            arguments.check_between("beta", beta, 0, 20, "'auto' or ")
        if smoothing != "auto" and smoothing is not False:
            arguments.check_between("smoothing", smoothing, 0, 1, "'auto', False or ")
        if not all(isinstance(zero, Mapping) and zero for zero in structural_zeros or []):
            raise InputError(f"structural_zeros is {structural_zeros!r}. Give a list of {{column: label}}.")
        super().__init__(
            metadata, enforce_min_max_values, enforce_rounding, locales, privacy=privacy, unit=unit,
            public_columns=public_columns, random_state=random_state, n_jobs=n_jobs, verbose=verbose,
            network_arguments=network_arguments,
        )  # fmt: skip
        self.marginals, self.beta, self.smoothing, self.structural_zeros = (
            marginals,
            beta,
            smoothing,
            structural_zeros,
        )
        self._calibrated: Calibrated | None = None
        self._is_reweighted = False

    def fit(self, data: Any, sample_weight: Any = None) -> None:
        """Fit to a table. `sample_weight` is a number for each row, or the name of a column of them.

        Such a column need not be in the metadata; if it is not, samples leave it out.
        """
        if sample_weight is None:
            return super().fit(data)
        frame = sdv_versions.unwrap(data)
        weights = read_weights(frame, sample_weight)
        if pd.api.types.is_scalar(sample_weight) and str(sample_weight) not in self._columns:
            frame = frame.drop(columns=sample_weight)
        self._scratch[_WEIGHTS] = weights[weights > 0]
        try:
            return super().fit(frame[weights > 0])
        finally:
            self._scratch.pop(_WEIGHTS, None)

    def _fit(self, processed_data: pd.DataFrame) -> None:
        frame, options = processed_data, self._fit_options()
        weights = self._scratch.get(_WEIGHTS, np.ones(len(frame)))
        margins = None if self.marginals is None else self._read_margins(frame)
        if is_weighted := bool(np.ptp(weights) > 0):
            frame = frame.assign(**{WEIGHT_CLASS: weight_classes(weights)})
            options = options._replace(
                descriptions={**options.descriptions, WEIGHT_CLASS: {"sdtype": "ordinal"}}
            )
        encoded = encode(frame, options)
        codec, sheet, rows, constant, grouping = encoded
        self._is_reweighted = self.marginals is not None or is_weighted or bool(self.structural_zeros)
        if margins is None:
            margins = own_margins(codec, frame, weights, [one.name for one in self._protection.made_up])
        controlled = {str(labels.column) for margin in margins for labels in margin.labels} - {WEIGHT_CLASS}
        marginals = dict(zip(codec.names, codec.marginals, strict=True))
        # Known values lead, so that only the ranges have anything to draw.
        first = sorted(
            controlled, key=lambda name: (marginals[name].is_range.any(), len(marginals[name]), name)
        )
        # The table's own totals are met by drawing whole units, whose columns then lead.
        first = [WEIGHT_CLASS] * is_weighted + first if self._is_reweighted or grouping is None else []
        chain = fit_counts(encoded, options, first)
        calibrated = None
        if margins:
            rng = np.random.default_rng([options.seed, 1])
            # Cells hold many rows each, so a seed can be bolder. With no totals to reach, that would only show more.
            regularisation = options.regularisation * (
                0.6 if self._is_reweighted else size_factor(len(sheet.units))
            )
            calibrator = Calibrator(
                frame.iloc[rows], weights[rows], codec, sheet, chain, regularisation, margins, rng, constant
            )
            beta, smoothing = (
                None if value == "auto" else float(value) for value in (self.beta, self.smoothing)
            )
            calibrated = calibrator.fit(beta, smoothing, self.structural_zeros or [])
        self._model, self._calibrated = TableModel(codec, chain, len(frame), grouping), calibrated

    def _find_people(self, frame: pd.DataFrame, public: list[str]) -> People:
        """Labels that have totals are public: the user has them from outside the table."""
        people = super()._find_people(frame, public)
        found = {name for name, one in people.personal.items() if not one.profile.is_declared} | {
            *people.quantities
        }
        if self.marginals is None or not found:
            return people
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            margins = parse_marginals(self.marginals, frame.rename(columns=self._labels))
        controlled = found & {str(labels.column) for margin in margins for labels in margin.labels}
        return super()._find_people(frame, [*public, *controlled]) if controlled else people

    def _read_margins(self, frame: pd.DataFrame) -> list[Any]:
        columns = self._columns
        untouched = self._data_processor.untouched
        usable = {self._labels.get(name, name): frame[name] for name in columns if name in untouched}
        try:
            return parse_marginals(self.marginals, pd.DataFrame(usable, copy=False))
        except InputError as error:
            if withheld := [name for name in columns if name not in untouched and repr(name) in str(error)]:
                raise InputError(
                    f"Column {withheld[0]!r} cannot have totals: it is an id or PII, or a constraint or transformer "
                    "replaces it. Drop its totals, add it to public_columns, or use structural_zeros in place "
                    "of the constraint."
                ) from error
            raise

    def _plan(self, num_rows: int, rng: np.random.Generator) -> np.ndarray | None:
        """The running total of rows over the cells."""
        if self._calibrated is None or self._draws_units_freely:
            return None
        counts = self._scratch[_LATEST_COUNTS] = self._calibrated.counts(num_rows, rng)
        return np.cumsum(counts)

    @property
    def _draws_units_freely(self) -> bool:
        return self._fitted_model().grouping is not None and not self._is_reweighted

    def _lay_out(
        self, plan: np.ndarray, strata: Strata, seed: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Each row's cell, and the sizes of the block's units."""
        model, rng = self._fitted_model(), np.random.default_rng([*seed, 1])
        cells = rng.permutation(
            np.searchsorted(plan, np.arange(strata.block, strata.total, strata.n_blocks), "right")
        )
        return (
            regrouping.lay_out(model, self._fitted_cells(), cells, rng) if model.grouping else (cells, None)
        )

    def _unit_sizes(self, plan: Any, strata: Strata, seed: tuple[int, ...]) -> np.ndarray | None:
        if plan is None or self._fitted_model().grouping is None:
            return super()._unit_sizes(plan, strata, seed)
        return self._lay_out(plan, strata, seed)[1]

    def _draw(self, plan: Any, block: Block, retry: Retry | None, rng: np.random.Generator) -> pd.DataFrame:
        if plan is None:
            return super()._draw(plan, block, retry, rng)
        model, calibrated, strata = self._fitted_model(), self._fitted_cells(), block.strata
        cells = self._lay_out(plan, strata, block.seed)[0]
        shared: dict[int, np.ndarray] = {}
        if block.sizes is not None:
            unit_rng = block.rng_for_units(retry.tried if retry else 0)
            drawn = complete(model.chain, calibrated.bounds(cells), len(cells), _CANDIDATES, unit_rng)
            cells, shared = regrouping.regroup(model, calibrated, cells, block.sizes, drawn)
        rows = retry.rows if retry else slice(None)
        cells = cells[rows]
        bounds = calibrated.bounds(cells) | {
            column: np.tile(values[rows], (2, 1)) for column, values in shared.items()
        }
        # Under the table's own totals, the other columns can meet their marginals as well.
        keeps_marginals = (
            not retry and not self._is_reweighted and strata.total >= min(model.n_rows, MIN_BLOCK)
        )
        frame = model.codec.decode(
            complete(model.chain, bounds, len(cells), _CANDIDATES, rng, strata if keeps_marginals else None)
        )
        for levels, level in zip(calibrated.levels, calibrated.cells[:, cells], strict=True):
            if len(novel := np.flatnonzero(level >= levels.n_own)):
                name = model.codec.names[levels.column]
                values = pd.Series(levels.novelties[level[novel] - levels.n_own], index=novel).infer_objects()
                frame[name] = overlay(frame[name], values, np.arange(len(frame)))
        return frame.drop(columns=WEIGHT_CLASS, errors="ignore")

    @property
    def _samples_follow_model(self) -> bool:
        return not self._is_reweighted

    def _fitted_cells(self) -> Calibrated:
        self._fitted_model()
        if self._calibrated is None:
            raise InputError(
                "This table has no categorical column, so no totals were fitted. Give marginals."
            )
        return self._calibrated

    def get_fit_summary(self) -> dict[str, Any]:
        """The beta and smoothing used, whether the totals were met, and the share on unseen combinations."""
        fitted = self._fitted_cells()
        return {name: getattr(fitted, name) for name in ("beta", "smoothing", "converged", "unseen_share")}

    def get_fitted_table(self) -> pd.Series:
        """The share of each combination of the controlled columns. A range is shown by one value within it."""
        fitted, codec = self._fitted_cells(), self._fitted_model().codec
        columns = {
            codec.names[levels.column]: levels.examples(codec.codecs[levels.column])
            .infer_objects()
            .array[cells]
            for levels, cells in zip(fitted.levels, fitted.cells, strict=True)
        }
        columns.pop(WEIGHT_CLASS, None)
        groups = (
            pd.DataFrame(columns)
            .assign(**{WEIGHT_CLASS: fitted.shares})
            .groupby(list(columns), dropna=False, sort=False)
        )
        return groups[WEIGHT_CLASS].sum().rename("share")

    def get_diagnostics(self) -> pd.DataFrame:
        """Each total: its Target, the Fitted value, and the latest sample's count scaled to the same total."""
        fitted = self._fitted_cells()
        total = fitted.controls[0].targets.sum()
        counts, matrix = self._scratch.get(_LATEST_COUNTS), fitted.matrix
        if self._draws_units_freely:
            # No cells are laid out then, so a block of such units is drawn and counted.
            model, rng = self._fitted_model(), np.random.default_rng(self._seed)
            strata = Strata.afresh(min(model.n_rows, block_rows(len(model.codec.codecs))), rng)
            given = model.draw_units(cast(np.ndarray, self._unit_sizes(None, strata, (self._seed,))), rng)
            positions = model.draw(strata, rng, given)[0]
            levels = np.array([one.of_positions(positions[one.column]) for one in fitted.levels])
            counts, matrix = np.ones(levels.shape[1]), control_matrix(fitted.controls, levels)
        elif counts is None:
            counts = fitted.counts(
                round(total) if total > 1.5 else self._fitted_model().n_rows,
                np.random.default_rng(self._seed),
            )
        table = pd.DataFrame(
            [(one.name, entry) for one in fitted.controls for entry in one.entry_names],
            columns=["Margin", "Label"],
        )
        table["Target"] = np.concatenate([one.targets.ravel() for one in fitted.controls])
        table["Fitted"] = fitted.matrix @ fitted.shares * total
        table["Sampled"] = matrix @ counts * (total / counts.sum())
        table.attrs.update(self.get_fit_summary())
        return table

    def get_diagnostics_plot(self) -> go.Figure:
        """`get_diagnostics` as a Plotly bar chart."""
        table = self.get_diagnostics()
        labels = [[html.escape(text) for text in table[part]] for part in ("Margin", "Label")]
        bars = [go.Bar(x=labels, y=table[name], name=name) for name in ("Target", "Fitted", "Sampled")]
        title = (
            f"Totals; {table.attrs['unseen_share']:.1%} of the fit lies on combinations that the sample lacks"
        )
        return go.Figure(bars).update_layout(template="plotly_white", title=title)
