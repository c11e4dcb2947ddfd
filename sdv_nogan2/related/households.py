"""New households, each with its persons."""

import pandas as pd

from sdv_nogan2.arguments import check_whole
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.related.drawing import Request
from sdv_nogan2.related.model import RelatedModel
from sdv_nogan2.related.sampling import RelatedStream
from sdv_nogan2.related.schema import Link, Schema


def draw_households(
    households: pd.DataFrame,
    persons: pd.DataFrame,
    key: str,
    n_households: int,
    settings: Settings | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fit to the two tables, which share the column `key`, and draw `n_households` with made-up keys.

    Persons keep their order within a household, so a householder who comes first still does.
    """
    check_whole("n_households", n_households, 1)
    tables, settings = {"households": households, "persons": persons}, settings or Settings()
    for name, frame in tables.items():
        if key not in frame:
            raise InputError(f"The {name} have no column {key!r}. Choose from {list(frame)}.")
    described = {name: detect_table(frame) for name, frame in tables.items()}
    for table in described.values():
        table["columns"][key] = {"sdtype": "id"}
    described["households"]["primary_key"] = key
    model = RelatedModel.fit(
        tables, Schema(described, [Link("households", key, "persons", key)], []), settings
    )
    request = Request(n_households / len(households), {"households": n_households})
    drawn = RelatedStream(model, settings.seed).sample(request)
    return drawn["households"], drawn["persons"]
