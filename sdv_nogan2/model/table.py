"""A fitted table."""

import pickle
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import cloudpickle
import pandas as pd

from sdv_nogan2.columns.codecs import Codec
from sdv_nogan2.columns.people.protection import UNIT, Protection
from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.interface import Engine
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.model.encoding import EngineInput, Protected, make_training_table
from sdv_nogan2.model.groups.panel import Panel
from sdv_nogan2.model.groups.panel_fit import PanelFit
from sdv_nogan2.model.groups.panel_tracks import with_tracks
from sdv_nogan2.model.groups.skeleton import Skeleton
from sdv_nogan2.model.groups.skeleton_fit import SkeletonFit
from sdv_nogan2.model.holding import Holding
from sdv_nogan2.model.holding_fit import HoldingFit, RealRows
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.sampling.completion import complete
from sdv_nogan2.model.sampling.sorting import Sorting, find_sorting
from sdv_nogan2.model.sampling.stream import Stream
from sdv_nogan2.model.saved import records
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.rules.exclusions import Exclusion
from sdv_nogan2.rules.listing import worth_listing

records.register(Holding, Sorting)


@dataclass(frozen=True, eq=False)
class TableModel:
    """It never changes. A `Stream` remembers how many samples and keys it has given."""

    columns: list[str]  # of a sample, those that are made up too
    codecs: list[Codec]  # of the model columns: those that samples show, then the helpers
    n_shown: int
    engine: Engine
    protection: Protection
    grouping: Grouping | None = None
    calibration: Calibration | None = None
    sorting: Sorting | None = None
    panel: Panel | None = None
    holding: Holding = field(default_factory=Holding)

    @classmethod
    def learn(
        cls, table: Protected, settings: Settings, method: Method, real: RealRows | None = None
    ) -> "TableModel":
        """The part of a fit that comes once the people are taken out. Only named analyses read the `real` rows."""
        n_shown = len(table.frame.columns.drop(UNIT, errors="ignore"))
        with serial_blas():
            training, size = make_training_table(table, method.helpers(), settings)
            if not training.codecs:
                return cls(list(table.columns), [], 0, Chain([], [], [], {}), table.protection)
            panel_fit: PanelFit | SkeletonFit | None = None
            if size is not None:
                panel_fit = PanelFit(training, n_shown, table.inner, settings)
            elif real is not None and method.imitates_table:
                panel_fit = SkeletonFit.search(training, n_shown, table.protection, settings)
            method.find_rules(training, table)
            panel = panel_fit.finish() if panel_fit else None
            engine_input = EngineInput.of(training, size, panel.leading if panel else ())
            if panel_fit:
                engine_input = panel_fit.adapt(engine_input)
            learnt = method.learn(engine_input, table, settings)
            if panel and panel_fit:
                panel = with_tracks(
                    panel, panel_fit.order, panel_fit.sizes, engine_input, learnt.engine, settings.seed
                )
            holding = HoldingFit(table, engine_input, learnt, settings).fit(n_shown, real)
        parts = engine_input.grouping, learnt.calibration, find_sorting(training, panel), panel, holding
        return cls(list(table.columns), training.codecs, n_shown, learnt.engine, table.protection, *parts)

    @property
    def names(self) -> list[str]:
        return [codec.name for codec in self.codecs]

    @property
    def skeleton(self) -> Skeleton | None:
        return self.panel.skeleton if self.panel else None

    @cached_property
    def listed_rules(self) -> list[Rule]:
        """Those that users are shown. An exclusion on a column that is made up would name its stand-ins."""
        names = self.names
        made_up = {column for column, name in enumerate(names[: self.n_shown]) if self.protection[name]}
        rules = [
            rule
            for rule in self.engine.rules
            if not (isinstance(rule, Exclusion) and any(map(rule.names_values_of, made_up & {*rule.columns})))
        ]
        return worth_listing(rules, self.codecs, self.n_shown)

    def decode(self, encoded: EncodedTable) -> pd.DataFrame:
        """The columns that samples show, with stand-ins in place of made-up values."""
        columns = {}
        for column, codec in enumerate(self.codecs[: self.n_shown]):
            values = codec.decode(encoded.positions[column], encoded.exact.get(column))
            if (codes := encoded.novel.get(column)) is not None and (is_novel := codes >= 0).any():
                novel = pd.Series(self.engine.novelties[column][codes[is_novel]], values.index[is_novel])
                values = pd.concat([novel.infer_objects(), values[~is_novel]]).sort_index()
            columns[codec.name] = values
        return pd.DataFrame(columns, index=pd.RangeIndex(encoded.n_rows), copy=False)

    def sample(self, n_rows: int, seed: int = 0) -> pd.DataFrame:
        return Stream(self, seed).sample(n_rows)

    def complete(self, given: pd.DataFrame, seed: int = 0, nulls: Nulls = Nulls.ARE_VALUES) -> pd.DataFrame:
        """A whole row for each row of `given`, whose cells are known values or `pd.Interval`s."""
        stream = Stream(self, seed)
        return stream.with_categories(complete(stream, given, nulls))

    def to_payload(self) -> dict[str, Any]:
        """Plain data, but for whatever functions and transformers the user supplied."""
        return records.pack({one.name: getattr(self, one.name) for one in fields(self)})

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "TableModel":
        return cls(**records.unpack(payload))

    def save(self, path: str | Path) -> None:
        with whole_or_nothing(path) as temporary:
            temporary.write_bytes(cloudpickle.dumps((records.FORMAT_VERSION, self.to_payload())))

    @classmethod
    def load(cls, path: str | Path) -> "TableModel":
        """Like any pickle, load only a file that you trust."""
        version, payload = pickle.loads(Path(path).read_bytes())
        records.check_version(version)
        return cls.from_payload(payload)
