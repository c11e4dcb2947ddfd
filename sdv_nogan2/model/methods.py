"""The ways to fit an engine to a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from tqdm import tqdm

from sdv_nogan2.columns.people import People, find_people
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain, size_factor
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.moments import Run, Term
from sdv_nogan2.engine.moments.engine import MomentsEngine, fit_correlations
from sdv_nogan2.model.encoding import EngineInput, Protected
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.search import find_rules
from sdv_nogan2.rules.training_table import Column, TrainingTable


class Learnt(NamedTuple):
    engine: Engine
    calibration: Calibration | None = None
    is_held: bool = True  # samples are to have the statistics of the learning rows,
    weights: np.ndarray | None = None  # with these weights if they stand for another population


class Method:
    """`loss="counts"`: a chain of conditional models. The other methods change some of its stages."""

    def find_people(self, frame: pd.DataFrame, table: Mapping[str, Any], settings: Settings) -> People:
        return find_people(frame, table, settings.unit, settings.public)

    @property
    def imitates_table(self) -> bool:
        """Whether samples are meant to be like the real rows, so that a trial can hold them against those."""
        return True

    def lacking(self, replaced: list[str]) -> "Method":
        """The same method, told which of the user's columns do not reach the model as they are."""
        return self

    def helpers(self) -> list[Column]:
        """Further columns for the engine to model."""
        return []

    def find_rules(self, training: TrainingTable, table: Protected) -> None:
        find_rules(training, table.declared)

    def learn(self, engine_input: EngineInput, table: Protected, settings: Settings) -> Learnt:
        given = [engine_input.training.names.index(name) for name in settings.given]
        return Learnt(learn_chain(engine_input, engine_input.order(given), settings))


def learn_chain(engine_input: EngineInput, order: list[int], settings: Settings) -> Chain:
    regularisation = settings.regularisation * size_factor(len(engine_input.encoded.units))
    # Every column learns a little of each unit, and in a wide table that adds up.
    regularisation *= float(
        np.clip(engine_input.training.n_own / tuning.USUAL_COLUMNS, 1, tuning.WIDTH_FACTOR)
    )
    with tqdm(total=len(order), desc="Fitting columns", disable=not settings.verbose) as bar:
        options = ChainOptions(
            regularisation,
            np.random.SeedSequence(settings.seed),
            settings.n_threads,
            constant=engine_input.constant,
            advance=bar.update,
        )
        chain = fit_chain(engine_input.encoded, engine_input.training.rules, order, options)
        bar.update(len(order) - len(chain.models))
    return chain


class Unheld(Method):
    """For a model whose samples are not to show the statistics of its rows."""

    def learn(self, engine_input: EngineInput, table: Protected, settings: Settings) -> Learnt:
        return super().learn(engine_input, table, settings)._replace(is_held=False)


@dataclass(frozen=True)
class Moments(Method):
    """`loss="moments"`: the method of Granville (2023)."""

    terms: Sequence[Term] | None = None
    runs: Sequence[Run] | None = None

    @property
    def imitates_table(self) -> bool:
        """It keeps the correlations that it is asked to, and reports on them itself."""
        return False

    def find_rules(self, training: TrainingTable, table: Protected) -> None:
        """The paper knows a relation only by its correlations, so only declared rules are imposed."""
        for declared in table.declared:
            declared.add_to(training)

    def learn(self, engine_input: EngineInput, table: Protected, settings: Settings) -> Learnt:
        training, encoded = engine_input.training, engine_input.encoded
        correlations = fit_correlations(encoded, training.names, self.terms, self.runs, settings.privacy)
        engine = MomentsEngine(encoded.binnings, training.rules, engine_input.order(), correlations)
        return Learnt(engine, is_held=False)
