"""The RDT transformers that a user chose. No column has one otherwise."""

import threading
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from rdt.transformers import PseudoAnonymizedFaker
from sdv.data_processing.numerical_formatter import NumericalFormatter

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.detection import sdtype_of
from sdv_nogan2.columns.made_up.numbering import UNLIMITED
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.synthesizers.scrubbing import without_extremes
from sdv_nogan2.synthesizers.sdv_errors import SDVTransformerError

RDT_LOCK = threading.RLock()
"""RDT's transformers borrow NumPy's global generator while they run, so only one may run at a time."""


def names_in(key: Any) -> list[str]:
    """A transformer of several columns is listed under a tuple of them."""
    return list(key) if isinstance(key, tuple) else [key]


def is_generator(transformer: Any) -> bool:
    """Whether it makes values from nothing. Pseudonyms claim to, but stand one for one for the real values."""
    return transformer.is_generator() and not isinstance(transformer, PseudoAnonymizedFaker)


def check_choice(key: Any, transformer: Any, table: Mapping[str, Any]) -> None:
    """Refuse a transformer that does not suit its columns. None suits any column."""
    for name in names_in(key):
        if name not in table["columns"]:
            raise SDVTransformerError(f"There is no column {name!r}. Choose from {list(table['columns'])}.")
        if transformer is not None:
            _check_column(name, transformer, table)


def _check_column(name: str, transformer: Any, table: Mapping[str, Any]) -> None:
    kind = type(transformer).__name__
    keys = [table.get("primary_key"), *table.get("alternate_keys", [])]
    if name in keys and not is_generator(transformer):
        raise SDVTransformerError(f"Column {name!r} is a key, which {kind} cannot make. Give a generator.")
    sdtype = table["columns"][name]["sdtype"]
    supported = transformer.get_supported_sdtypes()
    if sdtype not in supported and _general_sdtype(sdtype) not in supported:
        raise SDVTransformerError(f"Column {name!r} is {sdtype}, but {kind} takes {supported}. Give another.")


def _general_sdtype(sdtype: str) -> str:
    """RDT's name for the family that it belongs to."""
    if sdtype == "ordinal":
        return "categorical"
    if sdtype in MODELLED_SDTYPES:
        return sdtype
    return "pii"


@dataclass(eq=False)
class Generated:
    """A fitted generator, as a maker of made-up values."""

    transformer: Any
    capacity = UNLIMITED

    def make(self, counters: np.ndarray, seed: int) -> np.ndarray:
        with RDT_LOCK:
            if counters[0] == 0:
                self.transformer.random_seed = seed % 2**31
                self.transformer.reset_randomization()
                if hasattr(self.transformer, "faker"):
                    self.transformer.faker.seed_instance(seed)
            made = self.transformer.reverse_transform(pd.DataFrame(index=range(len(counters))))
        return made[self.transformer.get_input_column()].to_numpy()


