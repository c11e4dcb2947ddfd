"""Format 2's rules."""

from typing import Any

from sdv_nogan2.common.expressions import Constant, Expression, Operation, Variable, parse
from sdv_nogan2.engine.units import MIN_GROUP
from sdv_nogan2.model.saved.packed import TAG, Packed, Upgrade


def _formula(old: Packed) -> Packed:
    """Its expression was text, which named model column 3 as `c3`."""
    return old | {"expression": _packed(parse(old["expression"]))}


def _packed(tree: Expression) -> Any:
    match tree:
        case Variable(name):
            return {TAG: "Variable", "key": int(name[1:])}
        case Constant(value):
            return {TAG: "Constant", "value": value}
        case Operation(operator, operands):
            return {TAG: "Operation", "operator": operator, "operands": tuple(map(_packed, operands))}


def _lookup(old: Packed) -> Packed:
    fields = {"least": MIN_GROUP} | old
    fields["key"] = {TAG: "LabelKey", "column": fields.pop("determinant")}
    return fields


def _bands(old: Packed) -> Packed:
    return {
        TAG: "Lookup",
        "key": {TAG: "BandKey", "column": old["source"], "ruler": old["ruler"], "starts": old["starts"]},
        "dependent": old["dependent"],
        "segments": old["segments"],
        "marker": old["marker"],
    }


def _table_lookup(old: Packed) -> Packed:
    """A marker was its last key, and had the last entry to itself."""
    members = [key for key in old["keys"] if key != old["marker"]]
    n_entries = old["entries"].shape[1] - (old["marker"] is not None)
    entries = old["entries"][:, :n_entries]
    lookup: Packed = {name: old[name] for name in ("dependent", "marker", "exception", "share")} | {
        TAG: "Lookup",
        "key": {TAG: "CombinationKey", "members": members, "listed": entries[: len(members)]},
        "segments": entries[-1],
        "least": MIN_GROUP,
        "codecs": {old["dependent"]: old["codec"]},
    }
    if old["amounts"] is not None:
        lookup["amounts"] = old["amounts"][:n_entries]
    if old["exception"] is not None:
        lookup["codecs"][old["exception"]] = old["exception_codec"]
    return lookup


def _chain(old: Packed) -> Packed:
    """What was listed as an exclusion is in the forest of its column's model already."""
    return old | {"rules": [rule for rule in old["rules"] if rule[TAG] != "Exclusion"]}


UPGRADES: dict[str, Upgrade] = {
    "Bands": _bands,
    "Chain": _chain,
    "Exclusion": lambda old: old,  # its chain drops it
    "Formula": _formula,
    "Lookup": _lookup,
    "TableLookup": _table_lookup,
    "Timestamp": _formula,
}
