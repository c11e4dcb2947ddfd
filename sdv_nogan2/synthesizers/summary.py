"""What was done with each column, read from the fitted model."""

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.nogan2.counts.chain import Chain
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.units import MIN_GROUP
from sdv_nogan2.people.protection import Protection
from sdv_nogan2.synthesizers.processor import Processor
from sdv_nogan2.synthesizers.table_model import TableModel

MODELLED, MADE_UP, LABELS_KEPT, BY_RULE = "modelled", "made up", "labels kept", "fixed by a rule"
RARE_MADE_UP = "rare labels made up"


def summarise(
    columns: Mapping[str, Mapping[str, Any]],
    model: TableModel | None,
    protection: Protection,
    processor: Processor,
    public: Collection[str],
) -> pd.DataFrame:
    grouping = model.grouping if model else None
    constant = {model.codec.names[column] for column in grouping.columns} if model and grouping else set()
    rows = []
    for name, description in columns.items():
        made_up = protection[name]
        if made_up is not None:
            treatment, reason = MADE_UP if made_up.is_whole else RARE_MADE_UP, made_up.reason
        elif name in processor.generated:
            treatment, reason = MADE_UP, "by its transformer"
        elif model is not None and name in processor.untouched:
            treatment, reason = _in_model(name, model, protection, name in public)
        else:
            is_quantity = description["sdtype"] in ("numerical", "datetime")
            treatment, reason = (
                MODELLED if is_quantity else LABELS_KEPT,
                "through a constraint or a transformer",
            )
        if protection.unit_columns == [name]:
            reason += "; it names the unit"
        elif grouping and (made_up.renewal == 0 if made_up and made_up.is_whole else name in constant):
            reason += "; the same on all of a unit's rows"
        rows.append((name, treatment, reason))
    table = pd.DataFrame(rows, columns=["Column", "Treatment", "Reason"])
    table.attrs["unit"] = _describe_unit(protection)
    return table


def _describe_unit(protection: Protection) -> str:
    if not protection.unit_columns:
        return "each row, as nobody was found to have several"
    columns = ", ".join(protection.unit_columns[:4]) + " and more" * (len(protection.unit_columns) > 4)
    return f"{protection.n_units:,} units, each the rows with the same {columns} ({protection.unit_reason})"


def _in_model(name: str, model: TableModel, protection: Protection, is_public: bool) -> tuple[str, str]:
    names = model.codec.names
    column = names.index(name)
    for lookup in model.engine.lookups:
        if lookup.dependent == column:
            least = 2 if names[lookup.determinant] in protection.things else MIN_GROUP
            exception = "" if is_public else f", wherever {least} units share the value"
            return BY_RULE, f"follows from {names[lookup.determinant]}{exception}"
    for step in model.engine.steps if isinstance(model.engine, Chain) else ():
        if (
            isinstance(step, ConditionalModel)
            and step.column == column
            and step.location
            and step.location.is_formula
        ):
            return (
                BY_RULE,
                f"computed from {', '.join(names[part] for part in step.location.regression.inputs)}",
            )
    codec = model.codec.codecs[column]
    if isinstance(codec, CategoryCodec):
        kind = "declared public" if is_public else "a closed vocabulary"
        return LABELS_KEPT, f"{kind} of {len(codec.labels) - codec.has_null:,}"
    if is_public:
        return MODELLED, "declared public"
    if name in protection.quantities:
        return (
            MODELLED,
            "its labels are nearly all different, so they are read as numbers or times, and smoothed",
        )
    return MODELLED, "smoothed, with lone extremes withheld"
