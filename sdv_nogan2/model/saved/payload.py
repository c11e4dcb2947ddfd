"""What a saved file holds, whether SDV's class or the command wrote it.

The payload is a dict of:

- `metadata`, `parameters` and `table_parameters`: what SDV's class is built from.
- `info`: a `Provenance`, as a list.
- `fit`: the payload of the fitted object, or None.
- `sdv_objects`: the user's constraints and transformers, or None. Only a file that has some needs SDV to sample.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sdv_nogan2.model.fitted import FittedModel
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.metadata.scrubbing import scrub_metadata
from sdv_nogan2.model.saved.format_2.payload import upgrade_payload
from sdv_nogan2.model.saved.records import pack


@dataclass(frozen=True)
class Recipe:
    """The arguments of one of SDV's classes. Those that are left out have their defaults."""

    metadata: Described
    parameters: Mapping[str, Any]
    table_parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)


class Provenance(NamedTuple):
    """What SDV's `get_info` shows, and its loader checks."""

    synthesizer_id: str
    creation_date: str
    is_fitted: bool
    fitted_date: str | None
    sdv_version: str | None
    enterprise_version: str | None


def make_payload(
    recipe: Recipe,
    provenance: Provenance,
    fitted: FittedModel | None,
    sdv_objects: dict[str, Any] | None = None,
) -> dict[str, Any]:
    keeping_labels = fitted.columns_with_real_labels() if fitted else ()
    return {
        "metadata": scrub_metadata(recipe.metadata, keeping_labels),
        "parameters": pack(dict(recipe.parameters)),
        "table_parameters": dict(recipe.table_parameters),
        "info": list(provenance),
        "fit": fitted.to_payload() if fitted else None,
        "sdv_objects": sdv_objects,
    }


def in_current_format(payload: dict[str, Any], format_version: int) -> dict[str, Any]:
    """A payload of format 2 or later, as `make_payload` would give it."""
    if format_version <= 2:
        return upgrade_payload(payload)
    return payload
