"""What was done with each column, and what each depends on, read from a fitted model."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec
from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.model.table import TableModel

MODELLED, MADE_UP, LABELS_KEPT, BY_RULE = "modelled", "made up", "labels kept", "fixed by a rule"
RARE_MADE_UP = "rare labels made up"
REPLACED = "{}, so each party has made-up ones"
_NEARLY_ALL = 0.9
_KINDS = {"TableLookup": "lookup", "Timestamp": "time"}


def summarise(
    model: TableModel, names: Collection[str], replaced: Mapping[str, ColumnMetadata], public: Collection[str]
) -> pd.DataFrame:
    protection, grouping, rows = model.protection, model.grouping, []
    constant = {model.names[column] for column in grouping.columns} if grouping else set()
    keys = {model.names[j] for rule in model.engine.rules for j in rule.columns if j not in rule.results}
    for name in names:
        if made_up := protection[name]:
            treatment, reason = MADE_UP if made_up.is_whole else RARE_MADE_UP, made_up.reason
        elif name in replaced:
            sdtype = replaced[name].get("sdtype")
            treatment = MODELLED if sdtype in ("numerical", "datetime") else LABELS_KEPT
            reason = "through a constraint or a transformer"
        else:
            treatment, reason = _in_model(model, model.names.index(name), name in public)
        if name in protection.replaced:
            reason += "; " + REPLACED.format(protection.replaced[name])
        elif name in protection.things and name in keys and not made_up:
            reason += "; taken to be public, so what each label fixes is kept"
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


def _in_model(model: TableModel, column: int, is_public: bool) -> tuple[str, str]:
    for rule in model.engine.rules:
        if column in rule.results:
            is_fixed = rule.share > _NEARLY_ALL and rule.holds(EncodedTable([], 1)) is not None
            share = f", in {rule.share:.0%} of rows" * (rule.share < 0.995)
            return BY_RULE if is_fixed else MODELLED, rule.describe(model.names) + share
    codec = model.codecs[column]
    if isinstance(codec, CategoryCodec):
        kind = "declared public" if is_public else "a closed vocabulary"
        return LABELS_KEPT, f"{kind} of {len(codec.labels) - codec.has_null:,}"
    if is_public:
        return MODELLED, "declared public"
    if codec.name in model.protection.quantities:
        return (
            MODELLED,
            "its labels are nearly all different, so they are read as numbers or times, and smoothed",
        )
    return MODELLED, "smoothed, with lone extremes withheld"


def dependencies(model: TableModel) -> pd.DataFrame:
    engine, names, rows = model.engine, model.names, []
    for place, column in enumerate(engine.order):
        if conditional := engine.models.get(column):
            for gain, parent in sorted(
                zip(conditional.gains, conditional.parents, strict=True), reverse=True
            ):
                rows.append((names[column], names[parent], np.sqrt(-np.expm1(-2 * gain)), gain))
            continue
        rule = next(
            one for one in engine.rules if column in one.columns and one.fixes(column, engine.order[:place])
        )
        shares, parents = np.diff(engine.binnings[column].marginal.edges), set(rule.columns) - {column}
        entropy = -shares @ np.log(shares)
        rows += [(names[column], names[parent], 1.0, entropy / len(parents)) for parent in sorted(parents)]
    return pd.DataFrame(rows, columns=["Column", "Depends on", "Strength", "Information"])


def rules(model: TableModel) -> pd.DataFrame:
    listed = [rule for rule in model.engine.rules if max(rule.subjects, default=0) < model.n_shown]
    rows = [
        (rule.describe(model.names), _KINDS.get(kind := type(rule).__name__, kind.lower()), rule.share)
        for rule in listed
    ]
    return pd.DataFrame(rows, columns=["Rule", "Kind", "Share"]).drop_duplicates(ignore_index=True)
