"""A model as plain data: dictionaries, lists and arrays.

A pickle would make every class's module path, and pandas' own internals, part of the format. Here a class is
known by its name alone, and only its declared fields are kept.
"""

import dataclasses
import datetime
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.endings import Endings
from sdv_nogan2.columns.made_up.faked import Faked
from sdv_nogan2.columns.made_up.numbering import Numbering
from sdv_nogan2.columns.made_up.phrases import Phrases
from sdv_nogan2.columns.made_up.serials import Serials
from sdv_nogan2.columns.made_up.shapes import Codes, Shape
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.numeral_form import NumeralForm
from sdv_nogan2.columns.people.protection import MadeUp, Protection
from sdv_nogan2.engine.calibration.calibration import Calibration
from sdv_nogan2.engine.calibration.engine import CalibratedEngine
from sdv_nogan2.engine.calibration.levels import Levels
from sdv_nogan2.engine.calibration.seeding import CellMargin
from sdv_nogan2.engine.counts.binning import Binning
from sdv_nogan2.engine.counts.chain import Chain
from sdv_nogan2.engine.counts.conditional import ConditionalModel
from sdv_nogan2.engine.counts.features import Cross, Fitted, Plain
from sdv_nogan2.engine.counts.location import Location
from sdv_nogan2.engine.counts.regression import Regression
from sdv_nogan2.engine.counts.trees import Forest
from sdv_nogan2.engine.grouping import Grouping
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.engine.moments import Correlations, Run, Term
from sdv_nogan2.engine.moments.blocks import Blocks
from sdv_nogan2.engine.moments.engine import MomentsEngine
from sdv_nogan2.engine.moments.views import View
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.saved.packed import TAG, rebuilt
from sdv_nogan2.rules.bands import Bands
from sdv_nogan2.rules.combinations import Combinations
from sdv_nogan2.rules.exclusions import Exclusion
from sdv_nogan2.rules.formulas import Formula
from sdv_nogan2.rules.lookups import Lookup
from sdv_nogan2.rules.orders import Order
from sdv_nogan2.rules.places import Place
from sdv_nogan2.rules.tables import TableLookup
from sdv_nogan2.rules.times import Timestamp
from sdv_nogan2.rules.uniqueness import Unique

FORMAT_VERSION = 3

_RECORDS: dict[str, Any] = {
    record.__name__: record
    for family in (
        (CategoryCodec, QuantityCodec, NumberForm, NumeralForm, DateForm, Endings, Marginal, Grouping),
        (Chain, Binning, ConditionalModel, Plain, Cross, Fitted, Location, Regression, Forest),
        (Lookup, Order, TableLookup, Bands, Formula, Timestamp, Place, Unique, Combinations, Exclusion),
        (Protection, MadeUp, Numbering, Serials, Shape, Codes, Phrases, Faked),
        (CalibratedEngine, Calibration, Levels, CellMargin),
        (MomentsEngine, Correlations, Blocks, View, Run, Term),
    )
    for record in family
}
_BUILDERS: dict[str, Callable[..., Any]] = _RECORDS | {
    "categories": lambda labels, dtype, ordered: pd.CategoricalDtype(
        pd.Index(labels, dtype, tupleize_cols=False), ordered
    ),
    "dtype": lambda name: pd.api.types.pandas_dtype(name),
    "zoned dtype": pd.DatetimeTZDtype,
    "zone": lambda name: pd.Timestamp(0, tz=name).tzinfo,
}


def register(*classes: type) -> None:
    """For the dataclasses and named tuples of the layers above this one."""
    for table in (_RECORDS, _BUILDERS):
        table.update({record.__name__: record for record in classes})


def field_names() -> dict[str, list[str]]:
    """The fields of each kind of record."""
    return {kind: _field_names(record) for kind, record in _RECORDS.items()}


def _field_names(record: Any) -> list[str]:
    return list(getattr(record, "_fields", None) or (field.name for field in dataclasses.fields(record)))


def _fields(value: Any) -> dict[str, Any] | None:
    """What rebuilds a value that is not plain already."""
    kind = type(value).__name__
    if _RECORDS.get(kind) is type(value):
        return {TAG: kind} | {name: getattr(value, name) for name in _field_names(value)}
    if isinstance(value, pd.CategoricalDtype):
        labels = np.asarray(value.categories.astype(object))
        return {
            TAG: "categories",
            "labels": labels,
            "dtype": value.categories.dtype,
            "ordered": value.ordered,
        }
    if isinstance(value, pd.DatetimeTZDtype):
        return {TAG: "zoned dtype", "unit": value.unit, "tz": value.tz}
    if isinstance(value, datetime.tzinfo) and (
        name := getattr(value, "zone", None) or getattr(value, "key", None)
    ):
        return {TAG: "zone", "name": name}
    if isinstance(value, pd.api.extensions.ExtensionDtype) and not isinstance(value, pd.ArrowDtype):
        return {TAG: "dtype", "name": repr(value) if isinstance(value, pd.StringDtype) else value.name}
    return None


def pack(value: Any) -> Any:
    """What several records share, such as a codec, is packed once."""
    done: dict[int, tuple[Any, Any]] = {}

    def packed(part: Any) -> Any:
        if id(part) not in done:
            done[id(part)] = part, rebuilt(_fields(part) or part, packed)
        return done[id(part)][1]

    return packed(value)


def unpack(value: Any) -> Any:
    done: dict[int, Any] = {}

    def unpacked(part: Any) -> Any:
        if id(part) not in done:
            plain = rebuilt(part, unpacked)
            done[id(part)] = (
                _BUILDERS[plain.pop(TAG)](**plain) if type(part) is dict and TAG in part else plain
            )
        return done[id(part)]

    return unpacked(value)


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise InputError(
            f"This synthesizer was saved in format {version}, and this version of sdv_nogan2 reads "
            f"formats up to {FORMAT_VERSION}. Upgrade sdv_nogan2 to load it."
        )
