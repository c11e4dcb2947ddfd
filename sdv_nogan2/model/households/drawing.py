"""New households, each with its persons."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.hints import names_a_measure
from sdv_nogan2.model.related.checked_fit import fit_related
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.label_copies import with_label_copies
from sdv_nogan2.model.related.sampling import RelatedStream
from sdv_nogan2.model.related.schema import Link, Schema
from sdv_nogan2.model.settings import Settings

# With this many persons who are not the first of their household, no amount sorts them into households by chance.
_TELLING_MEMBERS = 10


def draw_households(
    households: pd.DataFrame,
    persons: pd.DataFrame | None,
    key: str | None,
    n_households: int,
    *,
    areas: Sequence[str] = (),
    amounts: Sequence[str] = (),
    public: Sequence[str] = (),
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """Fit to the tables, which share the column `key`, and draw `n_households` with made-up keys.

    Whatever they look like, the households' `areas` are public labels and their `amounts` numbers. The `public`
    columns, of either table, are not protected. Persons keep their order within a household, so a householder who
    comes first still does. Column labels must be text.
    """
    tables = {"households": households}
    described = {"households": _describe(households, public)}
    own = described["households"]
    own["columns"] |= {name: {"sdtype": "numerical"} for name in amounts}
    own["columns"] |= {name: {"sdtype": "categorical"} for name in areas}
    if key is not None:
        own["columns"][key] = {"sdtype": "id"}
        own["primary_key"] = key
    links = []
    if persons is not None:
        assert key is not None
        tables["persons"] = persons
        described["persons"] = _describe_persons(persons, key, public)
        links.append(Link("households", key, "persons", key))
    shown = {"households": [*areas, *public], "persons": list(public)}
    settings = {}
    for name, table in described.items():
        settings[name] = Settings(public=[one for one in shown[name] if one in table["columns"]], seed=seed)
    model = fit_related(tables, with_label_copies(Schema(described, links, []), tables, ()), settings)
    request = Request(n_households / len(households), {"households": n_households})
    drawn = RelatedStream(model, seed).sample(request)
    return drawn["households"], drawn.get("persons")


def _describe(frame: pd.DataFrame, public: Sequence[str]) -> dict[str, Any]:
    table = detect_table(frame)
    for column in _whole_numbers(frame, table["columns"]):
        if column in public and not names_a_measure(column):
            # Between two codes there is no third.
            table["columns"][column] = {"sdtype": "categorical"}
    return table


def _describe_persons(persons: pd.DataFrame, key: str, public: Sequence[str]) -> dict[str, Any]:
    table = _describe(persons, public)
    for column in _whole_numbers(persons, table["columns"]):
        if column not in public and _are_serials(persons[column], persons[key]):
            table["columns"][column] = {"sdtype": "id"}
            table.setdefault("primary_key", column)
    table["columns"][key] = {"sdtype": "id"}
    # Where everyone lives alone, the households' key would be taken for the persons' own.
    if table.get("primary_key") == key:
        del table["primary_key"]
    return table


def _whole_numbers(frame: pd.DataFrame, columns: Mapping[str, Any]) -> list[str]:
    numbers = [name for name, column in columns.items() if column["sdtype"] == "numerical"]
    return [name for name in numbers if frame[name].dtype.kind in "iuf" and not (frame[name] % 1).any()]


def _are_serials(numbers: pd.Series, homes: pd.Series) -> bool:
    """Whether they are persons' ids, whatever their name: distinct, and side by side within each household."""
    n_homes = homes.nunique()
    if numbers.hasnans or not numbers.is_unique or len(homes) - n_homes < _TELLING_MEMBERS:
        return False
    in_order = homes.to_numpy()[numbers.to_numpy().argsort()]
    return bool((in_order[1:] != in_order[:-1]).sum() == n_homes - 1)
