"""What was done with each column, and what each depends on, read from a fitted model."""

from collections.abc import Collection, Hashable, Iterable, Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.model.table import TableModel

MODELLED = "modelled"
MADE_UP = "made up"
RARE_MADE_UP = "rare labels made up"
LABELS_KEPT = "labels kept"
BY_RULE = "fixed by a rule"
REPLACED = "{}, so each party has made-up ones"

_NEARLY_ALL = 0.9
"""Of the rows, in which a rule must hold to be said to fix its column."""

_MOST_NAMED = 4
"""Of the columns that mark the unit."""


def summarise(
    model: TableModel, names: Collection[str], replaced: Mapping[str, ColumnMetadata], public: Collection[str]
) -> pd.DataFrame:
    """A row for each of the `names`. The `replaced` ones reach the model only in another form."""
    computing = [rule for rule in model.engine.rules if rule.results]
    inputs = {model.codecs[j].name for rule in computing for j in rule.columns if j not in rule.results}
    rows = []
    for name in names:
        treatment, reason = _treatment(model, name, replaced.get(name), name in public)
        notes = [_note_on_parties(model.protection, name, name in inputs), _note_on_units(model, name)]
        rows.append((name, treatment, "; ".join([reason, *filter(None, notes)])))
    table = pd.DataFrame(rows, columns=["Column", "Treatment", "Reason"])
    table.attrs["unit"] = _describe_unit(model.protection)
    return table


def real_labels(codecs: Iterable[Codec], protection: Protection) -> set[Hashable]:
    """Those of a wholly made-up column are left out, even where one happens to equal a real label."""
    made_up = {one.name for one in protection.made_up if one.is_whole}
    kept = [codec for codec in codecs if isinstance(codec, CategoryCodec) and codec.name not in made_up]
    return {label for codec in kept for label in codec.labels}


def _treatment(
    model: TableModel, name: str, replaced: ColumnMetadata | None, is_public: bool
) -> tuple[str, str]:
    """What was done with a column, and why."""
    made_up = model.protection[name]
    if made_up:
        return MADE_UP if made_up.is_whole else RARE_MADE_UP, made_up.reason
    if replaced is not None:
        is_quantity = replaced.get("sdtype") in ("numerical", "datetime")
        return MODELLED if is_quantity else LABELS_KEPT, "through a constraint or a transformer"
    column = model.names.index(name)
    for rule in model.listed_rules:
        if column in rule.results:
            return _by_rule(rule, model.names)
    codec = model.codecs[column]
    if isinstance(codec, CategoryCodec):
        kind = "declared public" if is_public else "a closed vocabulary"
        return LABELS_KEPT, f"{kind} of {len(codec.labels) - codec.has_null:,}"
    if is_public:
        return MODELLED, "declared public"
    if name in model.protection.quantities:
        return (
            MODELLED,
            "its labels are nearly all different, so they are read as numbers or times, and smoothed",
        )
    reason = "smoothed, with lone extremes withheld"
    if codec.shortfall:
        reason += f", which takes over {codec.shortfall:.0%} from its total"
    return MODELLED, reason


def _by_rule(rule: Rule, names: list[str]) -> tuple[str, str]:
    reason = rule.describe(names)
    if rule.share < 0.995:
        reason += f", in {rule.share:.0%} of rows"
    # A rule that any row would keep, such as a date with a gap of its own, fixes nothing.
    if rule.share > _NEARLY_ALL and rule.holds(EncodedTable([], 1)) is not None:
        return BY_RULE, reason
    return MODELLED, reason


def _note_on_parties(protection: Protection, name: str, is_input: bool) -> str | None:
    if name in protection.replaced:
        return REPLACED.format(protection.replaced[name])
    if name in protection.things and is_input and not protection[name]:
        return "taken to be public, so what each label fixes is kept"
    return None


def _note_on_units(model: TableModel, name: str) -> str | None:
    if model.protection.unit_columns == [name]:
        return "it names the unit"
    if not model.grouping:
        return None
    made_up = model.protection[name]
    if made_up and made_up.is_whole:
        is_constant = made_up.renewal == 0
    else:
        is_constant = any(model.codecs[column].name == name for column in model.grouping.columns)
    return "the same on all of a unit's rows" if is_constant else None


def _describe_unit(protection: Protection) -> str:
    if not protection.unit_columns:
        return "each row, as nobody was found to have several"
    columns = ", ".join(protection.unit_columns[:_MOST_NAMED])
    if len(protection.unit_columns) > _MOST_NAMED:
        columns += " and more"
    return f"{protection.n_units:,} units, each the rows with the same {columns} ({protection.unit_reason})"


def dependencies(model: TableModel) -> pd.DataFrame:
    """Information is in nats. Strength is the correlation of two normal columns that would share as much."""
    names = model.names
    rows = []
    for column in model.engine.order:
        if column in model.engine.models:
            conditional = model.engine.models[column]
            for gain, parent in sorted(
                zip(conditional.gains, conditional.parents, strict=True), reverse=True
            ):
                rows.append((names[column], names[parent], np.sqrt(-np.expm1(-2 * gain)), gain))
        else:
            parents = _inputs_of(model, column)
            shares = np.diff(model.engine.binnings[column].marginal.edges)
            entropy = -shares @ np.log(shares)
            rows += [(names[column], names[parent], 1.0, entropy / len(parents)) for parent in parents]
    return pd.DataFrame(rows, columns=["Column", "Depends on", "Strength", "Information"])


def _inputs_of(model: TableModel, column: int) -> list[int]:
    """For a column that has no model, since a rule gives it."""
    order = model.engine.order
    placed = order[: order.index(column)]
    giving = [rule for rule in model.engine.rules if column in rule.columns and rule.solves(column, placed)]
    rule = max(giving, key=lambda rule: rule.fixes(column, placed))
    return sorted(set(rule.columns) - {column})


def rules(model: TableModel) -> pd.DataFrame:
    """Those that a person would call rules."""
    names = model.names
    rows = [(rule.describe(names), rule.kind, rule.share) for rule in model.listed_rules]
    return pd.DataFrame(rows, columns=["Rule", "Kind", "Share"]).drop_duplicates(ignore_index=True)
