"""Zones, the larger areas that hold them, and the tables of totals for each."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HouseholdSample
from sdv_nogan2.ipf.totals.forms import require_columns, require_table, some
from sdv_nogan2.ipf.totals.labels import positions_in, spelling_key
from sdv_nogan2.ipf.totals.margins import SUM_WORDS


@dataclass(frozen=True)
class Labelled:
    """A header that names columns of the sample, and a label for each."""

    columns: tuple[Hashable, ...]
    labels: tuple[Any, ...]


def header_name(header: Hashable) -> str:
    if isinstance(header, Labelled):
        return " & ".join(
            f"{column}={label}" for column, label in zip(header.columns, header.labels, strict=True)
        )
    return str(header)


@dataclass(eq=False)
class Geography:
    """One level of zones."""

    name: Hashable
    ids: pd.Index
    columns: dict[Hashable, pd.Series]
    """Its tables' columns by header, each in the order of `ids`."""
    holder: np.ndarray = field(init=False)
    """For each zone of the finest geography, the position of the zone here that holds it."""

    def zone_name(self, position: int) -> str:
        return f"{self.name} {some(self.ids[position : position + 1])}"


def read_geographies(
    totals: Any,
    sample: HouseholdSample,
    sample_area: Hashable | None,
    ignore: Collection[Hashable],
    crosswalk: pd.DataFrame | None,
) -> tuple[list[Geography], pd.Series | None]:
    """The geographies in `totals`, finest first, and the sample area of each of the finest zones."""
    if not isinstance(totals, Mapping) or not totals:
        raise InputError(
            "Give the totals as {zone column: DataFrame}, smallest zones first: {'zone': table}."
        )
    keys = [*totals, *([] if sample_area is None else [sample_area])]
    geographies = [_geography(name, tables, sample, keys, ignore) for name, tables in totals.items()]
    finest = geographies[0]
    places = {} if crosswalk is None else _places_in(crosswalk, finest, keys)
    places[finest.name] = pd.Series(finest.ids)
    for geography in geographies:
        if geography.name not in places:
            if crosswalk is not None:
                require_columns((geography.name,), crosswalk.columns, "the crosswalk")
            raise InputError(
                f"The totals by {finest.name!r} do not say which {geography.name!r} each zone lies in. Add "
                "that column or a crosswalk, and give the smallest zones first."
            )
        geography.holder = positions_in(geography.ids, places[geography.name])
        if len(lost := np.flatnonzero(geography.holder < 0)):
            raise InputError(
                f"{finest.zone_name(lost[0])} lies in {geography.name} "
                f"{some(places[geography.name].iloc[lost[:1]])}, "
                f"which the totals by {geography.name!r} lack. They have {some(geography.ids)}. Add its row."
            )
        for key in keys:
            if key in geography.columns:
                own = geography.columns.pop(key).iloc[geography.holder]
                if key in places and geography is finest:
                    _require_same_places(finest, key, places[key], own)
                places.setdefault(key, own)
    if sample_area is not None and sample_area not in places:
        raise InputError(f"No table of totals has the sample area {sample_area!r}. Add that column to one.")
    return geographies, places.get(sample_area)


def _require_same_places(finest: Geography, key: Hashable, first: pd.Series, second: pd.Series) -> None:
    for zone, (one, other) in enumerate(zip(first, second, strict=True)):
        if pd.notna(one) and pd.notna(other) and spelling_key(one) != spelling_key(other):
            raise InputError(
                f"{finest.zone_name(zone)} lies in {key} {some([one])} by the crosswalk, and in {some([other])} "
                "by the totals. Correct one."
            )


def _places_in(crosswalk: pd.DataFrame, finest: Geography, keys: list[Hashable]) -> dict[Hashable, pd.Series]:
    """For each of `keys` that the crosswalk has, where each of the finest zones lies."""
    require_table(crosswalk, "rows of the crosswalk")
    crosswalk = crosswalk.reset_index(
        [name for name in crosswalk.index.names if name in keys and name not in crosswalk]
    )
    require_columns((finest.name,), crosswalk.columns, "the crosswalk")
    links = crosswalk[[key for key in dict.fromkeys(keys) if key in crosswalk]]
    links = links.drop_duplicates()
    zones = positions_in(finest.ids, links[finest.name])
    links = links.set_axis(zones)[zones >= 0]
    if len(lost := np.setdiff1d(np.arange(len(finest.ids)), zones)):
        raise InputError(f"The crosswalk lacks {finest.zone_name(lost[0])}. Add its row.")
    if links.index.has_duplicates:
        zone = links.index[links.index.duplicated()][0]
        raise InputError(
            f"The crosswalk puts {finest.zone_name(zone)} in several places: {links.loc[zone].to_dict('list')}. "
            "Keep one, and give the smallest zones first."
        )
    return dict(links.sort_index().items())


