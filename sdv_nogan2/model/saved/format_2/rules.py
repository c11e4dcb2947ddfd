"""Format 2's rules."""

from typing import Any

from sdv_nogan2.common.expressions import Constant, Expression, Operation, Variable, parse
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


UPGRADES: dict[str, Upgrade] = {"Formula": _formula, "Timestamp": _formula}
