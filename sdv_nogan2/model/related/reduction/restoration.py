"""Turn the tables that the model drew into the user's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import (
    CheckConstraint,
    ColumnSchema,
    DatabaseSchema,
    Definition,
    ForeignKey,
    TableSchema,
    UniqueKey,
)
from sdv_nogan2.model.related.drawing import values_at
from sdv_nogan2.model.related.reduction.cells import ParsedDocuments, RandomBytes
from sdv_nogan2.model.related.reduction.guarantees import Distinctness, Guarantees, Mender, RowCondition, Seen
from sdv_nogan2.model.related.reduction.keyed_values import KeyedValues
from sdv_nogan2.model.related.reduction.late_links import CommonGround, Hierarchy, LateLink
from sdv_nogan2.model.related.reduction.numberings import CountingOff
from sdv_nogan2.model.related.reduction.odd_dates import OddDates
from sdv_nogan2.model.related.reduction.relations import Relation, as_index
from sdv_nogan2.model.related.reduction.roles import Casting
from sdv_nogan2.model.related.reduction.serial_order import SerialOrder
from sdv_nogan2.model.related.reduction.spelled_names import SpelledName
from sdv_nogan2.model.related.reduction.typed_text import TypedText
from sdv_nogan2.model.related.schema import LabelCopy, Tables
from sdv_nogan2.model.saved import records

Edit = KeyedValues | OddDates | RandomBytes | SerialOrder | SpelledName


@dataclass(frozen=True, eq=False)
class TablePlan:
    """What is left to do for one table."""

    columns: list[str]
    blanks: dict[str, Any]  # the dtype of each column that is always null
    dtypes: dict[str, Any]  # of the columns that the model, or their parent, has under another
    edits: list[Edit]
    relations: list[Relation]
    copies: list[LabelCopy]
    guarantees: Guarantees | None  # None for real rows, which meet them already
    documents: list[ParsedDocuments | TypedText]
    numberings: list[CountingOff] = field(default_factory=list)

    def bundles(self) -> dict[str, list[str]]:
        """For each column of a foreign key, those that change with it. Keys that overlap change together."""
        bundles: dict[str, list[str]] = {}
        for relation in self.relations:
            link = relation.link
            bundle = [
                *relation.columns,
                link.row_column,
                *(one.column for one in self.copies if one.link == link),
            ]
            bundle += relation.when[:1] if relation.when else ()
            bundle += [name for column in relation.columns for name in bundles.get(column, [])]
            bundles |= {name: list(dict.fromkeys(bundle)) for name in bundle if name in bundles}
            bundles |= dict.fromkeys(relation.columns, list(dict.fromkeys(bundle)))
        return bundles


@dataclass(eq=False)
class EarlierChunks:
    """What the later chunks of one sample must know."""

    fixed: Tables = field(default_factory=dict)
    seen: Seen = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Restoration:
    plans: dict[str, TablePlan]  # parents first
    late_links: list[LateLink]
    empty: dict[str, dict[str, Any]]  # the dtypes of each table that has no rows
    castings: dict[str, Casting]
    n_rows: dict[str, int]  # of the real tables
    fixed: list[str]

    def restore(
        self,
        drawn: Tables,
        given: Mapping[str, pd.DataFrame],
        earlier: EarlierChunks,
        rng: np.random.Generator,
    ) -> Tables:
        """`given` has the user's own values for some columns of some tables."""
        restorer = _Restorer(self, drawn, given, earlier, rng)
        tables = restorer.run()
        for name, dtypes in self.empty.items():
            tables[name] = pd.DataFrame({column: pd.Series(dtype=dtype) for column, dtype in dtypes.items()})
        return tables


