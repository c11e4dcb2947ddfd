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
from sdv.errors import SynthesizerInputError

from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.detection import sdtype_of
from sdv_nogan2.columns.made_up.numbering import UNLIMITED
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.datetimes import parse
from sdv_nogan2.engine.units import Units
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.synthesizers.scrubbing import without_extremes

RDT_LOCK = threading.RLock()
"""RDT's transformers borrow NumPy's global generator while they run, so only one may run at a time."""


def names_in(key: Any) -> list[str]:
    """A transformer of several columns is listed under a tuple of them."""
    return list(key) if isinstance(key, tuple) else [key]


def is_generator(transformer: Any) -> bool:
    """Whether it makes values from nothing. Pseudonyms claim to, but stand one for one for the real values."""
    return transformer.is_generator() and not isinstance(transformer, PseudoAnonymizedFaker)


def check_choice(key: Any, transformer: Any, table: Mapping[str, Any]) -> None:
    for name in names_in(key):
        if name not in table["columns"]:
            raise SynthesizerInputError(f"There is no column {name!r}. Choose from {list(table['columns'])}.")
        if transformer is None:
            continue
        kind, sdtype = type(transformer).__name__, table["columns"][name]["sdtype"]
        if name in (table.get("primary_key"), *table.get("alternate_keys", [])) and not is_generator(
            transformer
        ):
            raise SynthesizerInputError(
                f"Column {name!r} is a key, which {kind} cannot make. Give a generator."
            )
        supported, general = (
            transformer.get_supported_sdtypes(),
            sdtype if sdtype in MODELLED_SDTYPES else "pii",
        )
        if not {sdtype, "categorical" if sdtype == "ordinal" else general} & set(supported):
            raise SynthesizerInputError(
                f"Column {name!r} is {sdtype}, but {kind} takes {supported}. Give another."
            )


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
            names = names_in(key)
            if is_generator(transformer):
                # It needs to know only which rows repeat and which are null, and hashes the rest for its seed.
                codes = pd.Series(pd.factorize(frame[key])[0]).astype(str).mask(frame[key].isna())
                transformer.fit(codes.to_frame(key), key)
                makers[key] = Generated(deepcopy(transformer))
                continue
            seen = pd.DataFrame({name: without_extremes(frame[name], columns[name], units) for name in names})
            numbers = [
                name
                for name in names
                if columns[name]["sdtype"] == "numerical" and seen[name].dtype == object
            ]
            seen[numbers] = seen[numbers].apply(pd.to_numeric)  # RDT cannot round decimals
            sdtypes = {name: columns[name]["sdtype"] for name in names}
            for name in names:
                self._learn_format(seen[name], columns.pop(name), settings)
                if isinstance(form := self.formatters.get(name), DateForm):
                    seen[name] = _dates_for(transformer, seen[name], form)
            transformer.fit(seen, sdtypes if isinstance(key, tuple) else key)
            outputs = transformer.transform(seen)
            transformer.random_seed = 0
            self.sequence.append(deepcopy(transformer))
            kinds = transformer.get_output_sdtypes()
            columns |= {
                name: {
                    "sdtype": "categorical" if kinds.get(name) == "categorical" else sdtype_of(outputs[name])
                }
                for name in outputs
            }
            frame = frame.drop(columns=names).join(outputs)
        return frame, makers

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
        for transformer in reversed(self.sequence):
            transformer.set_random_state(np.random.RandomState(rng.integers(2**31)), "reverse_transform")
            outputs = transformer.get_output_columns()
            frame = frame.drop(columns=outputs).join(transformer.reverse_transform(frame[outputs]))
        formatted = {name: _formatted(frame[name], one) for name, one in self.formatters.items()}
        return frame.astype(self.dtypes).assign(**formatted) if self.sequence else frame


def _dates_for(transformer: Any, column: pd.Series, form: DateForm) -> pd.Series:
    """RDT takes timestamps to be in nanoseconds, and guesses at text. Only one that may expect text gets that."""
    if form.kind == "text" and getattr(transformer, "datetime_format", "its own") is not None:
        return column
    return parse(column, form.pattern, keep_zone=True).dt.as_unit("ns")


def _formatted(column: pd.Series, formatter: Any) -> pd.Series:
    """`formatter` is a `DateForm`, or one of SDV's."""
    if not isinstance(formatter, DateForm):
        return formatter.format_data(column)
    is_null, ticks = column.isna().to_numpy(), np.zeros(len(column), np.int64)
    ticks[~is_null] = formatter.read(column[~is_null])
    return formatter.write(ticks, is_null).set_axis(column.index)
