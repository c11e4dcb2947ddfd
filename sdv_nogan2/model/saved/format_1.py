"""Bring the packed model of a format 1 file to format 2."""

from typing import Any

import numpy as np

from sdv_nogan2.engine.counts.binning import RAW
from sdv_nogan2.engine.marginal import ALMOST_ONE
from sdv_nogan2.model.saved.format_2 import upgrade
from sdv_nogan2.model.saved.packed import TAG
from sdv_nogan2.model.saved.records import unpack

_WEIGHT_CLASS = "class of sample weight"
_RENAMED = {
    "ColumnRun": "ConditionalModel",
    "Scheme": "Binning",
    "Control": "CellMargin",
    "Calibrated": "Calibration",
    "MomentsModel": "Correlations",
}


def model_payload(
    old: dict[str, Any] | None, calibration: dict[str, Any] | None, is_reweighted: bool
) -> dict[str, Any]:
    """All of a `TableModel`'s payload but its `columns` and `protection`. `old` is None if nothing was modelled."""
    if old is None:
        return {
            "codecs": [],
            "n_shown": 0,
            "engine": {TAG: "Chain", "binnings": [], "rules": [], "order": [], "models": {}},
        }
    old = _renamed(old)
    calibration = _renamed(calibration)
    codecs = old["codec"]["codecs"]
    source = old["engine"]
    binnings = source["schemes"]
    orders = {(one["lesser"], one["greater"]): one for binning in binnings for one in binning.pop("orders")}
    if source[TAG] == "MomentModel":
        order = list(range(len(codecs)))
        engine = {
            TAG: "MomentsEngine",
            "binnings": binnings,
            "rules": [],
            "order": order,
            "moments": source["moments"],
        }
    else:
        locations = [step["location"] for step in source["steps"] if step.get("location")]
        formulas = [
            _formula(one["regression"], codecs, binnings) for one in locations if one.pop("is_formula")
        ]
        engine = {
            TAG: "Chain",
            "binnings": binnings,
            "rules": [*source["lookups"], *orders.values(), *filter(None, formulas)],
            "order": [step.get("column", step.get("dependent")) for step in source["steps"]],
            "models": {step["column"]: step for step in source["steps"] if "column" in step},
        }
    if calibration:
        engine = {
            TAG: "CalibratedEngine",
            "chain": engine,
            "calibration": calibration,
            "is_reweighted": is_reweighted,
        }
    n_shown = len(codecs) - (codecs[-1]["name"] == _WEIGHT_CLASS)
    return {"codecs": codecs, "n_shown": n_shown, "engine": engine, "calibration": calibration}


def _formula(regression: dict[str, Any], codecs: list[Any], binnings: list[Any]) -> dict[str, Any] | None:
    """A regression that gave every value, as a rule. One on other curves than the raw ones stays a very close fit."""
    result = regression["column"]
    terms = regression["terms"]
    if regression["space"] != RAW or (terms[:, 1::2] > RAW).any() or codecs[result].get("n_nulls"):
        return None
    lines = {}
    for column in {result, *terms[:, ::2].ravel().tolist()} - {-1}:
        codec = unpack(upgrade(codecs[column]))
        binning = unpack(upgrade(binnings[column]))
        if not codec.is_number or codec.has_null:
            return None
        amounts = np.array([codec.measure(np.arange(len(codec.marginal)) + end) for end in (0, ALMOST_ONE)])
        slope, intercept = np.polyfit(amounts.mean(0), binning.curves[RAW].mean(0), 1)
        lines[column] = float(slope), float(intercept)
    curves = {
        column: f"({slope!r} * c{column} + {intercept!r})" for column, (slope, intercept) in lines.items()
    }
    first, *sizes = regression["coefficients"].tolist()
    products = [
        " * ".join([repr(size), *(curves[j] for j in term[::2] if j >= 0)])
        for size, term in zip(sizes, terms, strict=True)
    ]
    expression = f"({first - lines[result][1]!r} + {' + '.join(products)}) / {lines[result][0]!r}"
    return {
        TAG: "Formula",
        "result": result,
        "expression": expression,
        "codecs": {j: codecs[j] for j in lines},
    }


def _renamed(value: Any) -> Any:
    if type(value) is dict and TAG in value:
        # Every lookup passed on all of its values.
        added = {"least": 1} if value[TAG] == "Lookup" else {}
        fields = {name: _renamed(part) for name, part in value.items()}
        return fields | added | {TAG: _RENAMED.get(value[TAG], value[TAG])}
    return type(value)(map(_renamed, value)) if type(value) in (list, tuple) else value
