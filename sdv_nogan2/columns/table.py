"""A whole table as positions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, Formatting, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.dependents import fit_dependent
from sdv_nogan2.columns.lookups import find_determinants
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.nogan2.marginal import Lookup, Marginal
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.parallel import threaded_map

_MAX_PUBLIC_VALUES = 100_000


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
    units: Units,
    rows: np.ndarray,
    n_threads: int,
) -> tuple[TableCodec, dict[int, np.ndarray]]:
    """A codec fitted to all of `frame`, and the positions of its `rows`.

    `descriptions` holds each column's SDV metadata, with `"public": True` for one that needs no protection and
    `"things": True` for one of products or places. A column without any is read by its dtype.
    """
    columns = [frame[name] for name in frame.columns]
    described = [descriptions.get(str(name), {}) for name in frame.columns]

    def fit_column(place: int) -> tuple[Codec, np.ndarray, np.ndarray]:
        codec = fit_codec(columns[place], described[place], units, formatting)
        part = columns[place].iloc[rows]
        return codec, codec.encode(part), (pd.factorize(part)[0] + 1).astype(np.int32)

    fitted = list(threaded_map(fit_column, range(len(columns)), n_threads))
    codecs, positions = [codec for codec, _, _ in fitted], {j: part[1] for j, part in enumerate(fitted)}
    segments, values = np.array(list(positions.values()), np.int32), np.array([part[2] for part in fitted])
    preference = sorted(positions, key=lambda j: isinstance(codecs[j], QuantityCodec))
    lookups = []
    for key, value in find_determinants(segments, values, preference, units.take(rows)):
        if codecs[key].marginal.is_range.any() and isinstance(codecs[value], QuantityCodec):
            continue  # such a number may be a part of its key, as an hour is of a time, and a formula needs it first
        keys = codecs[key].encode(columns[key]).astype(np.intp)
        # A product's price is no fact about its buyers, though with only one it tells what they paid.
        least = 1 if described[value].get("public") else 2 if described[key].get("things") else MIN_GROUP
        found = fit_dependent(keys, len(codecs[key].marginal), columns[value], codecs[value], units, least)
        if found is not None:
            codecs[value], table, strays = found
            positions[value] = table[keys[rows]] + 0.5
            if isinstance(codecs[value], QuantityCodec):
                # Later columns follow the real number, for which a stand-in would be an outlier.
                nearest = codecs[value].encode(columns[value].iloc[rows])
                positions[value] = np.where(np.isnan(nearest), positions[value], np.floor(nearest) + 0.5)
            lookups.append(Lookup(key, value, table, strays))
    return TableCodec(codecs, lookups), positions


def fit_codec(
    column: pd.Series, description: Mapping[str, Any], units: Units, formatting: Formatting
) -> Codec:
    by_dtype = {"i": "numerical", "u": "numerical", "f": "numerical", "M": "datetime"}
    sdtype = description.get("sdtype") or by_dtype.get(column.dtype.kind)
    form: NumberForm | DateForm
    if sdtype == "numerical":
        form = NumberForm.learn(column, formatting.rounding or description.get("decimal_places") is not None)
    elif sdtype == "datetime":
        form = DateForm.learn(column, description.get("datetime_format"))
    else:
        return CategoryCodec.fit(column, sdtype == "ordinal", description.get("range_values"))
    if description.get("public") and formatting.within_range and column.nunique() <= _MAX_PUBLIC_VALUES:
        return QuantityCodec.exact(column, form)
    return QuantityCodec.fit(column, form, units, formatting)
