"""A `TableModel` that draws some columns given others, in plain floats.

A sequence asks it once for each step, so no DataFrame is made on the way.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.description import Description
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.chain_fit import ChainOptions, fit_chain, size_factor
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.interface import MIN_BLOCK
from sdv_nogan2.engine.marginal import Strata, block_rows
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.encoding import EngineInput, Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.related.values import Given, Values, as_series, to_values
from sdv_nogan2.model.sampling.conditioner import Conditioner
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.rules.exclusions import find_exclusions
from sdv_nogan2.rules.training_table import TrainingTable
from sdv_nogan2.rules.uniqueness import Unique


def add_given(training: TrainingTable, name: str, given: Given) -> int:
    """A column that no rule is sought for."""
    amounts, codec = given.values[training.rows], given.codec
    values = as_series(name, codec.snap(amounts) if codec else amounts, given.sdtype)
    if codec is not None and (codec.has_null or not values.hasnans):
        return training.add(values, replace(codec, name=name))
    return training.add(
        values, fit_codec(values, Description(given.sdtype), training.units, training.formatting)
    )


class Additions(NamedTuple):
    """What a caller does to the training table once the usual rules have been sought."""

    add: Callable[[TrainingTable], None]
    given: Sequence[str] = ()  # the columns that it adds, and that will be known
    computed: Sequence[str] = ()  # the columns that it has a rule for, whatever other rule would fit them
    leading: Sequence[str] = ()  # to be drawn before all others
    has_history: bool = False


_HISTORY_FACTOR = 0.5
"""A row's history tells so much that little is left to learn, and shrinking that would add up from step to step."""


class _Innovations(Units):
    """Given its history, what is new in a row is independent of its siblings', so each row is evidence of its own.

    A pattern must still hold in several units, and in units other than those in which it was found.
    """

    def take(self, rows: np.ndarray) -> Units:
        part = super().take(rows)
        return _Innovations(part.of_rows, len(part))

    def design_effect(self, persistence: np.ndarray | float) -> np.ndarray:
        return np.ones_like(persistence, float)


@dataclass(frozen=True)
class _AlwaysKnown(Rule):
    """Tells a fit to spend nothing on these columns."""

    known: list[int]

    @property
    def columns(self) -> Sequence[int]:
        return self.known

    def fixes(self, column: int, placed: Collection[int]) -> bool:
        return True


@dataclass(frozen=True)
class _GivenMethod(Method):
    given: Mapping[str, Given]
    additions: Additions

    def find_rules(self, training: TrainingTable, table: Protected) -> None:
        for name, given in self.given.items():
            if given.holders is not None:
                # Many patients share a doctor, so counting patients would make the doctor's salary look common.
                column, holders = training.names.index(name), Units.labelled(given.holders)
                training.recode(column, fit_codec(*training.columns[column], holders, training.formatting))
        super().find_rules(training, table)
        known = set(self._known(training))
        # Rows are drawn a few at a time, so no uniqueness among them all could be kept.
        training.rules[:] = [
            rule
            for rule in training.rules
            if not known.issuperset(rule.columns) and not (known and isinstance(rule, Unique))
        ]
        self.additions.add(training)

    def _known(self, training: TrainingTable) -> list[int]:
        return [
            j for j, name in enumerate(training.names) if name in self.given or name in self.additions.given
        ]

    def learn(self, engine_input: EngineInput, table: Protected, settings: Settings) -> tuple[Chain, None]:
        training, known = engine_input.training, self._known(engine_input.training)
        leading = [training.names.index(name) for name in self.additions.leading if name in training.names]
        factor = size_factor(len(training.units))
        if self.additions.has_history:
            factor = size_factor(len(training.rows)) * _HISTORY_FACTOR
            engine_input.encoded.units = _Innovations(training.units.of_rows, len(training.units))
        options = ChainOptions(
            settings.regularisation * factor,
            np.random.SeedSequence(settings.seed),
            find_exclusions,
            settings.n_threads,
        )
        rules = [_AlwaysKnown(known), *training.rules]
        chain = fit_chain(engine_input.encoded, rules, engine_input.order([*known, *leading]), options)
        return replace(chain, rules=chain.rules[1:]), None


