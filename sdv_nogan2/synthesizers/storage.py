"""The saved form of a fitted model: dictionaries, lists and arrays, under a format version.

SDV saves by pickling, which would make every class's module path part of the format. Here a class
is known by its name alone, and only its declared fields are kept.
"""

import dataclasses
import pickle
from pathlib import Path
from typing import Any

from sdv.utils import load_synthesizer

from sdv_nogan2.calibration.calibrated import Calibrated
from sdv_nogan2.calibration.levels import Levels
from sdv_nogan2.calibration.seeding import CellMargin
from sdv_nogan2.columns.codecs import CategoryCodec, QuantityCodec
from sdv_nogan2.columns.dates import DateForm
from sdv_nogan2.columns.numbers import NumberForm
from sdv_nogan2.columns.table import TableCodec
from sdv_nogan2.errors import InputError
from sdv_nogan2.made_up.numbering import Numbering
from sdv_nogan2.made_up.phrases import Phrases
from sdv_nogan2.made_up.serials import Serials
from sdv_nogan2.made_up.shapes import Codes, Shape
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.counts.features import Cross, Fitted, Plain
from sdv_nogan2.nogan2.counts.location import Location
from sdv_nogan2.nogan2.counts.regression import Regression
from sdv_nogan2.nogan2.counts.trees import Forest
from sdv_nogan2.nogan2.grouping import Grouping
from sdv_nogan2.nogan2.marginal import Lookup, Marginal
from sdv_nogan2.nogan2.moment_model import MomentsEngine
from sdv_nogan2.nogan2.moments import Correlations, Run, Term
from sdv_nogan2.nogan2.moments.blocks import Blocks
from sdv_nogan2.nogan2.moments.views import View
from sdv_nogan2.nogan2.order import Order
from sdv_nogan2.people.protection import MadeUp, Protection
from sdv_nogan2.synthesizers.table_model import TableModel

FORMAT_VERSION = 2
LOADING = "_format_being_loaded"

_TAG = "__record__"
_RENAMED = {
    "ColumnRun": "ConditionalModel",
    "Scheme": "Binning",
    "schemes": "binnings",
    "Control": "CellMargin",
    "MomentModel": "MomentsEngine",
    "MomentsModel": "Correlations",
}
_RECORDS: dict[str, Any] = {
    record.__name__: record
    for family in (
        (TableModel, TableCodec, CategoryCodec, QuantityCodec, NumberForm, DateForm, Marginal, Lookup),
        (Chain, Binning, Order, ConditionalModel, Plain, Cross, Fitted, Location, Regression, Forest),
        (Grouping, Protection, MadeUp, Numbering, Serials, Shape, Codes, Phrases),
        (Calibrated, Levels, CellMargin),
        (MomentsEngine, Correlations, Blocks, View, Run, Term),
    )
    for record in family
}


def pack(value: Any) -> Any:
    if _RECORDS.get(type(value).__name__) is type(value):
        names = getattr(value, "_fields", None) or [field.name for field in dataclasses.fields(value)]
        return {_TAG: type(value).__name__} | {name: pack(getattr(value, name)) for name in names}
    return type(value)(map(pack, value)) if type(value) in (list, tuple) else value


def unpack(value: Any) -> Any:
    if type(value) is dict and _TAG in value:
        fields = {_RENAMED.get(name, name): unpack(part) for name, part in value.items() if name != _TAG}
        return _RECORDS[_RENAMED.get(value[_TAG], value[_TAG])](**fields)
    return type(value)(map(unpack, value)) if type(value) in (list, tuple) else value


def begin_loading(format_version: int, synthesizer_class: type) -> Any:
    """The first thing that a saved file calls, so that a later format is refused before any of it is read."""
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"This synthesizer was saved in format {format_version}, and this version of sdv_nogan2 reads "
            f"formats up to {FORMAT_VERSION}. Upgrade sdv_nogan2 to load it."
        )
    synthesizer: Any = object.__new__(synthesizer_class)
    setattr(synthesizer, LOADING, format_version)
    return synthesizer


def load(path: str | Path) -> Any:
    """SDV's `load_synthesizer`, with plain errors. Like any pickle, load only a file that you trust."""
    if not Path(path).is_file():
        raise InputError(f"There is no file at {path}. Give the path of a saved synthesizer.")
    try:
        return load_synthesizer(path)
    except (EOFError, pickle.UnpicklingError, UnicodeDecodeError, ImportError, AttributeError) as error:
        raise InputError(
            f"{path} is cut short, is not a saved synthesizer, or was saved under another version of SDV "
            f"({error}). Copy the file again, or fit and save anew."
        ) from error
