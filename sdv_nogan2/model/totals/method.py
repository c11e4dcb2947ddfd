"""The method that fits a table to totals, which come in the user's words."""

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.protection import UNIT
from sdv_nogan2.engine.calibration.calibration_fit import Calibrator
from sdv_nogan2.engine.calibration.engine import CalibratedEngine
from sdv_nogan2.engine.calibration.seeding import CellSpace
from sdv_nogan2.engine.calibration.tilting import RakedSample, tilted
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain, size_factor
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.ipf.totals import Marginals, parse_marginals
from sdv_nogan2.model.encoding import EngineInput, Protected
from sdv_nogan2.model.methods import Learnt, Method, learn_chain
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.totals import prohibitions
from sdv_nogan2.model.totals.controlled import ControlledColumns
from sdv_nogan2.model.totals.own_totals import own_totals
from sdv_nogan2.model.totals.weights import WEIGHT_CLASS, weight_classes, weight_levels
from sdv_nogan2.rules.training_table import Column, TrainingTable

_SEED_REGULARISATION = 0.6
"""Cells hold many rows each, so a seed can be bolder. With no totals to reach, that would only show more."""


@dataclass(frozen=True)
class Totals(Method):
    """A chain whose controlled columns lead, and shares of their cells that meet the totals."""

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
        suspected = {name for name, one in people.personal.items() if not one.profile.is_declared}
        suspected.update(people.quantities)
        if self.marginals is None or not suspected:
            return people
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # `learn` reads the totals again, and warns then
            totals = self._parse(frame)
        margins = [*totals.margins, *(statistic.by for statistic in totals.statistics)]
        controlled = suspected & {str(column) for margin in margins for column in margin.columns}
        if not controlled:
            return people
        return super().find_people(frame, table, replace(settings, public=[*settings.public, *controlled]))

    @property
    def imitates_table(self) -> bool:
        return self.marginals is None and self.weights is None and not self.structural_zeros

    def lacking(self, replaced: list[str]) -> "Totals":
        return replace(self, replaced=replaced)

    def helpers(self) -> list[Column]:
        if self.weights is None or np.ptp(self.weights) == 0:
            return []
        return [Column(pd.Series(weight_classes(self.weights), name=WEIGHT_CLASS), Description("ordinal"))]

    def learn(self, engine_input: EngineInput, table: Protected, settings: Settings) -> Learnt:
        training = engine_input.training
        encoded = engine_input.encoded
        if settings.weight is not None and (self.marginals is not None or self.weights is not None):
            raise InputError(
                f"weight={settings.weight!r} does not go with totals or sample_weight: the rows would stand for the "
                "population already, and their weights would correct them twice. Pass the column to fit as "
                "sample_weight, and analyse the sample unweighted."
            )
        weights = np.ones(len(table.frame)) if self.weights is None else self.weights
        controlled = ControlledColumns(training, self._totals(training, weights, table))
        classes = weight_levels(training)
        is_reweighted = self.marginals is not None or classes is not None or bool(self.structural_zeros)

        # The table's own totals are met by drawing whole units, whose columns then lead.
        has_units = engine_input.grouping is not None or bool(engine_input.settled)
        draws_units = has_units and not is_reweighted
        first = []
        if classes is not None:
            first.append(classes.column)
        if not draws_units:
            first += controlled.drawing_order()
        chain = learn_chain(engine_input, engine_input.order(first), settings)
        if not controlled.columns:
            return Learnt(chain)

        rng = np.random.default_rng([settings.seed, 1])
        factor = _SEED_REGULARISATION if is_reweighted else size_factor(len(encoded.units))
        last = max(map(chain.order.index, controlled.columns))
        fit_seed = _seed_fitter(engine_input, chain.order[: last + 1], settings.regularisation * factor, rng)
        space = self._cell_space(controlled, table)
        real_cells = controlled.real_cells()
        row_weights = weights[training.rows]
        calibrator = Calibrator(encoded, row_weights, controlled.levels, classes, fit_seed, rng)
        calibration = calibrator.fit(space, real_cells, self.beta, self.smoothing)
        if draws_units:
            return Learnt(chain, calibration)
        raked = None
        if is_reweighted:
            design = row_weights / row_weights.sum()
            raked = space.rake(real_cells, design, space.figures_of(calibration.cells, calibration.shares))
            chain = tilted(chain, calibration, space, RakedSample(encoded, real_cells, design, raked), rng)
        return Learnt(CalibratedEngine(chain, calibration, is_reweighted), calibration, weights=raked)

    def _totals(self, training: TrainingTable, weights: np.ndarray, table: Protected) -> Marginals:
        """The user's, which may name only columns that reach the model as they are; or else the table's own."""
        if self.marginals is None:
            return own_totals(training, weights, table)
        withheld = [*self.replaced, *(one.name for one in table.protection.made_up if one.is_declared)]
        try:
            return self._parse(table.frame.drop(columns=[*withheld, UNIT], errors="ignore"))
        except InputError as error:
            if named := [name for name in withheld if repr(name) in str(error)]:
                raise InputError(
                    f"Column {named[0]!r} cannot have totals: it is an id or PII, or a programmable constraint or a "
                    "transformer replaces it. Drop its totals, or add it to public_columns."
                ) from error
            raise

    def _parse(self, frame: pd.DataFrame) -> Marginals:
        labelled = frame.rename(columns=self.labels)
        return parse_marginals(self.marginals, labelled, self.total_tolerance, self.weights)

    def _cell_space(self, controlled: ControlledColumns, table: Protected) -> CellSpace:
        """The cells of the controlled columns, with what they must sum to, and those that must stay empty."""
        margins = controlled.cell_margins()
        forbidden = [
            prohibitions.structural_zero(zero, controlled.examples) for zero in self.structural_zeros
        ]
        forbidden += prohibitions.by_rules(controlled.training, table.declared, controlled.levels)
        return CellSpace([len(levels) for levels in controlled.levels], margins, forbidden)


def _seed_fitter(
    engine_input: EngineInput, columns: list[int], regularisation: float, rng: np.random.Generator
) -> Callable[[EncodedTable], Engine]:
    """A function that fits a chain of `columns` alone to some of the rows. Its draws seed the cells."""

    def fit_seed(rows: EncodedTable) -> Engine:
        seed = np.random.SeedSequence(rng.integers(2**32))
        options = ChainOptions(regularisation, seed, constant=engine_input.constant)
        return fit_chain(rows, engine_input.training.rules, columns, options)

    return fit_seed
