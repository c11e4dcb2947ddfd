"""Decide what a model's samples will be held to, from the real rows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses import Analysis, Estimate
from sdv_nogan2.checks.analyses.weights import check_weights, weights_in
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.statistics import HeldStatistics
from sdv_nogan2.engine.holding.statistics_fit import HoldingRequest, fit_statistics
from sdv_nogan2.engine.marginal import Ruler
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.encoding import EngineInput, Protected
from sdv_nogan2.model.holding import Holding, held_terms
from sdv_nogan2.model.methods import Learnt
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.training_table import TrainingTable


class RealRows(NamedTuple):
    """The user's own table. Analyses are estimated on it, since a protected table's columns may be transformed."""

    frame: pd.DataFrame
    owners: Callable[..., list[Units]] = lambda *names: []  # as `People.owners`


class HoldingFit(NamedTuple):
    """For a table whose engine is learnt."""

    table: Protected
    engine_input: EngineInput
    learnt: Learnt
    settings: Settings

    def fit(self, n_shown: int, real: RealRows | None) -> Holding:
        """A model that is part of another has no `real` rows, and no analysis is asked of it."""
        preserved = []
        if real is not None:
            self._check_request(real.frame)
            preserved = [self._estimate(analysis, real) for analysis in self.settings.preserve]
        statistics = None
        if self.learnt.is_held:
            statistics = self._statistics(n_shown)
        return Holding(statistics, [one for one in preserved if held_terms(one).any()], self.settings.weight)

    def _check_request(self, frame: pd.DataFrame) -> None:
        settings = self.settings
        if (settings.preserve or settings.weight) and not self.learnt.is_held:
            raise InputError(
                "preserve and weight do not go with loss='moments'. Leave them out, or the loss."
            )
        for analysis in settings.preserve:
            for name in analysis.columns:
                self._refuse_made_up(name, f"The analysis {analysis.text!r} cannot be preserved")
        if settings.weight is not None:
            self._refuse_made_up(settings.weight, "The weight cannot be used")
            check_weights(frame, settings.weight)

    def _refuse_made_up(self, name: str, consequence: str) -> None:
        made_up = self.table.protection[name]
        if made_up and made_up.is_whole:
            raise InputError(
                f"{consequence}, since the values of {name!r} are personal and are made up. Leave that column "
                "out or, if it is public, add it to public_columns."
            )

    def _statistics(self, n_shown: int) -> HeldStatistics | None:
        names = self.engine_input.training.names
        engine = self.learnt.engine
        request = HoldingRequest(
            rulers_of(self.engine_input.training, range(n_shown)),
            self.settings.privacy,
            self.learnt.weights,
            engine.order[: engine.n_joint],
        )
        if self.learnt.calibration and request.given:
            levels = self.learnt.calibration.levels
            request = request._replace(bands={one.column: one.borders.tolist() for one in levels})
        if self.settings.weight in names:
            request = request._replace(survey_weight=names.index(self.settings.weight))
        rng = np.random.default_rng([self.settings.seed, 2])
        return choose_statistics(self.engine_input, request, partial(engine.sample, rng=rng))

    def _estimate(self, analysis: Analysis, real: RealRows) -> Estimate:
        training = self.engine_input.training
        frame = self._without_withheld_labels(real.frame, analysis.columns)
        owners = real.owners(*analysis.columns)
        weights = weights_in(frame, self.settings.weight)
        if self.learnt.weights is None:
            estimate = analysis.fit(frame, training.all_units, weights, owners)
        else:
            raked = self.learnt.weights * len(training.rows)
            if weights is not None:
                raked = raked * weights[training.rows]
            owners = [parties.take(training.rows) for parties in owners]
            estimate = analysis.fit(frame.iloc[training.rows], training.units, raked, owners)
        for sentence in estimate.omissions("not preserved"):
            warn_user(sentence)
        return estimate

    def _without_withheld_labels(self, frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
        """Each cell that has one gets a label of its own, so that an analysis counts it among the rare."""
        frame = frame.copy(deep=False)
        for name in names:
            if self.table.protection[name]:
                labels = frame[name].astype(object)
                is_kept = labels.isna() | labels.isin(self.table.frame[name].unique())
                frame[name] = labels.where(is_kept, [f"withheld {row}" for row in range(len(frame))])
        return frame


def rulers_of(training: TrainingTable, columns: Iterable[int]) -> dict[int, Ruler | None]:
    """None for a column of labels that are not numbers."""
    measured = {*training.rulers, *training.numbers}
    return {column: training.codecs[column] if column in measured else None for column in columns}


def choose_statistics(
    engine_input: EngineInput, request: HoldingRequest, draw: Callable[[int], EncodedTable]
) -> HeldStatistics | None:
    """`draw` gives so many rows as the engine would, unheld."""
    training = engine_input.training
    real = engine_input.encoded.copy()
    # A position gives an amount only roughly.
    real.exact = training.amounts_of(training.rulers.keys() & request.rulers.keys())
    n_trial_rows = int(np.clip(len(training.rows), *tuning.HOLDING_TRIAL_ROWS))
    return fit_statistics(real, request, partial(draw, n_trial_rows))