@dataclass(eq=False)
class Transformers:
    """Those that are no generators, fitted."""

    sequence: list[Any] = field(default_factory=list)
    formatters: dict[str, Any] = field(default_factory=dict)
    dtypes: dict[str, Any] = field(default_factory=dict)

    def fit_transform(
        self,
        chosen: Mapping[Any, Any],
        frame: pd.DataFrame,
        columns: dict[str, ColumnMetadata],
        units: Units,
        settings: Settings,
    ) -> tuple[pd.DataFrame, dict[str, Generated]]:
        """Also gives the generators, and changes `columns` to describe the result."""
        makers = {}
        for key, transformer in chosen.items():
            if is_generator(transformer):
                makers[key] = _fit_generator(transformer, frame[key])
                continue
            inputs = {name: columns.pop(name) for name in names_in(key)}
            seen = pd.DataFrame(
                {
                    name: self._prepare(transformer, frame[name], column, units, settings)
                    for name, column in inputs.items()
                }
            )
            outputs = self._fit_one(transformer, key, seen, inputs)
            columns |= _describe_outputs(transformer, outputs)
            frame = frame.drop(columns=list(inputs)).join(outputs)
        return frame, makers

    def _prepare(
        self, transformer: Any, values: pd.Series, column: ColumnMetadata, units: Units, settings: Settings
    ) -> pd.Series:
        """A column as its transformer may see it. Its format is learnt on the way, to be put back in samples."""
        values = without_extremes(values, column, units)
        if column["sdtype"] == "numerical" and values.dtype == object:
            values = pd.to_numeric(values)  # RDT cannot round decimals
        self._learn_format(values, column, settings)
        if column["sdtype"] == "datetime":
            return _dates_for(transformer, values, self.formatters[str(values.name)])
        return values

    def _fit_one(
        self, transformer: Any, key: Any, seen: pd.DataFrame, inputs: Mapping[str, ColumnMetadata]
    ) -> pd.DataFrame:
        """Fit the user's own object, and keep a copy. Returns its output."""
        if isinstance(key, tuple):
            transformer.fit(seen, {name: column["sdtype"] for name, column in inputs.items()})
        else:
            transformer.fit(seen, key)
        outputs = transformer.transform(seen)
        transformer.random_seed = 0  # RDT's is a hash of real values
        self.sequence.append(deepcopy(transformer))
        return outputs

    def _learn_format(self, column: pd.Series, description: ColumnMetadata, settings: Settings) -> None:
        name = str(column.name)
        if description["sdtype"] == "numerical":
            self.formatters[name] = NumericalFormatter(settings.rounding, settings.within_range)
            self.formatters[name].learn_format(column)
        elif description["sdtype"] == "datetime":
            self.formatters[name] = DateForm.learn(column, description.get("datetime_format"))
        elif description["sdtype"] in ("categorical", "ordinal", "boolean"):
            self.dtypes[name] = column.dtype

    def restore(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """It depends on `rng`, not on earlier calls."""
        if not self.sequence:
            return frame
        for transformer in reversed(self.sequence):
            transformer.set_random_state(np.random.RandomState(rng.integers(2**31)), "reverse_transform")
            outputs = transformer.get_output_columns()
            frame = frame.drop(columns=outputs).join(transformer.reverse_transform(frame[outputs]))
        formatted = {name: _formatted(frame[name], one) for name, one in self.formatters.items()}
        return frame.astype(self.dtypes).assign(**formatted)


def _fit_generator(transformer: Any, values: pd.Series) -> Generated:
    """It needs to know only which rows repeat and which are null, and would hash the rest for its seed."""
    codes = pd.Series(pd.factorize(values)[0]).astype(str).mask(values.isna())
    transformer.fit(codes.to_frame(values.name), values.name)
    return Generated(deepcopy(transformer))


def _describe_outputs(transformer: Any, outputs: pd.DataFrame) -> dict[str, ColumnMetadata]:
    declared = transformer.get_output_sdtypes()
    described: dict[str, ColumnMetadata] = {}
    for name in outputs:
        if declared.get(name) == "categorical":
            described[name] = {"sdtype": "categorical"}
        else:
            described[name] = {"sdtype": sdtype_of(outputs[name])}
    return described


def _dates_for(transformer: Any, column: pd.Series, form: DateForm) -> pd.Series:
    """RDT takes timestamps to be in nanoseconds, and guesses at text. Only one that may expect text gets that."""
    if form.kind == "text" and getattr(transformer, "datetime_format", "its own") is not None:
        return column
    return parse(column, form.pattern, keep_zone=True).dt.as_unit("ns")


def _formatted(column: pd.Series, formatter: Any) -> pd.Series:
    """`formatter` is a `DateForm`, or one of SDV's."""
    if not isinstance(formatter, DateForm):
        return formatter.format_data(column)
    is_null = column.isna().to_numpy()
    ticks = np.zeros(len(column), np.int64)
    ticks[~is_null] = formatter.read(column[~is_null])
    return formatter.write(ticks, is_null).set_axis(column.index)