@dataclass(frozen=True, eq=False)
class Drawer:
    model: TableModel
    given: list[str]
    codecs: dict[str, Codec]  # of the drawn columns, for the whole table: its codes stand for labels

    @classmethod
    def fit(
        cls,
        table: Protected,
        codecs: dict[str, Codec],
        given: Mapping[str, Given],
        additions: Additions,
        settings: Settings,
    ) -> "Drawer":
        columns = {name: as_series(name, one.values, one.sdtype) for name, one in given.items()}
        # No rule is to compute a given column. The unit's own dates stay open to rules, for the gaps from them.
        descriptions = {
            name: Description(one.sdtype, is_computed=one.sdtype != "datetime" or one.holders is not None)
            for name, one in given.items()
        }
        descriptions |= {name: replace(table.columns[name], is_computed=True) for name in additions.computed}
        frame = pd.DataFrame({**dict(table.frame.reset_index(drop=True).items()), **columns})
        table = table._replace(frame=frame, columns={**table.columns, **descriptions})
        model = TableModel.learn(table, replace(settings, whole_units=False), _GivenMethod(given, additions))
        return cls(model, [name for name in model.names if name in given or name in additions.given], codecs)

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.model.names)}

    @cached_property
    def codes(self) -> dict[str, np.ndarray]:
        """For each column of labels, the value that each of the model's segments stands for."""
        return {
            codec.name: codes_of(codec, self.codecs.get(codec.name))
            for codec in self.model.codecs
            if isinstance(codec, CategoryCodec) and (codec.name in self.codecs or codec.name in self.given)
        }

    @cached_property
    def _indexes(self) -> dict[str, pd.Index]:
        return {name: pd.Index(codes) for name, codes in self.codes.items()}

    def _know(self, encoded: EncodedTable, name: str, values: np.ndarray) -> None:
        """A value that the model never saw counts as a typical one if it is given, and is left open otherwise."""
        column = self._columns[name]
        codec = self.model.codecs[column]
        if isinstance(codec, CategoryCodec):
            segments = self._indexes[name].get_indexer(values)
            positions = np.where(segments < 0, np.nan, segments + 0.5)
        else:
            positions = codec.locate(values) if len(codec.low) else np.full(len(values), np.nan)
            positions[np.isnan(values)] = 0.5 if codec.has_null else np.nan
            encoded.exact[column] = values
        if name in self.given and (is_unseen := np.isnan(positions)).any():
            positions[is_unseen] = codec.marginal.quantiles(np.array([0.5]))[0]
        encoded.bounds[column] = np.array([positions, positions])

    def draw(self, known: Values, n_rows: int, rng: np.random.Generator, is_whole: bool = False) -> Values:
        """`known` has the given columns, and any others that are settled already.

        If the rows are a `is_whole` sample of those that it learnt from, each column meets its marginal.
        """
        if not n_rows or not self.codecs:
            return {name: np.empty(n_rows) for name in self.codecs}
        known = {name: values for name, values in known.items() if name in self._columns}
        engine, is_pinned = self.model.engine, not known.keys().isdisjoint(self.codecs)
        is_whole = (
            is_whole and not is_pinned and (not self.given or n_rows >= min(engine.n_trained / 2, MIN_BLOCK))
        )
        n_drawn = max(n_rows, min(engine.n_trained, MIN_BLOCK)) if is_whole and not self.given else n_rows
        n_blocks = -(-n_drawn // block_rows(len(self.model.codecs)))
        whole = Strata.afresh(n_drawn, rng)._replace(n_blocks=n_blocks)
        drawn = {name: np.empty(n_drawn) for name in self.codecs}
        for block in range(n_blocks):
            strata = whole._replace(block=block)
            encoded = EncodedTable(engine.binnings, strata.n_rows)
            for name, values in known.items():
                self._know(encoded, name, values[block::n_blocks])
            if is_pinned and not self.given:
                encoded = self._conditioner.complete(encoded, np.random.SeedSequence(rng.integers(2**63)), 1)
            else:
                encoded = engine.fill(encoded, strata if is_whole else None, rng)
            for name in self.codecs:
                drawn[name][block::n_blocks] = self._read(encoded, name)
        return {name: values[:n_rows] for name, values in drawn.items()}

    @cached_property
    def _conditioner(self) -> Conditioner:
        return Conditioner(self.model.engine, self.model.codecs)

    def _read(self, encoded: EncodedTable, name: str) -> np.ndarray:
        codec = self.model.codecs[column := self._columns[name]]
        if isinstance(codec, CategoryCodec):
            return self.codes[name][encoded.segments(column)]
        return encoded.amounts(column, codec)


def codes_of(codec: CategoryCodec, whole: Codec | None) -> np.ndarray:
    """The value of each segment: its code in the `whole` table's codec, or without one its own label."""
    labels = pd.Series(codec.labels, dtype=object)
    return labels.to_numpy(float, na_value=np.nan) if whole is None else to_values(whole, labels)
