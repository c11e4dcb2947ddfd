"""The method that fits a table to totals, which come in the user's words."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.protection import UNIT
from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.calibration_fit import Calibrator
from sdv_nogan2.engine.calibration.engine import CalibratedEngine
from sdv_nogan2.engine.calibration.seeding import CellMargin, CellSpace
from sdv_nogan2.engine.calibration.tilting import tilted
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain, size_factor
from sdv_nogan2.engine.counts.ordering import with_inputs
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals import Margin, Marginals, MarginLabels, Statistic, parse_marginals
from sdv_nogan2.model.encoding import EngineInput, Protected
from sdv_nogan2.model.methods import Method, learn_chain
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.totals import prohibitions
from sdv_nogan2.model.totals.levels import examples_of, levels_of, make_levels, means_of
from sdv_nogan2.model.totals.weights import weight_classes
from sdv_nogan2.rules.exclusions import find_exclusions
from sdv_nogan2.rules.training_table import Column, TrainingTable

_WEIGHT_CLASS = "(class of sample weight)"
_MAX_OWN_CELLS, _ROWS_FOR_A_CELL = 2000, 20
_SEED_REGULARISATION = 0.6
"""Cells hold many rows each, so a seed can be bolder. With no totals to reach, that would only show more."""


@dataclass(frozen=True)
class Totals(Method):
    marginals: Any = None  # by default, the table's own
    beta: float | None = None  # None cross-validates, here and for `smoothing`
    smoothing: float | None = None
    structural_zeros: Sequence[Mapping[Any, Any]] = ()
    weights: np.ndarray | None = None  # of the rows
    labels: Mapping[str, Hashable] = field(default_factory=dict)  # the user's own label for each column
    replaced: Sequence[str] = ()  # the user's columns that do not reach the model as they are
    total_tolerance: float = TOTAL_TOLERANCE

    def find_people(self, frame: pd.DataFrame, table: Mapping[str, Any], settings: Settings) -> People:
        """Labels that have totals are public: the user has them from outside the table."""
        people = super().find_people(frame, table, settings)
        found = {
            *people.quantities,
            *(name for name, one in people.personal.items() if not one.profile.is_declared),
        }
        if self.marginals is None or not found:
            return people
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            margins = parse_marginals(
                self.marginals, frame.rename(columns=self.labels), self.total_tolerance, self.weights
            ).margins
        if controlled := found & {str(labels.column) for margin in margins for labels in margin.labels}:
            return super().find_people(
                frame, table, replace(settings, public=[*settings.public, *controlled])
            )
        return people

    def lacking(self, replaced: list[str]) -> "Totals":
        return replace(self, replaced=replaced)

    def helpers(self) -> list[Column]:
        if self.weights is None or np.ptp(self.weights) == 0:
            return []
        return [Column(pd.Series(weight_classes(self.weights), name=_WEIGHT_CLASS), Description("ordinal"))]

    def learn(
        self, engine_input: EngineInput, table: Protected, settings: Settings
    ) -> tuple[Engine, Calibration | None]:
        training, encoded, names = engine_input.training, engine_input.encoded, engine_input.training.names
        weights = np.ones(len(table.frame)) if self.weights is None else self.weights
        weighted = [names.index(_WEIGHT_CLASS)] if _WEIGHT_CLASS in names else []
        is_reweighted = self.marginals is not None or bool(weighted or self.structural_zeros)
        read = _own_margins(training, weights, table) if self.marginals is None else self._read_margins(table)
        margins, averaged = read.margins, [names.index(str(one.column)) for one in read.statistics]
        labellings: dict[int, list[MarginLabels]] = {column: [] for column in averaged}
        for labels in (labels for margin in margins for labels in margin.labels):
            labellings.setdefault(names.index(str(labels.column)), []).append(labels)
        # Known values lead, so that only the ranges have anything to draw.
        marginals = {column: training.codecs[column].marginal for column in labellings}
        first = sorted(marginals, key=lambda j: (marginals[j].is_range.any(), len(marginals[j]), names[j]))
        first = with_inputs(training.rules, first)
        # The table's own totals are met by drawing whole units, whose columns then lead.
        draws_units = engine_input.grouping is not None and not is_reweighted
        chain = learn_chain(
            engine_input, engine_input.order([] if draws_units else [*weighted, *first]), settings
        )
        if not labellings:
            return chain, None

        rng = np.random.default_rng([settings.seed, 1])
        factor = _SEED_REGULARISATION if is_reweighted else size_factor(len(encoded.units))
        leading = chain.order[: max(map(chain.order.index, labellings)) + 1]

        def refit(rows: EncodedTable) -> Engine:
            seed = np.random.SeedSequence(rng.integers(2**32))
            options = ChainOptions(
                settings.regularisation * factor, seed, find_exclusions, constant=engine_input.constant
            )
            return fit_chain(rows, training.rules, leading, options)

        levels = [make_levels(j, training.codecs[j], labellings[j], j in averaged) for j in labellings]
        examples = {names[one.column]: examples_of(one, training.codecs[one.column]) for one in levels}
        unit = 1 if read.has_counts else read.total
        controls = [_over_levels(margin, examples, unit) for margin in margins]
        controls = controls or [
            CellMargin("All rows", [""], [0], [np.zeros(len(levels[0]), int)], np.ones(1))
        ]
        for statistic, column in zip(read.statistics, averaged, strict=True):
            axis = list(labellings).index(column)
            controls.append(
                _as_mean(statistic, axis, means_of(levels[axis], training.codecs[column]), read.total)
            )
        forbidden = [prohibitions.structural_zero(zero, examples) for zero in self.structural_zeros]
        forbidden += prohibitions.by_rules(training, table.declared, levels)
        space = CellSpace([len(one) for one in levels], controls, forbidden)
        pairs = zip(labellings, levels, strict=True)
        found = np.array(
            [levels_of(training.values[j], one, training.codecs[j], labellings[j]) for j, one in pairs]
        )
        weight_levels = make_levels(weighted[0], training.codecs[weighted[0]], []) if weighted else None
        calibrator = Calibrator(encoded, weights[training.rows], levels, weight_levels, refit, rng)
        calibration = calibrator.fit(space, found, self.beta, self.smoothing)
        if is_reweighted:
            chain = tilted(chain, calibration, space, (encoded, found, weights[training.rows]), rng)
        return chain if draws_units else CalibratedEngine(chain, calibration, is_reweighted), calibration

    def _read_margins(self, table: Protected) -> Marginals:
        withheld = [*self.replaced, *(one.name for one in table.protection.made_up if one.is_declared)]
        usable = table.frame.drop(columns=[*withheld, UNIT], errors="ignore")
        try:
            return parse_marginals(
                self.marginals, usable.rename(columns=self.labels), self.total_tolerance, self.weights
            )
        except InputError as error:
            if named := [name for name in withheld if repr(name) in str(error)]:
                raise InputError(
                    f"Column {named[0]!r} cannot have totals: it is an id or PII, or a programmable constraint or a "
                    "transformer replaces it. Drop its totals, or add it to public_columns."
                ) from error
            raise


def _own_margins(training: TrainingTable, weights: np.ndarray, table: Protected) -> Marginals:
    """The one-way totals of the categorical columns, fewest categories first, while the rows can fill their table.

    In a sparser table most cells would be single records.
    """
    results = {j for rule in training.rules for j in rule.results if training.names[j] != _WEIGHT_CLASS}
    categories = [
        (codec, column.values)
        for place, (codec, column) in enumerate(zip(training.codecs, training.columns, strict=False))
        if isinstance(codec, CategoryCodec) and place not in results and not table.protection[codec.name]
    ]
    margins: list[Margin] = []
    n_cells, most = 1, min(len(weights) / _ROWS_FOR_A_CELL, _MAX_OWN_CELLS)
    for codec, column in sorted(
        categories, key=lambda one: (one[0].name == _WEIGHT_CLASS, len(one[0].counts))
    ):
        n_cells *= len(codec.counts)
        if margins and (n_cells > most or codec.name == _WEIGHT_CLASS):
            break
        targets = np.bincount(codec.encode(column).astype(np.intp), weights)
        values = (*[None] * codec.has_null, *codec.labels[codec.has_null :])
        labels, grid = (MarginLabels(codec.name, values, values),), np.arange(len(values))
        margins.append(Margin(labels, grid, list(map(str, values)), targets, targets))
    return Marginals(margins, [], float(weights.sum()), True)


def _over_levels(margin: Margin, examples: dict[str, pd.Series], unit: float) -> CellMargin:
    axes = [list(examples).index(str(column)) for column in margin.columns]
    labels = [one.index_of(examples[str(one.column)]) for one in margin.labels]
    return CellMargin(margin.name, margin.entry_names, axes, labels, margin.targets / unit, margin.grid)


def _as_mean(statistic: Statistic, axis: int, means: pd.Series, total: float) -> CellMargin:
    """A sum is the mean of its values times the number of rows."""
    amounts = statistic.values(means) * (1 if statistic.is_mean else total)
    labels, target = -np.isnan(amounts).astype(int), np.array([statistic.amount])
    return CellMargin(statistic.name, [""], [axis], [labels], target, amounts=np.nan_to_num(amounts))
