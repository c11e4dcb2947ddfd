"""A whole table as positions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.lookups import find_determinants
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.nogan2.marginal import Lookup, Marginal
from sdv_nogan2.parallel import threaded_map


class Formatting(NamedTuple):
    rounding: bool = True
    within_range: bool = True


@dataclass(frozen=True, eq=False)
class TableCodec:
    codecs: list[Codec]
    lookups: list[Lookup]

    @property
    def names(self) -> list[str]:
        return [codec.name for codec in self.codecs]

    @property
    def marginals(self) -> list[Marginal]:
        return [codec.marginal for codec in self.codecs]

    def decode(self, positions: Mapping[int, np.ndarray]) -> pd.DataFrame:
        columns = {codec.name: codec.decode(positions[j]) for j, codec in enumerate(self.codecs)}
        return pd.DataFrame(columns, copy=False)


def fit_table(
    frame: pd.DataFrame,
    descriptions: Mapping[str, Mapping[str, Any]],
    formatting: Formatting,
    rows: np.ndarray,
    n_threads: int,
) -> tuple[TableCodec, dict[int, np.ndarray]]:
    """A codec fitted to all of `frame`, and the positions of its `rows`.

    `descriptions` holds each column's SDV metadata. A column without any is read by its dtype.
    """
    columns = [frame[name] for name in frame.columns]

    def fit_column(column: pd.Series) -> tuple[Codec, np.ndarray, np.ndarray]:
        codec = _fit_codec(column, descriptions.get(str(column.name), {}), formatting)
        part = column.iloc[rows]
        return codec, codec.encode(part), (pd.factorize(part)[0] + 1).astype(np.int32)

    fitted = list(threaded_map(fit_column, columns, n_threads))
    codecs, positions = [codec for codec, _, _ in fitted], {j: part[1] for j, part in enumerate(fitted)}
    segments = np.array(list(positions.values()), np.int32)
    preference = sorted(positions, key=lambda j: isinstance(codecs[j], QuantityCodec))
    lookups = []
    for key, value in find_determinants(segments, np.array([part[2] for part in fitted]), preference):
        dependent = codecs[value]
        if isinstance(dependent, QuantityCodec):
            # The rule, not any one record, gives these values away, and it must hold for the rare ones too.
            dependent = QuantityCodec.fit(columns[value], dependent.form, "exact")
        keys, values = (
            codecs[key].encode(columns[key]).astype(np.intp),
            dependent.encode(columns[value]).astype(np.intp),
        )
        table = np.full(len(codecs[key].marginal), -1)
        table[keys] = values
        if (table[keys] == values).all() and table.min() >= 0:
            codecs[value], positions[value] = dependent, values[rows] + 0.5
            lookups.append(Lookup(key, value, table))
    return TableCodec(codecs, lookups), positions


def _fit_codec(column: pd.Series, description: Mapping[str, Any], formatting: Formatting) -> Codec:
    by_dtype = {"i": "numerical", "u": "numerical", "f": "numerical", "M": "datetime"}
    sdtype = description.get("sdtype") or by_dtype.get(column.dtype.kind)
    style = "protected" if formatting.within_range else "tails"
    if sdtype == "numerical":
        rounding = formatting.rounding or description.get("decimal_places") is not None
        return QuantityCodec.fit(column, NumberForm.learn(column, rounding), style)
    if sdtype == "datetime":
        return QuantityCodec.fit(column, DateForm.learn(column, description.get("datetime_format")), style)
    return CategoryCodec.fit(column, sdtype == "ordinal", description.get("range_values"))
