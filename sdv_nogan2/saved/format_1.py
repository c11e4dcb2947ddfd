"""Bring the packed model of a format 1 file up to date."""

from typing import Any

from sdv_nogan2.saved.records import TAG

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
    old, calibration = _renamed(old), _renamed(calibration)
    codecs, source = old["codec"]["codecs"], old["engine"]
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
        engine = {
            TAG: "Chain",
            "binnings": binnings,
            "rules": [*source["lookups"], *orders.values()],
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


def _renamed(value: Any) -> Any:
    if type(value) is dict and TAG in value:
        # Every lookup passed on all of its values.
        added = {"least": 1} if value[TAG] == "Lookup" else {}
        fields = {name: _renamed(part) for name, part in value.items() if name != "is_formula"}
        return fields | added | {TAG: _RENAMED.get(value[TAG], value[TAG])}
    return type(value)(map(_renamed, value)) if type(value) in (list, tuple) else value
