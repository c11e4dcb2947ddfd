"""PostgreSQL's arrays, intervals, ranges and shapes, which come as text that must keep to its type's grammar.

The model sees each as a JSON document, and so keeps its shape and makes up its parts.
"""

import csv
import json
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd

from sdv_nogan2.common.database_schema import ColumnSchema

_WITH_FIGURES = re.compile(r"interval|range|point|box|circle|line|lseg|path|polygon")
_FIGURE = re.compile(r"(\d{4}-\d\d-\d\d(?: [\d:.]+(?:[-+][\d:]+)?)?|-?\d+(?:\.\d+)?)")
_MARK = "#"


@dataclass(frozen=True)
class TypedText:
    column: str
    is_array: bool
    is_range: bool

    @classmethod
    def of(cls, column: ColumnSchema) -> "TypedText | None":
        declared = column.declared.lower()
        is_array = declared.endswith("[]")
        if column.kind == "other" and (is_array or _WITH_FIGURES.search(declared)):
            return cls(column.name, is_array, "range" in declared)
        return None

    def as_documents(self, texts: pd.Series) -> pd.Series:
        read = _read_array if self.is_array else _read_figures
        return texts.astype(object).map(lambda text: json.dumps(read(text)), "ignore")

    def apply(self, frame: pd.DataFrame) -> pd.Series:
        write = _write_array if self.is_array else self._write_figures
        return frame[self.column].astype(object).map(lambda text: write(json.loads(text)), "ignore")

    def _write_figures(self, document: dict[str, Any]) -> str:
        """A layout that few values had has been left out."""
        if not document:
            return "empty" if self.is_range else "0"
        ((layout, fields),) = document.items()
        figures = list(fields.values())
        if self.is_range:
            figures.sort()
        return _filled(layout, figures)


def _filled(layout: str, figures: list[Any]) -> str:
    remaining = iter(figures)
    return re.sub(_MARK, lambda _: str(next(remaining, 0)), layout)


def _read_figures(text: str) -> dict[str, Any]:
    parts = _FIGURE.split(text)
    return {
        _MARK.join(parts[::2]): {f"part {place}": _as_number(one) for place, one in enumerate(parts[1::2])}
    }


def _read_array(text: str) -> list[Any]:
    """One of several dimensions is read as a flat one."""
    inner = re.sub(r"^[^{]*\{+|\}+$|(?<=,)\{+|\}+(?=,)", "", text)
    items = next(csv.reader([inner], escapechar="\\", doublequote=False), [])
    return [None if item == "NULL" else _as_number(item) for item in items]


def _write_array(items: list[Any]) -> str:
    def quoted(item: Any) -> str:
        return '"' + str(item).replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "{" + ",".join("NULL" if item is None else quoted(item) for item in items) + "}"


def _as_number(text: str) -> Any:
    if re.fullmatch(r"-?\d{1,18}", text):
        return int(text)
    return float(text) if re.fullmatch(r"-?\d+\.\d+", text) else text
