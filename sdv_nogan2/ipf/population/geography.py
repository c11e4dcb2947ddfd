"""Zones, the larger areas that hold them, and the tables of totals for each."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.population.sample import HouseholdSample
from sdv_nogan2.ipf.population.zone_tables import read_zone_table
from sdv_nogan2.ipf.totals.checks import require_columns, require_table, some
from sdv_nogan2.ipf.totals.labels import positions_in
from sdv_nogan2.ipf.totals.words import spelling_key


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


class SampleAreas(NamedTuple):
    """The part of the sample that each zone draws on."""

    column: Hashable  # of the households
    of_zones: pd.Series  # its value for each zone of the finest geography


def place_columns(totals: Mapping[Any, Any], sample_area: Hashable | None) -> list[Hashable]:
    """The columns that name places: one for each geography, and the sample area."""
    if sample_area is None:
        return list(totals)
    return [*totals, sample_area]


def read_geographies(
    totals: Any,
    sample: HouseholdSample,
    sample_area: Hashable | None,
    ignore: Collection[Hashable],
    crosswalk: pd.DataFrame | None,
) -> tuple[list[Geography], SampleAreas | None]:
    """The geographies in `totals`, finest first, and the sample areas if there are any."""
    if not isinstance(totals, Mapping) or not totals:
        raise InputError(
            "Give the totals as {zone column: DataFrame}, smallest zones first: {'zone': table}."
        )
    keys = place_columns(totals, sample_area)
    geographies = [_geography(name, tables, sample, keys, ignore) for name, tables in totals.items()]
    places = _nest(geographies, keys, crosswalk)
    if sample_area is None:
        return geographies, None
    if sample_area not in places:
        raise InputError(f"No table of totals has the sample area {sample_area!r}. Add that column to one.")
    return geographies, SampleAreas(sample_area, places[sample_area])


def _nest(
    geographies: list[Geography], keys: list[Hashable], crosswalk: pd.DataFrame | None
) -> dict[Hashable, pd.Series]:
    """Set each geography's `holder`, and take the columns of `keys` out of its totals.

    Returns, for each key that the crosswalk or a table has, where each of the finest zones lies.
    """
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
        geography.holder = _holders(geography, finest, places[geography.name])
        for key in keys:
            if key in geography.columns:
                own = geography.columns.pop(key).iloc[geography.holder]
                if key in places and geography is finest:
                    _require_same_places(finest, key, places[key], own)
                places.setdefault(key, own)
    return places


def _holders(geography: Geography, finest: Geography, places: pd.Series) -> np.ndarray:
    """The position in `geography` of the place that each of the finest zones lies in."""
    holders = positions_in(geography.ids, places)
    lost = np.flatnonzero(holders < 0)
    if len(lost):
        raise InputError(
            f"{finest.zone_name(lost[0])} lies in {geography.name} {some(places.iloc[lost[:1]])}, "
            f"which the totals by {geography.name!r} lack. They have {some(geography.ids)}. Add its row."
        )
    return holders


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
    lost = np.setdiff1d(np.arange(len(finest.ids)), zones)
    if len(lost):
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
    """Join the columns of one table of totals, or of a list of tables that have the same zones."""
    if not isinstance(tables, list):
        tables = [tables]
    if not tables:
        raise InputError(f"The list of totals by {name!r} is empty. Give at least one table.")
    zone_tables = [read_zone_table(table, name, sample, keys, ignore) for table in tables]
    geography = Geography(name, zone_tables[0].ids, {})
    for ids, columns in zone_tables:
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
                raise InputError(f"Two tables by {name!r} differ in their column {str(header)!r}. Keep one.")
    _refuse_a_sum_of_zones(geography, keys)
    return geography


def _refuse_a_sum_of_zones(geography: Geography, keys: list[Hashable]) -> None:
    """A published table may have a row for the whole area, under its own name. Few or small counts sum so by chance."""
    columns = [values for header, values in geography.columns.items() if header not in keys]
    counts = np.array(
        [one.to_numpy(float, na_value=np.nan) for one in columns if pd.api.types.is_numeric_dtype(one)]
    )
    counts = counts[~np.isnan(counts).any(axis=-1)] if len(counts) else counts
    if len(counts) < 2 or counts.max() < 100 or counts.any(axis=0).sum() < 4:
        return
    largest = int(counts.sum(axis=0).argmax())
    if np.allclose(2 * counts[:, largest], counts.sum(axis=1), rtol=0.001):
        raise InputError(
            f"{geography.zone_name(largest)} is the sum of the others in every column. Remove its row."
        )
