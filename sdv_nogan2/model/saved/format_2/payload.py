"""Bring the payload of a format 2 file to the layout of `saved/payload.py`. It had one for each shape of data."""

from typing import Any

from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.model.saved.format_2 import upgrade, upgrade_table

Payload = dict[str, Any]


def upgrade_payload(old: Payload) -> Payload:
    if "choices" in old:
        table_parameters = old["choices"]["parameters"]
        fit, sdv_objects = _related_parts(old)
    else:
        table_parameters = {}
        fit, sdv_objects = _table_parts(old)
    if fit:
        fit["seed"] = int(old["parameters"].get("random_state") or 0)
    return {
        "metadata": old["metadata"],
        "parameters": upgrade(old["parameters"]),
        "table_parameters": table_parameters,
        "info": old["info"],
        "fit": fit,
        "sdv_objects": sdv_objects if any(sdv_objects.values()) else None,
    }


def _table_parts(old: Payload) -> tuple[Payload | None, Payload]:
    sdv_objects = {"constraints": old["constraints"], "transformers": old["transformers"], "wrapper": None}
    old_fit = old["fit"]
    if not old_fit:
        return None, sdv_objects
    (table,) = old["metadata"]["tables"].values()
    fit = {
        "model": upgrade_table(old_fit["model"]),
        "labels": old_fit["labels"],
        "public": column_names("public_columns", old["parameters"].get("public_columns"), table["columns"]),
        "n_calls": old_fit["n_calls"],
        "n_issued": old_fit["n_issued"],
        "account": old.get("account"),
    }
    # A model that began in format 1 lists its made-up columns last, and its wrapper puts them back in their places.
    is_reordered = list(old_fit["model"]["columns"]) != list(table["columns"])
    if is_reordered or old["constraints"] or old_fit["transformers"]["sequence"]:
        transformers = upgrade(old_fit["transformers"])
        sdv_objects["wrapper"] = _wrapper(
            old["metadata"], old["constraints"], transformers, old_fit["replaced"]
        )
    return fit, sdv_objects


def _related_parts(old: Payload) -> tuple[Payload | None, Payload]:
    choices = old["choices"]
    sdv_objects = {
        "constraints": choices["constraints"],
        "transformers": choices["transformers"],
        "spanning": choices.get("fitted", []),
        "wrappers": {},
    }
    if not old["fit"]:
        return None, sdv_objects
    model, wrappers, n_calls, n_issued = upgrade(old["fit"])
    sdv_objects["wrappers"] = {name: _wrapper(*parts) for name, parts in wrappers.items()}
    fit = {
        "model": model,
        "metadata": old["metadata"],
        "labels": old["labels"],
        "kept": column_names("keep_tables", old["parameters"].get("keep_tables"), old["metadata"]["tables"]),
        "n_calls": n_calls,
        "n_issued": n_issued,
    }
    return fit, sdv_objects


def _wrapper(
    metadata: Payload, constraints: list[Any], transformers: Payload, replaced: list[str]
) -> Payload:
    return {
        "metadata": metadata,
        "constraints": constraints,
        "transformers": transformers,
        "replaced": replaced,
    }
