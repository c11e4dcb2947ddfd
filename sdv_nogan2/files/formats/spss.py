"""SPSS's .sav, and its compressed .zsav."""

import sys
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd

from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.statistical.package import Package
from sdv_nogan2.files.formats.statistical.reading import read_labelled
from sdv_nogan2.files.formats.statistical.time_scales import (
    DURATIONS,
    SECOND,
    Ticks,
)
from sdv_nogan2.files.formats.statistical.writing import LabelledTable, labelled_writer
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.table import Spelling

_SECONDS = Ticks(np.datetime64("1582-10-14"), SECOND)

SPSS = Package(
    name="SPSS",
    time_scales={
        r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": _SECONDS,
        r"[DM]?TIME[\d.]*": DURATIONS,
    },
    date_format="DATE11",
    timestamp_format="DATETIME20",
    duration_format="TIME11",
    can_label=lambda value_labels: True,
    largest_number=sys.float_info.max,
    text_bytes=32_767,
    label_bytes=255,
    name_bytes=64,
    not_in_names=r"[^\w.@#$]|\.$",
    reserved=r"(?i)[\W\d_].*|all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with",
)


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    from pyreadstat import read_sav

    return read_labelled(read_sav, SPSS, content, options, spelling)


def writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return labelled_writer(_save, SPSS, path, spelling.codebook)


def _save(table: LabelledTable, path: Path) -> None:
    from pyreadstat import write_sav

    write_sav(
        table.frame,
        path,
        file_label=table.title,
        column_labels=list(table.labels.values()),
        compress=path.suffix.lower() == ".zsav",
        variable_value_labels=table.value_labels,
        variable_measure=table.measures,
        variable_format=table.formats,
    )