def _geography(
    name: Hashable, tables: Any, sample: HouseholdSample, keys: list[Hashable], ignore: Collection[Hashable]
) -> Geography:
    frames = [
        _by_zone(table, name, sample, keys, ignore)
        for table in (tables if isinstance(tables, list) else [tables])
    ]
    if not frames:
        raise InputError(f"The list of totals by {name!r} is empty. Give at least one table.")
    geography = Geography(name, frames[0][0], {})
    for ids, columns in frames:
        rows = positions_in(ids, geography.ids)
        if (rows < 0).any() or len(ids) > len(rows):
            odd = geography.ids[rows < 0] if (rows < 0).any() else ids.delete(rows)
            raise InputError(
                f"{name} {some(odd)} is in some tables of totals and not in others. Add its rows."
            )
        for header, values in columns.items():
            values = values.iloc[rows].set_axis(geography.ids)
            earlier = geography.columns.setdefault(header, values)
            if earlier is not values and list(map(spelling_key, earlier)) != list(map(spelling_key, values)):
                raise InputError(
                    f"Two tables by {name!r} differ in their column {header_name(header)!r}. Keep one."
                )
    return geography


def _by_zone(
    table: Any, name: Hashable, sample: HouseholdSample, keys: list[Hashable], ignore: Collection[Hashable]
) -> tuple[pd.Index, dict[Hashable, pd.Series]]:
    """A table's zones and its columns, with a row for each zone."""
    if isinstance(table, pd.Series):
        table = table.to_frame()
    if not isinstance(table, pd.DataFrame) or not len(table):
        raise InputError(f"The totals by {name!r} must be a DataFrame with a row for each zone.")
    table = table.set_axis(
        pd.Index([_header(h, table.columns.names) for h in table.columns], dtype=object), axis=1
    )
    if table.columns.has_duplicates:
        repeated = map(header_name, table.columns[table.columns.duplicated()])
        raise InputError(f"The totals by {name!r} repeat the columns {some(repeated)}. Give each once.")
    table = table.reset_index(
        [level for level in table.index.names if level is not None and level not in table]
    )
    require_columns(
        (name,), table.columns.map(lambda h: header_name(h) if isinstance(h, Labelled) else h), "the totals"
    )
    zones = table[name]
    if zones.isna().any():
        raise InputError(
            f"Row {zones.isna().argmax() + 1} of the totals has no {name!r}. Fill it in, or remove it."
        )
    sums = [zone for zone in zones.unique() if isinstance(zone, str) and spelling_key(zone) in SUM_WORDS]
    if sums and zones.nunique() > 1:
        raise InputError(f"The {name} {sums[0]!r} looks like the sum of the others. Remove or rename it.")
    others = [header for header in table.columns if header not in keys and header not in ignore]
    if not zones.is_unique:
        # The amounts are the column that the sample lacks, or else the last.
        amounts = [header for header in others if not sample.table_of(header)] or others[-1:]
        if len(amounts) != 1 or len(others) < 2:
            raise InputError(
                f"{name} {some(zones[zones.duplicated()].unique())} has several rows of totals. "
                "Give one row a "
                "zone, or a long table: the zone, columns of the sample and one column of amounts. "
                f"Ignore any other of {some(map(header_name, amounts))}."
            )
        return _from_long(
            table, name, [header for header in others if header != amounts[0]], amounts[0], keys
        )
    return pd.Index(zones), {header: table[header] for header in table.columns if header != name}


def _header(header: Hashable, levels: list[Hashable]) -> Hashable:
    """Two header rows are a column and its label, unless they are named, as in a cross-tab."""
    parts = header if isinstance(header, tuple) else (header,)
    # pandas reads a blank header cell as "Unnamed: 0_level_1".
    if len(parts) > 1 and all(part == "" or str(part).startswith("Unnamed: ") for part in parts[1:]):
        return parts[0]
    if None not in levels:
        return Labelled(tuple(levels), parts)
    return Labelled(parts[:1], parts[1:]) if len(parts) == 2 else header


def _from_long(
    table: pd.DataFrame, name: Hashable, labelling: list[Hashable], amount: Hashable, keys: list[Hashable]
) -> tuple[pd.Index, dict[Hashable, pd.Series]]:
    if (repeated := table.duplicated([name, *labelling])).any():
        row = table.loc[repeated, [name, *labelling]].iloc[0]
        raise InputError(f"The totals give {row.to_dict()} twice. Give each combination once.")
    firsts = table.drop_duplicates(name)
    ids = pd.Index(firsts[name])
    # One zone under two spellings would pass for two zones, each with half of its rows missing.
    spellings = pd.Series([spelling_key(str(zone).rstrip(".")) for zone in ids])
    if len(alike := ids[spellings.duplicated(keep=False) & spellings.map(lambda key: isinstance(key, str))]):
        raise InputError(f"The totals spell one {name} as {some(alike)}. Use one spelling.")
    columns = {key: firsts[key] for key in keys if key != name and key in table}
    for labels, rows in table.groupby(labelling, dropna=False, sort=False, observed=True):
        columns[Labelled(tuple(labelling), labels)] = rows.set_index(name)[amount].reindex(ids, fill_value=0)
    return ids, columns
