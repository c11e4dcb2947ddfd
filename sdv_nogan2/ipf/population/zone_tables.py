"""One table of totals, wide or long, brought to a row for each zone and a column for each control."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HouseholdSample
from sdv_nogan2.ipf.totals.checks import require_columns, some
from sdv_nogan2.ipf.totals.words import is_sum_word, spelling_key


@dataclass(frozen=True)
class MarginHeader:
    """A header that names columns of the sample, and a label for each."""

    columns: tuple[Hashable, ...]
    labels: tuple[Any, ...]

    def __str__(self) -> str:
        return " & ".join(
            f"{column}={label}" for column, label in zip(self.columns, self.labels, strict=True)
        )


class ZoneTable(NamedTuple):
    ids: pd.Index
    columns: dict[Hashable, pd.Series]  # by header, each in the order of `ids`


def read_zone_table(
    table: Any, name: Hashable, sample: HouseholdSample, keys: list[Hashable], ignore: Collection[Hashable]
) -> ZoneTable:
    """`name` is the column of its zones, and `keys` are all the columns that name places."""
    table = _with_flat_headers(table, name)
    zones = table[name]
    _check_zones(zones, name)
    if zones.is_unique:
        return ZoneTable(
            pd.Index(zones), {header: table[header] for header in table.columns if header != name}
        )
    others = [header for header in table.columns if header not in keys and header not in ignore]
    amount = _column_of_amounts(zones, others, sample)
    labelling = [header for header in others if header != amount]
    return _from_long(table, name, labelling, amount, keys)


def _with_flat_headers(table: Any, name: Hashable) -> pd.DataFrame:
    """The table under one row of distinct headers, with the named levels of its index as columns."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame) or not len(table):
        raise InputError(f"The totals by {name!r} must be a DataFrame with a row for each zone.")
    headers = pd.Index([_header(header, table.columns.names) for header in table.columns], dtype=object)
    if headers.has_duplicates:
        repeated = map(str, headers[headers.duplicated()])
        raise InputError(f"The totals by {name!r} repeat the columns {some(repeated)}. Give each once.")
    table = table.set_axis(headers, axis=1)
    levels = [level for level in table.index.names if level is not None and level not in table]
    table = table.reset_index(levels)
    readable = table.columns.map(lambda header: str(header) if isinstance(header, MarginHeader) else header)
    require_columns((name,), readable, "the totals")
    return table


def _header(header: Hashable, levels: list[Hashable]) -> Hashable:
    """Two header rows are a column and its label, unless they are named, as in a cross-tab."""
    parts = header if isinstance(header, tuple) else (header,)
    # pandas reads a blank header cell as "Unnamed: 0_level_1".
    if len(parts) > 1 and all(part == "" or str(part).startswith("Unnamed: ") for part in parts[1:]):
        return parts[0]
    if None not in levels:
        return MarginHeader(tuple(levels), parts)
    if len(parts) == 2:
        return MarginHeader(parts[:1], parts[1:])
    return header


def _check_zones(zones: pd.Series, name: Hashable) -> None:
    """Refuse a row with no zone, and a row of sums."""
    if zones.isna().any():
        raise InputError(
            f"Row {zones.isna().argmax() + 1} of the totals has no {name!r}. Fill it in, or remove it."
        )
    sums = list(filter(is_sum_word, zones.unique()))
    if sums and zones.nunique() > 1:
        raise InputError(f"The {name} {sums[0]!r} looks like the sum of the others. Remove or rename it.")


def _column_of_amounts(zones: pd.Series, headers: list[Hashable], sample: HouseholdSample) -> Hashable:
    """Of a long table's `headers`, the one that the sample lacks, or else the last."""
    amounts = [header for header in headers if not sample.table_of(header)] or headers[-1:]
    if len(amounts) != 1 or len(headers) < 2:
        raise InputError(
            f"{zones.name} {some(zones[zones.duplicated()].unique())} has several rows of totals. Give one row a "
            "zone, or a long table: the zone, columns of the sample and one column of amounts. "
            f"Ignore any other of {some(map(str, amounts))}."
        )
    return amounts[0]


def _from_long(
    table: pd.DataFrame, name: Hashable, labelling: list[Hashable], amount: Hashable, keys: list[Hashable]
) -> ZoneTable:
    """Give each combination of labels a column. A zone that does not list it has zero."""
    is_repeat = table.duplicated([name, *labelling])
    if is_repeat.any():
        row = table.loc[is_repeat, [name, *labelling]].iloc[0]
        raise InputError(f"The totals give {row.to_dict()} twice. Give each combination once.")
    firsts = table.drop_duplicates(name)
    ids = pd.Index(firsts[name])
    # One zone under two spellings would pass for two zones, each with half of its rows missing.
    spellings = pd.Series([spelling_key(str(zone).rstrip(".")) for zone in ids])
    is_text = spellings.map(lambda key: isinstance(key, str))
    alike = ids[spellings.duplicated(keep=False) & is_text]
    if len(alike):
        raise InputError(f"The totals spell one {name} as {some(alike)}. Use one spelling.")
    columns = {key: firsts[key] for key in keys if key != name and key in table}
    for labels, rows in table.groupby(labelling, dropna=False, sort=False, observed=True):
        header = MarginHeader(tuple(labelling), labels)
        columns[header] = rows.set_index(name)[amount].reindex(ids, fill_value=0)
    return ZoneTable(ids, columns)
