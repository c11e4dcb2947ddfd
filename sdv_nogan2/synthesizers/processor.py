"""SDV's data processor, with a short way round for the columns that have no transformer.

Those are all the modelled columns, unless the user says otherwise. Their codecs restore ranges,
rounding and dtypes, so SDV's formatters, which work cell by cell and keep each column's exact
extremes, are not needed.
"""

import contextlib
import threading
from typing import Any

import numpy as np
import pandas as pd
from sdv.data_processing.data_processor import DataProcessor

from sdv_nogan2.columns.constants import SIZE
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.synthesizers.keys import UniqueKeys

RDT_LOCK = threading.RLock()
"""RDT's transformers borrow NumPy's global generator while they run, so only one may run at a time."""


class Processor(DataProcessor):
    def __init__(self, metadata: Any, public: list[str], **options: Any) -> None:
        super().__init__(metadata, **options)
        self.public = public
        for sdtype in MODELLED_SDTYPES:
            self._update_transformers_by_sdtypes(sdtype, None)

    def _get_column_config(self, column: str, data: pd.DataFrame) -> tuple[str, Any]:
        """SDV would replay an id that is no key, as a category."""
        sdtype = self.metadata.columns[column]["sdtype"]
        if sdtype not in MODELLED_SDTYPES and column in self.public:
            return "categorical", None
        if sdtype in ("id", "unknown") and column not in self._get_grouped_columns():
            return "id" if sdtype == "id" else "pii", UniqueKeys()
        return super()._get_column_config(column, data)

    def fit(self, data: pd.DataFrame) -> None:
        """An id is made up even if an earlier configuration left it alone. Only `public` keeps one."""
        chosen = self._hyper_transformer.field_transformers
        for name, column in self.metadata.columns.items():
            if column["sdtype"] == "id" and name not in self.public and chosen.get(name, "unset") is None:
                chosen[name] = UniqueKeys()
        super().fit(data)

    def _transformer_of(self) -> dict[str, Any]:
        transformers = self._hyper_transformer.field_transformers.items()
        return {
            column: transformer
            for field, transformer in transformers
            for column in (field if isinstance(field, tuple) else [field])
            if transformer is not None
        }

    @property
    def untouched(self) -> dict[str, dict[str, Any]]:
        """The metadata of each column that reaches the model as it is."""
        transformed = self._transformer_of()
        return {name: column for name, column in self.metadata.columns.items() if name not in transformed}

    @property
    def generated(self) -> list[str]:
        return [name for name, transformer in self._transformer_of().items() if transformer.is_generator()]

    @property
    def own_keys(self) -> dict[str, Any]:
        """The generated columns whose values this package makes up, and their transformers."""
        return {name: one for name, one in self._transformer_of().items() if isinstance(one, UniqueKeys)}

    @property
    def ids(self) -> list[str]:
        """Generated columns that must not repeat from one block of rows to the next."""
        return [
            name
            for name in self.generated
            if name in self._keys or self.metadata.columns[name]["sdtype"] == "id"
        ]

    def _fit_formatters(self, data: pd.DataFrame) -> None:
        super()._fit_formatters(data[[name for name in self._transformer_of() if name not in self.generated]])

    def _fit_hyper_transformer(self, data: pd.DataFrame) -> None:
        # RDT copies the whole table for each transformer, so it gets one byte in place of each untouched cell.
        untouched, blank = self.untouched, np.zeros(len(data), np.int8)
        columns = {name: blank if name in untouched else data[name] for name in data.columns}
        super()._fit_hyper_transformer(pd.DataFrame(columns, copy=False))

    def transform(self, data: pd.DataFrame, is_condition: bool = False) -> pd.DataFrame:
        untouched, generated = self.untouched, self.generated
        columns = {name: data[name] for name in untouched}
        if others := [name for name in data.columns if name not in untouched and name not in generated]:
            transformed = data[others]
            for transformer in self._hyper_transformer._transformers_sequence:
                transformed = transformer.transform(transformed)
            columns |= dict(transformed.items())
        return pd.DataFrame(columns, index=data.index, copy=False)

    def restart_ids(self, seed: np.random.SeedSequence) -> None:
        """Also replaces RDT's own seeds, which are hashes of real values."""
        transformers = self._hyper_transformer._transformers_sequence
        for transformer, state in zip(transformers, seed.generate_state(len(transformers)), strict=True):
            transformer.random_seed = transformer._faker_random_seed = int(state >> 1)
        self.reset_sampling()

    def next_values(self, name: str, count: int) -> pd.Series:
        """More values of a generated column, going on from the last."""
        with RDT_LOCK:
            return self._generate([name], count)[name]

    def _generate(self, names: list[str], n_rows: int) -> pd.DataFrame:
        if not names:
            return pd.DataFrame(index=range(n_rows))
        return self._cast(self._hyper_transformer.create_anonymized_columns(n_rows, names))

    def _cast(self, frame: pd.DataFrame) -> pd.DataFrame:
        for name in frame.columns:
            dtype, column = self._dtypes[name], frame[name]
            # An anonymised value need not fit the real column's dtype; SDV then leaves it as it is.
            with contextlib.suppress(ValueError, TypeError, OverflowError):
                column = (
                    column.round() if dtype.kind in "iu" and column.dtype.kind == "f" else column
                ).astype(dtype)
            frame[name] = self.formatters[name].format_data(column) if name in self.formatters else column
        return frame

    def restore(self, modelled: pd.DataFrame, ids: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """The table that `modelled` columns and `ids` stand for. It depends on `rng`, not on earlier calls."""
        untouched, transformers = self.untouched, self._transformer_of()
        columns = dict(ids.items()) | {name: modelled[name] for name in untouched}
        if remaining := [name for name in transformers if name not in columns]:
            with RDT_LOCK:
                for name in remaining:
                    seed = int(rng.integers(2**31))
                    transformers[name].set_random_state(np.random.RandomState(seed), "reverse_transform")
                    if hasattr(transformers[name], "faker"):
                        transformers[name].faker.seed_instance(seed)
                generated = self.generated
                columns |= dict(
                    self._generate([name for name in remaining if name in generated], len(ids)).items()
                )
                if outputs := [name for name in modelled.columns if name not in columns and name != SIZE]:
                    restored = self._hyper_transformer.reverse_transform_subset(modelled[outputs])
                    columns |= dict(self._cast(restored).items())
        return pd.DataFrame({name: columns[name] for name in self.metadata.columns}, copy=False)
