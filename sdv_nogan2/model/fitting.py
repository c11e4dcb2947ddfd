"""The fit of one table, from the user's rows to an object that samples.

The stages, in order:

1. **Check** the rows against the metadata.
2. **Find people**: whom the rows are about, and which columns are personal.
3. **Protect** them: take every personal value out, before anything learns from the table.
4. **Learn** the model of what is left, and the statistics that its samples will be held to.
5. **Look for leaks** in a trial sample. If something personal comes back, withhold that and go on from stage 3.
6. **Compare** a sample with the real table. If a found rule may have spoilt it, go on from stage 4 without that rule,
   and keep the better attempt. Warn of what is left.
"""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.faults import Fault, Reference
from sdv_nogan2.columns.description import read_descriptions
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.common.frames import select
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.model.correction import Corrector, Rulebook
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitted.table import FittedTable
from sdv_nogan2.model.holding_fit import RealRows
from sdv_nogan2.model.leak_trial import TRIAL_ROWS, Trial
from sdv_nogan2.model.metadata.scrubbing import scrub_column
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.other_parties import with_others_made_up
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.table_checks import ColumnLabels, check_table, warn_of_noise
from sdv_nogan2.model.trial_sample import draw_trial_sample, read_reference, warn_of_faults
from sdv_nogan2.rules.struck_out import StruckOut

Wrap = Callable[[Screened, Settings], tuple[Protected, Wrapper]]
"""The one place where SDV's constraints and transformers enter a fit, since the model knows nothing of SDV.

It is given the table with its personal values screened. It returns the table for the model to learn, and the
`Wrapper` that undoes its changes in each sample. Without constraints and transformers it is `unchanged`.
"""


class Attempt(NamedTuple):
    """One pass through the stages. It holds real rows, so it does not outlive the fit."""

    protected: Protected
    wrapper: Wrapper
    model: TableModel


def unchanged(screened: Screened, settings: Settings) -> tuple[Protected, Wrapper]:
    """The `Wrap` of a table that has no constraints or transformers."""
    columns = {name: scrub_column(column) for name, column in screened.columns.items()}
    frame, protection = screened.complete(select(screened.frame, columns), columns)
    protected = Protected(frame, read_descriptions(columns), protection, (), screened.inner_groups())
    return protected, Wrapper()


def fit_table(
    frame: pd.DataFrame,
    table: Mapping[str, Any] | None = None,
    settings: Settings | None = None,
    method: Method | None = None,
    wrap: Wrap = unchanged,
) -> FittedTable:
    """Fit a table. `table` is its part of SDV's metadata, as a dict, and by default is detected."""
    table = table or detect_table(frame)
    settings = settings or Settings()
    frame, labels = check_table(frame, table)
    warn_of_noise(frame, table, [*settings.public, *settings.transformed])
    return _Stages(frame, table, labels, settings, wrap).run(method or Method())


@dataclass(eq=False)
class _Contender:
    """An attempt that gave nothing back, as stage 6 weighs it."""

    attempt: Attempt
    fitted: FittedTable
    n_rows: int

    @cached_property
    def sample(self) -> pd.DataFrame | None:
        return draw_trial_sample(self.fitted, self.n_rows)

    def missed_analyses(self) -> list[Fault]:
        holding = self.attempt.model.holding
        if not holding.preserved or self.sample is None:
            return []
        return holding.missed(self.sample)

    def rulebook(self) -> Rulebook:
        model = self.attempt.model
        return Rulebook(model.engine.rules, model.listed_rules, model.names)


@dataclass
class _Stages:
    """Stages 2 to 6, for a checked table."""

    frame: pd.DataFrame
    table: Mapping[str, Any]
    labels: ColumnLabels
    settings: Settings
    wrap: Wrap
    trial: Trial = field(default_factory=Trial)
    reference: Reference | None = None

    def run(self, method: Method) -> FittedTable:
        struck_out = self.settings.struck_out
        if method.imitates_table:
            best, _ = self._corrector(method, self._faults).best(struck_out)
            warn_of_faults([*best.missed_analyses(), *self._faults(best, is_strict=False)])
            return best.fitted

        best, struck_out = self._corrector(method, lambda _: []).best(struck_out)
        if not all(rule.is_firm for rule in best.attempt.model.engine.rules):
            best = self._with_tried_rules(best, method, struck_out)
        warn_of_faults(best.missed_analyses())
        return best.fitted

    def _with_tried_rules(self, best: _Contender, method: Method, struck_out: StruckOut) -> _Contender:
        """The method's samples differ on purpose, so its rules are tried on a model whose samples should not."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _, corrected = Corrector(partial(self._learn, Method()), _Contender.rulebook, self._faults).best(
                struck_out
            )
            if corrected != struck_out:
                return self._learn(method, corrected)
        return best

    def _corrector(
        self, method: Method, compare: Callable[[_Contender], list[Fault]]
    ) -> Corrector[_Contender]:
        return Corrector(
            partial(self._learn, method), _Contender.rulebook, compare, self.settings.ignored_rules
        )

    def _learn(self, method: Method, struck_out: StruckOut) -> _Contender:
        settings = replace(self.settings, struck_out=struck_out)
        attempt = learn_safely(self.frame, self.table, settings, method, self.wrap, self.trial)
        fitted = FittedTable.start(attempt.model, attempt.wrapper, self.labels, settings)
        return _Contender(attempt, fitted, len(self.frame))

    def _faults(self, contender: _Contender, is_strict: bool = True) -> list[Fault]:
        if contender.sample is None:
            return []
        with serial_blas():
            if self.reference is None:
                self.reference = read_reference(self.frame, self.table, contender.attempt.protected)
            return self.reference.faults(contender.sample, is_strict=is_strict)


def learn_safely(
    frame: pd.DataFrame,
    table: Mapping[str, Any],
    settings: Settings,
    method: Method,
    wrap: Wrap,
    trial: Trial | None = None,
) -> Attempt:
    """Stages 2 to 5, for a checked table. Returns the first attempt whose trial sample gave nothing back."""
    trial = trial or Trial()

    def attempt() -> Attempt:
        people = trial.people("", lambda: method.find_people(frame, table, settings))
        protected, wrapper = protect(frame, table, people, settings, wrap)
        model = learn(protected, wrapper, settings, method, RealRows(frame, people.owners))
        return Attempt(protected, wrapper, model)

    def draw(latest: Attempt) -> dict[str, pd.DataFrame]:
        n_rows = int(np.clip(len(frame), *TRIAL_ROWS))
        with serial_blas():
            encoded = latest.model.engine.sample(n_rows, np.random.default_rng(settings.seed))
        return {"": latest.model.decode(encoded)}

    return trial.run(attempt, draw)


def screen(frame: pd.DataFrame, table: Mapping[str, Any], people: People, settings: Settings) -> Screened:
    """The table as a `Wrap` is given it."""
    return Screened(frame, table["columns"], people, list(settings.locales))


def protect(
    frame: pd.DataFrame, table: Mapping[str, Any], people: People, settings: Settings, wrap: Wrap = unchanged
) -> tuple[Protected, Wrapper]:
    """Stage 3: `frame` with nobody in it, and with all the rules that the user declared."""
    protected, wrapper = wrap(screen(frame, table, people, settings), settings)
    protected = protected._replace(declared=[*settings.rules, *protected.declared])
    return with_others_made_up(protected, people, settings), wrapper


def learn(
    protected: Protected, wrapper: Wrapper, settings: Settings, method: Method, real: RealRows
) -> TableModel:
    """Stage 4."""
    return TableModel.learn(protected, settings, method.lacking(list(wrapper.replaced)), real)
