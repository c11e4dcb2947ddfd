"""Stata's .dta. It is written in format 118, which Stata reads from version 14 on."""

import mmap
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd

from sdv_nogan2.files.formats.interface import Append
from sdv_nogan2.files.formats.statistical.package import Package
from sdv_nogan2.files.formats.statistical.reading import read_labelled
from sdv_nogan2.files.formats.statistical.time_scales import (
    DAY,
    MILLISECOND,
    Months,
    Ticks,
    Weeks,
)
from sdv_nogan2.files.formats.statistical.writing import LARGEST_INTEGER, LabelledTable, labelled_writer
from sdv_nogan2.files.options import ReadOptions
from sdv_nogan2.files.spelling.codebook import Code
from sdv_nogan2.files.spelling.table import Spelling

_ORIGIN = np.datetime64("1960-01-01")
_MOST_VALUE_LABELS = 65_536
_NAME_FIELD_BYTES = 129


def _can_label(value_labels: Mapping[Code, str]) -> bool:
    are_integers = all(isinstance(code, int) and abs(code) <= LARGEST_INTEGER for code in value_labels)
    return are_integers and len(value_labels) <= _MOST_VALUE_LABELS


STATA = Package(
    name="Stata",
    time_scales={
        "%-?t[cC].*": Ticks(_ORIGIN, MILLISECOND),
        "%-?t?d.*": Ticks(_ORIGIN, DAY),
        "%-?tw.*": Weeks(_ORIGIN),
        "%-?tm.*": Months(_ORIGIN, 1),
        "%-?tq.*": Months(_ORIGIN, 3),
        "%-?th.*": Months(_ORIGIN, 6),
    },
    date_format="%td",
    timestamp_format="%tc",
    duration_format="",
    can_label=_can_label,
    largest_number=8.9e307,
    text_bytes=2_000_000_000,
    label_bytes=320,
    name_bytes=32,
    not_in_names=r"\W",
    reserved=r"\d.*|_(all|b|coef|cons|n|N|pi|pred|rc|se|skip)|byte|double|float|if|in|int|long|str(\d+|L)|using|with",
    ignores_case=False,
)


def read(content: bytes, options: ReadOptions, spelling: Spelling | None) -> pd.DataFrame:
    from pyreadstat import read_dta

    return read_labelled(read_dta, STATA, content, options, spelling)


def writer(path: Path, spelling: Spelling) -> AbstractContextManager[Append]:
    return labelled_writer(_save, STATA, path, spelling.codebook)


def _save(table: LabelledTable, path: Path) -> None:
    """pyreadstat names a set of value labels by adding a number to its column's name.

    That can be too long, or be another set's name. So the columns go in under short names, and get their own after.
    """
    from pyreadstat import write_dta

    short = {name: f"v{place}_" for place, name in enumerate(table.frame)}
    write_dta(
        table.frame.rename(columns=short, copy=False),
        path,
        file_label=table.title,
        column_labels=[label[:80] for label in table.labels.values()],
        version=14,
        variable_value_labels={short[name]: labels for name, labels in table.value_labels.items()},
        variable_format={short[name]: one for name, one in table.formats.items()},
    )
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        marker = b"</variable_types><varnames>"
        content.seek(content.find(marker) + len(marker))
        content.write(b"".join(name.encode().ljust(_NAME_FIELD_BYTES, b"\0") for name in short))
