"""New households, each with its persons."""

from collections.abc import Sequence

import pandas as pd

from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.related.drawing import Request
from sdv_nogan2.related.model import RelatedModel
from sdv_nogan2.related.sampling import RelatedStream
from sdv_nogan2.related.schema import Link, Schema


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
    tables = {"households": households} | ({} if persons is None else {"persons": persons})
    described = {name: detect_table(frame) for name, frame in tables.items()}
    own = described["households"]
    own["columns"] |= {name: {"sdtype": "numerical"} for name in amounts}
    own["columns"] |= {name: {"sdtype": "categorical"} for name in areas}
    links = []
    if key is not None:
        for table in described.values():
            table["columns"][key] = {"sdtype": "id"}
            # Where everyone lives alone, the persons' would be taken for their own key.
            if table.get("primary_key") == key:
                del table["primary_key"]
        own["primary_key"] = key
        links = [Link("households", key, "persons", key)] * (persons is not None)
    shown = {"households": [*areas, *public], "persons": list(public)}
    settings = {}
    for name, table in described.items():
        settings[name] = Settings(public=[one for one in shown[name] if one in table["columns"]], seed=seed)
    model = RelatedModel.fit(tables, Schema(described, links, []), settings)
    request = Request(n_households / len(households), {"households": n_households})
    drawn = RelatedStream(model, seed).sample(request)
    return drawn["households"], drawn.get("persons")
