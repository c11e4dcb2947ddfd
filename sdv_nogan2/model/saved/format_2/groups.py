"""Format 2's groups of rows, in one table or across several."""

from sdv_nogan2.model.groups.context import owed_to
from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.saved.format_2.timelines import panel_times
from sdv_nogan2.model.saved.packed import TAG, Packed, Upgrade


def _untagged(record: Packed) -> Packed:
    """For a record that the one around it rebuilds."""
    return _without(record, TAG)


def _without(record: Packed, *names: str) -> Packed:
    return {name: value for name, value in record.items() if name not in names}


def _table_model(model: Packed) -> Packed:
    fields = _without(model, "likeness")
    if likeness := model.get("likeness"):
        timeline = likeness["timeline"]
        times = timeline and panel_times(timeline, model)
        fields["panel"] = _without(likeness, "timeline") | {TAG: "Panel", "times": times}
    return fields


def _drawer(drawer: Packed) -> Packed:
    model = drawer["model"]
    fields = {"engine": model["engine"], "codecs": model["codecs"], "given": drawer["given"]}
    return fields | {TAG: "Drawer", "drawn": drawer["codecs"]}


def _bound(bound: Packed) -> Packed:
    names = bound["column"], bound["source"]
    return {
        TAG: "Ascending",
        "names": names if bound["is_upper"] else names[::-1],
        "is_strict": bound["is_strict"],
    }


def _repeat(repeat: Packed) -> Packed:
    return _without(repeat, "last") | {"source": repeat["last"]}


def _step(step: Packed) -> Packed:
    return _without(step, "last") | {"origin": step["last"]}


def _siblings(siblings: Packed) -> Packed:
    context = {name: siblings[name] for name in ("history", "clock", "carried")}
    context |= {TAG: "RowContext", "orders": siblings["bounds"], "aggregates": {}}
    # With nothing to remember, every row was drawn as a first one.
    drawers = siblings["drawers"] if siblings["history"]["memories"] else siblings["drawers"][:1]
    return {TAG: "Siblings", "codecs": siblings["codecs"], "context": context, "drawers": drawers}


def _related_model(model: Packed) -> Packed:
    parts = model["parts"]
    parts = {name: part if TAG in part else _part(part, parts) for name, part in parts.items()}
    return _without(model, "echoes") | {"parts": parts, "label_copies": model["echoes"]}


def _part(part: Packed, parts: dict[str, Packed]) -> Packed:
    siblings = part["rows"]
    aggregates = []
    for found in part["sums"]:
        link = found["link"]
        total = found["total"]
        aggregate = {TAG: "Count", "codec": parts[link["parent"]]["codecs"][total["column"]]}
        aggregate["of_none"] = total["of_none"]
        if total["factors"]:
            aggregate |= {TAG: "Sum", "factors": [part["codecs"][name] for name in total["factors"]]}
        aggregates.append(_without(found, "total") | {TAG: "ParentAggregate", "aggregate": aggregate})
        if link == part["owner"] and len(total["factors"]) == 1:
            stated = inherited_name((link["foreign_key"],), total["column"])
            siblings = _guided_by(siblings, aggregate, stated, owed_to(total["factors"][0]))
    fields = _without(part, "sums", "wishes")
    return fields | {
        TAG: "DrawnTable",
        "parent_traits": part["wishes"],
        "rows": siblings,
        "aggregates": aggregates,
    }


def _guided_by(siblings: Packed, aggregate: Packed, stated: str, old_feature: str) -> Packed:
    """What was left of a sum was named after the children's column, and is now named after the parent's."""

    def renamed(name: str) -> str:
        return owed_to(stated) if name == old_feature else name

    drawers = []
    for drawer in siblings["drawers"]:
        codecs = [codec | {"name": renamed(codec["name"])} for codec in drawer["codecs"]]
        drawers.append(drawer | {"codecs": codecs, "given": list(map(renamed, drawer["given"]))})
    context = siblings["context"]
    context = context | {"aggregates": context["aggregates"] | {stated: aggregate}}
    return siblings | {"context": context, "drawers": drawers}


UPGRADES: dict[str, Upgrade] = {
    "Bound": _bound,
    "Drawer": _drawer,
    "Echo": lambda echo: echo | {TAG: "LabelCopy"},
    "Likeness": _untagged,
    "Part": _untagged,
    "Reference": lambda reference: reference | {TAG: "ParentReference"},
    "RelatedModel": _related_model,
    "Repeat": _repeat,
    "Siblings": _siblings,
    "Step": _step,
    "Sum": _untagged,
    "TableModel": _table_model,
    "Timeline": _untagged,
    "Total": _untagged,
}