class _Restorer:
    """Rows keep their numbers to the end, since keys go by them. One that must go is only marked."""

    def __init__(
        self,
        restoration: Restoration,
        drawn: Tables,
        given: Mapping[str, pd.DataFrame],
        earlier: EarlierChunks,
        rng: np.random.Generator,
    ) -> None:
        self._restoration = restoration
        self._given = given
        self._earlier = earlier
        self._rng = rng
        self._tables = {name: drawn[name].copy(deep=False) for name in restoration.plans} | earlier.fixed
        self._plans = {name: plan for name, plan in restoration.plans.items() if name not in earlier.fixed}
        self._is_kept = {name: np.ones(len(frame), bool) for name, frame in self._tables.items()}

    def run(self) -> Tables:
        for late in self._restoration.late_links:
            if late.link.child in self._plans:
                self._tables[late.link.child][late.link.row_column] = late.choose(self._tables, self._rng)
        # All tables have their own columns before any takes its keys, since a key may refer to a later table.
        for name, plan in self._plans.items():
            self._edit(name, plan)
        for name, plan in self._plans.items():
            self._fill(name, plan)
            for numbering in plan.numberings:
                if numbering.column not in self._given.get(name, ()):
                    self._tables[name][numbering.column] = numbering.apply(self._tables[name])
            self._mend(name, plan)
        self._settle_circles()
        self._earlier.fixed.update({name: self._tables[name] for name in self._restoration.fixed})
        return {name: self._finished(name, plan) for name, plan in self._restoration.plans.items()}

    def _edit(self, name: str, plan: TablePlan) -> None:
        frame = self._tables[name]
        given = self._given.get(name, pd.DataFrame())
        for column, dtype in plan.blanks.items():
            frame[column] = pd.Series([None] * len(frame), dtype=object).astype(dtype)
        for column, values in given.items():
            frame[column] = values
        ordering = {edit.by for edit in plan.edits if isinstance(edit, SerialOrder)}
        for relation in plan.relations:
            if not ordering.isdisjoint(relation.columns):
                self._fill_key(relation)
        for edit in plan.edits:
            if edit.column not in given and len(frame):
                frame[edit.column] = edit.apply(frame)

    def _fill(self, name: str, plan: TablePlan) -> None:
        frame = self._tables[name]
        for column in {column for relation in plan.relations for column in relation.columns}.intersection(
            frame
        ):
            del frame[column]
        for relation in plan.relations:
            self._fill_key(relation)
        for column in plan.columns:
            if column not in frame:
                frame[column] = None
        for copy in plan.copies:
            parent = self._tables[copy.link.parent]
            if copy.source in parent and copy.column not in self._given.get(name, ()):
                rows = copy.link.rows(self._tables)
                values = copy.conform(values_at(parent[copy.source], rows))
                if copy.flag:
                    values = _where(frame[copy.flag].to_numpy(bool) & (rows >= 0), values, frame[copy.column])
                frame[copy.column] = values

    def _fill_key(self, relation: Relation) -> None:
        frame = self._tables[relation.child]
        parent = self._tables[relation.parent]
        if not set(relation.parent_columns) <= set(parent):
            return
        if not relation.is_partial:
            self._agree_with_earlier_keys(relation)
        rows = relation.link.rows(self._tables)
        dtypes = self._plans[relation.child].dtypes
        for column, source in zip(relation.columns, relation.parent_columns, strict=True):
            keys = parent[source]
            if isinstance(dtypes.get(column), pd.api.extensions.ExtensionDtype) and keys.dtype.kind in "iu":
                keys = keys.convert_dtypes()
            values = values_at(keys, rows)
            if relation.blank is not None:
                values = _where(rows >= 0, values, pd.Series(relation.blank, frame.index))
            frame[column] = _where(rows >= 0, values, frame[column]) if column in frame else values
        if relation.when:
            column, label = relation.when
            frame[column] = _where(rows >= 0, pd.Series(label, frame.index), frame[column])

    def _agree_with_earlier_keys(self, relation: Relation) -> None:
        """Where a column is in two keys, as a tenant's is, both parents must have the same value in it."""
        frame = self._tables[relation.child]
        pairs = zip(relation.columns, relation.parent_columns, strict=True)
        shared = {column: source for column, source in pairs if column in frame}
        if not shared or not len(frame):
            return
        rows = relation.link.rows(self._tables).copy()
        theirs = as_index(self._tables[relation.parent][list(shared.values())])
        known = theirs.unique()
        their_groups = known.get_indexer(theirs)
        groups = known.get_indexer(as_index(frame[list(shared)]))
        is_settled = frame[list(shared)].notna().all(axis=1).to_numpy()
        at_odds = np.flatnonzero(is_settled & (rows >= 0) & (np.r_[their_groups, -1][rows] != groups))
        order = np.argsort(their_groups, kind="stable")
        low = np.searchsorted(their_groups[order], groups[at_odds])
        high = np.searchsorted(their_groups[order], groups[at_odds], "right")
        is_possible = high > low
        rows[at_odds[is_possible]] = order[self._rng.integers(low[is_possible], high[is_possible])]
        self._is_kept[relation.child][at_odds[~is_possible]] = False
        frame[relation.link.row_column] = rows

    def _mend(self, name: str, plan: TablePlan) -> None:
        self._drop_orphans(name, plan)
        if plan.guarantees is None:
            return
        # A fixed table is to come out the same every time.
        rng = np.random.default_rng(0) if name in self._restoration.fixed else self._rng
        mender = Mender(
            plan.guarantees, self._tables[name], plan.bundles(), list(self._given.get(name, ())), rng
        )
        self._is_kept[name] = mender.mend(self._is_kept[name], self._earlier.seen)

    def _drop_orphans(self, name: str, plan: TablePlan) -> bool:
        """Says whether there were any."""
        before = self._is_kept[name]
        for relation in plan.relations:
            has_parent = np.r_[self._is_kept[relation.parent], True][relation.link.rows(self._tables)]
            self._is_kept[name] = self._is_kept[name] & has_parent
        return not np.array_equal(before, self._is_kept[name])

    def _settle_circles(self) -> None:
        """A late key's parent may have been mended or dropped since the key was filled."""
        lates = [late for late in self._restoration.late_links if late.link.child in self._plans]
        for late in lates:
            rows = late.link.rows(self._tables).copy()
            is_kept = self._is_kept[late.link.parent]
            lost = np.flatnonzero(~np.r_[is_kept, True][rows])
            spare = np.setdiff1d(np.flatnonzero(is_kept), rows)
            if late.is_nullable or len(spare) >= len(lost):
                rows[lost] = -1 if late.is_nullable else self._rng.permutation(spare)[: len(lost)]
            self._tables[late.link.child][late.link.row_column] = rows
        for name in dict.fromkeys(late.link.child for late in lates):
            self._fill(name, self._plans[name])
        is_changing = bool(lates)
        while is_changing:
            is_changing = any(self._drop_orphans(name, plan) for name, plan in self._plans.items())

    def _finished(self, name: str, plan: TablePlan) -> pd.DataFrame:
        frame = self._tables[name][plan.columns].copy(deep=name in self._restoration.fixed)
        if not self._is_kept[name].all():
            frame = frame[self._is_kept[name]].reset_index(drop=True)
        for column, dtype in plan.dtypes.items():
            frame[column] = frame[column].astype(dtype, errors="ignore")
        for document in plan.documents:
            if document.column not in self._given.get(name, ()):
                frame[document.column] = document.apply(frame)
        return frame


def _where(is_chosen: np.ndarray, chosen: pd.Series, others: pd.Series) -> pd.Series:
    if is_chosen.all():
        return chosen
    cells = pd.Series(np.where(is_chosen, chosen.astype(object), others.astype(object)), dtype=object)
    if isinstance(others.dtype, pd.api.extensions.ExtensionDtype):
        return cells.astype("category" if others.dtype == "category" else others.dtype, errors="ignore")
    if (
        chosen.dtype.kind in "iuf"
        and others.dtype.kind in "iuf"
        and cells.notna().all()
        and (cells % 1 == 0).all()
    ):
        return cells.astype(np.int64)
    return cells.infer_objects()


records.register(
    Restoration,
    TablePlan,
    Casting,
    Relation,
    LateLink,
    Hierarchy,
    CommonGround,
    Guarantees,
    RowCondition,
    Distinctness,
    KeyedValues,
    CountingOff,
    OddDates,
    RandomBytes,
    ParsedDocuments,
    SerialOrder,
    SpelledName,
    TypedText,
    DatabaseSchema,
    TableSchema,
    ColumnSchema,
    ForeignKey,
    UniqueKey,
    CheckConstraint,
    Definition,
)
