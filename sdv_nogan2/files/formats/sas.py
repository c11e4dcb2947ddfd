"""SAS's data sets, .sas7bdat, and its transport files, .xpt. Neither holds value labels."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.statistical.package import Package, shortened
from sdv_nogan2.files.formats.statistical.reading import read_labelled
from sdv_nogan2.files.formats.statistical.time_scales import (
    DAY,
    DURATIONS,
    SECOND,
    Ticks,
)
from sdv_nogan2.files.formats.statistical.writing import LabelledTable, labelled_writer
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling

_ORIGIN = np.datetime64("1960-01-01")
_DATES = (
    r"DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|MONNAME|MONTH|QTRR?|YEAR|JULDAY"
    r"|JULIAN|WEEK(DAT[EX]|DAY|[UVW])|WORDDAT[EX]|(B|E|IS)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)"
)
_TIMESTAMPS = (
    r"DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601D[NTXZ]|NLDATM[A-Z]*|EURDFDT"
)
_DURATIONS = r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|(B|E|IS)8601T[MZ]|NLTIME"

_RECORD_BYTES = 80
_MEMBER = b"HEADER RECORD*******MEMB"
_VERSION_5_NAME_BYTES = 8
_VERSION_5_LABEL_BYTES = 40
_VERSION_5_TEXT_BYTES = 200

SAS = Package(
    name="SAS",
    time_scales={
        rf"(?i)({_DATES})[\d.]*": Ticks(_ORIGIN, DAY),
        rf"(?i)({_TIMESTAMPS})[\d.]*": Ticks(_ORIGIN, SECOND),
        rf"(?i)({_DURATIONS})[\d.]*": DURATIONS,
    },
    date_format="DATE9.",
    timestamp_format="DATETIME20.",
    duration_format="TIME11.",
    can_label=lambda value_labels: False,
    largest_number=7.2e75,  # in a transport file
    text_bytes=32_767,
    label_bytes=256,
    name_bytes=32,
    not_in_names=r"[^A-Za-z0-9_]",
    reserved=r"(?i)\d.*|_(all|character|error|n|numeric)_",
)


def read_data_set(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    from pyreadstat import read_sas7bdat

    return read_labelled(read_sas7bdat, SAS, content, options, spelling)


def read_transport(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    """The file does not count its rows, so pyreadstat reads on to its end, wherever that is."""
    from pyreadstat import read_xport

    if len(content) % _RECORD_BYTES:
        raise InputError("It is cut short, or is no transport file. Export it again.")
    if content.count(_MEMBER) > 1:
        raise InputError(f"It holds {content.count(_MEMBER)} data sets. Export each to a file of its own.")
    return read_labelled(read_xport, SAS, content, options, spelling)


def data_set_writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return labelled_writer(_save_data_set, SAS, path, spelling.codebook)


def transport_writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return labelled_writer(_save_transport, SAS, path, spelling.codebook)


def _save_data_set(table: LabelledTable, path: Path) -> None:
    from pyreadstat import write_sas7bdat

    labels: list[str | None] = list(table.labels.values())
    write_sas7bdat(table.frame, path, table.title, labels, table.name, variable_format=table.formats)


def _save_transport(table: LabelledTable, path: Path) -> None:
    from pyreadstat import write_xport

    labels: list[str | None] = list(table.labels.values())
    title = shortened(table.title, _VERSION_5_LABEL_BYTES)
    version: Literal[5, 8] = 5 if _fits_version_5(table) else 8
    write_xport(table.frame, path, title, labels, table.name, version, variable_format=table.formats)


def _fits_version_5(table: LabelledTable) -> bool:
    """Regulators ask for that version, and more programs read it."""
    names = [table.name, *table.frame, *(one.rstrip("0123456789.") for one in table.formats.values())]
    texts = table.frame.select_dtypes(object).to_numpy().ravel()
    return (
        _longest(names) <= _VERSION_5_NAME_BYTES
        and _longest(table.labels.values()) <= _VERSION_5_LABEL_BYTES
        and _longest(texts) <= _VERSION_5_TEXT_BYTES
    )


def _longest(texts: Iterable[str]) -> int:
    return max((len(text.encode()) for text in texts), default=0)
