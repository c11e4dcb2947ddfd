"""Fit a `Drawer`: the usual rules and chain, on rows that are joined to the columns that will be given."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain, size_factor
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.holding.statistics import HeldStatistics
from sdv_nogan2.engine.holding.statistics_fit import HoldingRequest
from sdv_nogan2.engine.marginal import Strata
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import EngineInput, Protected, make_training_table
from sdv_nogan2.model.groups.drawer import Drawer
from sdv_nogan2.model.groups.innovations import Innovations
from sdv_nogan2.model.groups.values import Given, as_series
from sdv_nogan2.model.holding_fit import choose_statistics, rulers_of
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.search import find_rules
from sdv_nogan2.rules.training_table import TrainingTable
from sdv_nogan2.rules.uniqueness import Unique

_HISTORY_FACTOR = 0.5
"""A row's history tells so much that little is left to learn, and shrinking that would add up from step to step."""


def joined_training_table(table: Protected, given: Mapping[str, Given], settings: Settings) -> TrainingTable:
    """The table's columns and the `given` ones, with the rules that tie any of the table's."""
    searched = {name: one for name, one in given.items() if not one.is_only_predictor}
    training, _ = make_training_table(_joined(table, searched), [], replace(settings, whole_units=False))
    for name, one in searched.items():
        if one.holders is not None:
            # Many patients share a doctor, so counting patients would make the doctor's salary look common.
            column = training.names.index(name)
            holders = Units.labelled(one.holders)
            training.recode(column, fit_codec(*training.columns[column], holders, training.formatting))

    find_rules(training, table.declared)
    known = {training.names.index(name) for name in searched}
    training.rules[:] = [rule for rule in training.rules if _is_kept(rule, known)]

    for name, one in given.items():
        if name not in searched:
            _add_predictor(training, name, one)
    return training


def _joined(table: Protected, given: Mapping[str, Given]) -> Protected:
    columns = dict(table.frame.reset_index(drop=True).items())
    descriptions = dict(table.columns)
    for name, one in given.items():
        columns[name] = as_series(name, one.values, one.sdtype)
        # No rule is to compute a given column. The unit's own dates stay open to rules, for the gaps from them.
        is_open = one.sdtype == "datetime" and one.holders is None
        descriptions[name] = Description(one.sdtype, is_computed=not is_open)
    return table._replace(frame=pd.DataFrame(columns), columns=descriptions)


def _is_kept(rule: Rule, known: set[int]) -> bool:
    # Rows that are given anything are drawn a few at a time, so no uniqueness among them all could be kept.
    if known and isinstance(rule, Unique):
        return False
    return not known.issuperset(rule.columns)


def _add_predictor(training: TrainingTable, name: str, given: Given) -> None:
    amounts = given.values[training.rows]
    codec: Codec | None = given.codec
    values = as_series(name, codec.snap(amounts) if codec else amounts, given.sdtype)
    if codec is None or (values.hasnans and not codec.has_null):
        codec = fit_codec(values, Description(given.sdtype), training.units, training.formatting)
    training.add(values, replace(codec, name=name))


def fit_drawer(
    training: TrainingTable,
    drawn: dict[str, Codec],
    given: Mapping[str, Given],
    leading: Sequence[int],
    has_history: bool,
    settings: Settings,
) -> Drawer:
    """The `leading` columns are drawn before all others."""
    engine_input = EngineInput.of(training, None)
    known = [column for column, name in enumerate(training.names) if name in given]
    factor = size_factor(len(training.units))
    if has_history:
        factor = size_factor(len(training.rows)) * _HISTORY_FACTOR
        engine_input.encoded.units = Innovations.of(training.units)
    seed = np.random.SeedSequence(settings.seed)
    options = ChainOptions(settings.regularisation * factor, seed, settings.n_threads)
    order = engine_input.order([*known, *leading])
    chain = fit_chain(engine_input.encoded, [_AlwaysKnown(known), *training.rules], order, options)
    chain = replace(chain, rules=chain.rules[1:])
    statistics = None
    if not has_history:
        statistics = _statistics(engine_input, chain, drawn, given, settings)
    return Drawer(chain, training.codecs, [training.names[column] for column in known], drawn, statistics)


def _statistics(
    engine_input: EngineInput,
    chain: Chain,
    drawn: Collection[str],
    given: Mapping[str, Given],
    settings: Settings,
) -> HeldStatistics | None:
    """Of the drawn columns, with each other and with what is given of their own unit."""
    training = engine_input.training
    known = [column for column, name in enumerate(training.names) if name in given]
    own = [column for column in known if given[training.names[column]].holders is None]
    shown = [column for column, name in enumerate(training.names) if name in drawn]
    rng = np.random.default_rng([settings.seed, 2])

    def draw(n_rows: int) -> EncodedTable:
        real = engine_input.encoded.take(np.arange(n_rows) % len(training.rows))
        asked = EncodedTable(chain.binnings, n_rows)
        for column in known:
            asked.know(column, real.positions[column])
        return chain.fill(asked, Strata.afresh(n_rows, rng), rng)

    request = HoldingRequest(rulers_of(training, [*shown, *own]), settings.privacy, given=own)
    return choose_statistics(engine_input, request, draw)


@dataclass(frozen=True)
class _AlwaysKnown(Rule):
    """Tells a fit to spend nothing on these columns."""

    known: list[int]

    @property
    def columns(self) -> Sequence[int]:
        return self.known

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return True
