"""One sample of related tables, drawn one table at a time."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.engine.grouping import resize
from sdv_nogan2.engine.retries import Retries
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.groups.aggregates import Sum, share_out
from sdv_nogan2.model.groups.copies import are_equal
from sdv_nogan2.model.groups.families import Ancestor, gather
from sdv_nogan2.model.groups.siblings import Beginnings
from sdv_nogan2.model.groups.values import Values, to_column, to_values
from sdv_nogan2.model.related.kinship import Ancestors, Kinship, count_of
from sdv_nogan2.model.related.matching import apportion
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.parent_choice import ParentChoice, interchangeable_parents
from sdv_nogan2.model.related.parts import DrawnTable, KeptTable, ParentAggregate
from sdv_nogan2.model.related.references import ParentReference
from sdv_nogan2.model.related.ripples import computed_from, tied_to
from sdv_nogan2.model.related.schema import ROW
from sdv_nogan2.model.related.spells import take_turns
from sdv_nogan2.model.sampling.finishing import Wrapper, finish


class Request(NamedTuple):
    scale: float
    n_rows: Mapping[str, int] = {}  # of the tables whose length is exact
    pinned: Mapping[str, Values] = {}  # columns of root tables that are settled already
    max_tries: int = 100
    parents: Mapping[str, Mapping[str, np.ndarray]] = {}  # the rows that they refer to, by foreign key
    beginnings: Mapping[str, Beginnings] = {}  # of the families of a table in which every parent has one


class Drawing:
    def __init__(
        self,
        model: RelatedModel,
        request: Request,
        wrappers: Mapping[str, Wrapper],
        issue: Callable[[str, MadeUp, int], pd.Series],
        rng: np.random.Generator,
    ) -> None:
        """`issue` gives the next made-up values of a table's column. Only tables with a wrapper are checked."""
        self.model = model
        self.request = request
        self.wrappers = wrappers
        self.issue = issue
        self.rng = rng
        self._parts = model.drawn
        self._kinship = Kinship()
        self._family_sizes: dict[str, np.ndarray] = {}
        self._made_up: dict[str, pd.DataFrame] = {}

    def add(self, name: str) -> None:
        """Draw a table, once its parents are drawn."""
        part = self.model.parts[name]
        if isinstance(part, KeptTable):
            self._add_kept(name, part)
            return
        parents, sizes = self._lay_out(name, part)
        choice = ParentChoice(part, self.model.parts, self._kinship, parents, sizes)
        ancestors, sizes = choice.choose(self.request.parents.get(name, {}), self.rng)
        self._family_sizes[name] = sizes
        values: Values = {}
        self._kinship.add(name, int(sizes.sum()), values, ancestors)

        if begun := self.request.beginnings.get(name):
            values |= part.rows.carry_on(self._ancestors(name), sizes, self.rng, begun)
        else:
            values |= part.rows.draw(self._ancestors(name), sizes, self.rng, self._pinned(name))
        for reference in part.references:
            if reference.spell and len(sizes) and self._kinship.sizes[reference.link.parent]:
                self._take_turns(name, reference, *reference.spell)
        values |= gather(self._ancestors(name), part.copies, np.arange(sizes.sum()))
        self._made_up[name] = self._make_up(name, part, sizes)
        self._make_valid(name, part.rows.codecs)
        self._add_up(name)
        if part.owner:
            self._kinship.summarise(part.owner, part.rows.context)

    def _add_kept(self, name: str, part: KeptTable) -> None:
        kept = {table: one.frame for table, one in self.model.parts.items() if isinstance(one, KeptTable)}
        ancestors: Ancestors = {}
        for link in self.model.links_from(name):
            ancestors |= self._kinship.through(link, link.rows(kept))
        values = {column: to_values(codec, part.frame[column]) for column, codec in part.codecs.items()}
        self._kinship.add(name, len(part.frame), values, ancestors)

    def _pinned(self, name: str) -> Values:
        return self.request.pinned.get(name, {})

    # Families and parents

    def _lay_out(self, name: str, part: DrawnTable) -> tuple[np.ndarray, np.ndarray]:
        """Each family's parent, or -1 for a row on its own; and its size."""
        n_unowned = round(part.n_unowned * self.request.scale)
        owner = part.owner
        if owner is None:
            n_rows = self._n_rows(name, part, max(n_unowned, 1))
            return np.full(n_rows, -1), np.ones(n_rows, np.int64)

        counts = np.nan_to_num(self._kinship.values[owner.parent][count_of(owner)]).astype(np.int64)
        if part.n_lacking and len(counts):
            counts += apportion(counts**2.0, round(part.n_lacking * len(counts)), self.rng)
        if part.growth != 1:
            counts = apportion(counts.astype(float), round(part.growth * counts.sum()), self.rng)
        everyone = self._kinship.through(owner, np.arange(len(counts)))
        counts = part.rows.sizes_that_fit(
            self._kinship.known_of(everyone), counts, self.request.beginnings.get(name)
        )
        n_rows = counts.sum() + n_unowned
        if owner.parent not in self.model.columns:
            # Its parent is only implied, so to the user it is a root.
            n_rows = max(round(part.n_rows * self.request.scale), 1)
        n_rows = self._n_rows(name, part, n_rows)
        n_unowned = min(n_unowned, n_rows)
        if len(counts):
            extent = self._parts[owner.parent].codecs[count_of(owner)].extent
            counts = _counts_that_add_up(counts, n_rows - n_unowned, extent, self.rng)
        parents = np.flatnonzero(counts)
        return np.r_[parents, np.full(n_unowned, -1)], np.r_[counts[parents], np.ones(n_unowned, np.int64)]

    def _n_rows(self, name: str, part: DrawnTable, n_drawn: int) -> int:
        """Rows that must have another parent need one to be there, and in a one-to-one link one each."""
        n_rows = self.request.n_rows.get(name, n_drawn)
        for reference in part.references:
            n_parents = self._kinship.sizes[reference.link.parent]
            needs_parent = not reference.path and reference.has_parent_column not in part.parent_traits.codecs
            if needs_parent and (reference.is_unique or not n_parents):
                n_rows = min(n_rows, n_parents)
        return n_rows

    def _take_turns(self, name: str, reference: ParentReference, start: str, end: str) -> None:
        """Give another parent to each row whose own is taken at the time, and draw it again to suit that one."""
        values = self._kinship.values[name]
        ancestors = self._kinship.ancestors[name]
        part = self._parts[name]
        _, before = ancestors[(reference.link.foreign_key,)]
        bounds = interchangeable_parents(reference, part, self._kinship)
        parents, values[end] = take_turns(values[start], values[end], before, bounds, self.rng)
        ancestors |= self._kinship.through(reference.link, parents)

        rows = np.flatnonzero(parents != before)
        context = part.rows.context
        settled = {start, end, context.time, *context.counters, *context.carried, *self._pinned(name)}
        columns = [column for column in part.rows.codecs if column not in settled]
        if len(rows) and columns:
            redrawn = self._redrawn(name, rows, columns)
            for column in columns:
                values[column][rows] = redrawn[column]

    def _ancestors(self, name: str) -> list[Ancestor]:
        """A column that copies an ancestor's is known under its own name too."""
        copies = self._parts[name].copies
        ancestors = []
        for values, rows in self._kinship.known_of(self._kinship.ancestors[name]):
            copied = {column: values[source] for column, source in copies.items() if source in values}
            ancestors.append(Ancestor({**values, **copied}, rows))
        return ancestors

    # Constraints

    def _make_valid(self, name: str, columns: Collection[str]) -> None:
        """Draw these columns again in the rows that break a constraint. What orders the rows is the last resort."""
        n_rows = self._kinship.sizes[name]
        if name not in self.wrappers or not n_rows:
            return
        values = self._kinship.values[name]
        context = self._parts[name].rows.context
        columns = [column for column in columns if column not in self._pinned(name)]
        unordered = [
            column for column in columns if column != context.time and column not in context.counters
        ]

        everyone = np.arange(n_rows)
        retries = Retries(
            np.delete(everyone, self._finish(name, values, everyone).index), self.request.max_tries
        )
        for rows in retries:
            is_early = retries.n_tried <= self.request.max_tries // 2
            redrawn = self._redrawn(name, rows, unordered if is_early else columns)
            chosen = retries.keep_first(self._finish(name, redrawn, rows).index.to_numpy(np.intp))
            for column in columns:
                values[column][rows[chosen]] = redrawn[column][chosen]
        if len(retries.pending):
            raise InputError(
                f"{len(retries.pending):,} rows of table {name!r} still broke a constraint after "
                f"{self.request.max_tries} tries. Loosen the constraints, or raise max_tries_per_batch."
            )

    def _redrawn(self, name: str, rows: np.ndarray, columns: Collection[str]) -> Values:
        values = self._kinship.values[name]
        siblings = self._parts[name].rows
        return siblings.redraw(
            self._ancestors(name), self._family_sizes[name], values, rows, columns, self.rng
        )

    # Aggregates

    def _add_up(self, name: str) -> None:
        """Make the aggregates of this table's parents hold, and then those of their own parents."""
        part = self._parts[name]
        for found in part.aggregates:
            if found.sets_parent and found.aggregate.column not in self._pinned(found.link.parent):
                self._set_parent(name, found)
            elif found.link == part.owner:
                self._scale_children(name, found)
        if part.aggregates:
            # A child may repeat its parent's aggregate, and have a share that is computed from that.
            sources = [source for found in part.aggregates for source in found.aggregate.sources]
            copied = gather(self._ancestors(name), part.copies, np.arange(self._kinship.sizes[name]))
            for column, values in copied.items():
                self._change(name, column, values, sources)

    def _set_parent(self, name: str, found: ParentAggregate) -> None:
        parent = found.link.parent
        column = found.aggregate.column
        stated = self._kinship.values[parent][column]
        computed = found.aggregate.compute(self._kinship.values[name], self._parents(name, found), stated)
        if self._change(parent, column, computed, self.model.aggregated_columns(parent)):
            self._add_up(parent)

    def _scale_children(self, name: str, found: ParentAggregate) -> None:
        aggregate = found.aggregate
        if not isinstance(aggregate, Sum) or len(aggregate.factors) > 1:
            return
        codec = aggregate.factors[0]
        if isinstance(codec, QuantityCodec):
            values = self._kinship.values[name]
            totals = aggregate.goal(self._kinship.values[found.link.parent][aggregate.column])
            values[codec.name] = share_out(codec, values[codec.name], self._parents(name, found), totals)

    def _parents(self, name: str, found: ParentAggregate) -> np.ndarray:
        _, rows = self._kinship.ancestors[name][self._parts[name].path_along(found.link)]
        return rows

    def _change(self, name: str, column: str, new: np.ndarray, settled: Collection[str]) -> bool:
        """Set a column of a table that is drawn already, and keep its rules. Says whether any value changed."""
        values = self._kinship.values[name]
        rows = np.flatnonzero(~are_equal(values[column], new))
        if not len(rows):
            return False
        values[column] = new
        siblings = self._parts[name].rows
        following = [
            one for one in computed_from(siblings, column) if one not in (*settled, *self._pinned(name))
        ]
        if following:
            redrawn = self._redrawn(name, rows, following)
            for one in following:
                values[one][rows] = redrawn[one]
        self._make_valid(name, [one for one in tied_to(siblings, column) if one not in settled])
        return True

    # From values to tables

    def _make_up(self, name: str, part: DrawnTable, sizes: np.ndarray) -> pd.DataFrame:
        columns = {}
        for made_up in part.protection.made_up:
            groups = made_up.groups(sizes, self.rng) if len(sizes) else np.zeros(0, np.intp)
            issued = self.issue(name, made_up, int(groups.max(initial=0)) + 1)
            columns[made_up.name] = issued.take(groups).array
        return pd.DataFrame(columns, index=pd.RangeIndex(sizes.sum()), copy=False)

    def modelled(self, name: str) -> pd.DataFrame:
        """The table's own columns, with stand-ins in place of made-up values."""
        return self._decode(name, self._kinship.values[name], self._kinship.sizes[name])

    def _decode(self, name: str, values: Values, n_rows: int) -> pd.DataFrame:
        part = self._parts[name]
        columns = {
            one: to_column(codec, values[one]) for one, codec in part.codecs.items() if one in part.columns
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(n_rows), copy=False)

    def _finish(self, name: str, values: Values, rows: np.ndarray) -> pd.DataFrame:
        """The table's own columns for `values` of these `rows`. Those that are not valid drop out of the index."""
        part = self._parts[name]
        made_up = self._made_up[name].iloc[rows].reset_index(drop=True)
        wrapper = self.wrappers.get(name, Wrapper())
        frame = self._decode(name, values, len(rows))
        return finish(frame, part.columns, part.protection, made_up, wrapper, self.rng)

    def tables(self) -> dict[str, pd.DataFrame]:
        done: dict[str, pd.DataFrame] = {}
        for name, part in self.model.parts.items():
            if isinstance(part, KeptTable):
                done[name] = part.frame.copy()
            else:
                done[name] = self._with_keys(name, part, done)
        return {name: done[name][columns] for name, columns in self.model.columns.items()}

    def _with_keys(self, name: str, part: DrawnTable, done: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        everyone = np.arange(self._kinship.sizes[name])
        frame = self._finish(name, self._kinship.values[name], everyone).reindex(range(len(everyone)))
        for link in self.model.links_from(name):
            _, rows = self._kinship.ancestors[name][part.path_along(link)]
            if link.primary_key == ROW:
                frame[link.row_column] = rows
                continue
            parent = done[link.parent]
            keys = parent[link.primary_key]
            if link in self.model.nullable:
                keys = keys.convert_dtypes()
            frame[link.foreign_key] = values_at(keys, rows)
            for copy in self.model.label_copies:
                if copy.link == link:
                    frame[copy.column] = copy.conform(values_at(parent[copy.source], rows))
        for column in self.model.columns.get(name, []):
            if column in part.codecs and column not in part.columns:
                frame[column] = to_column(part.codecs[column], self._kinship.values[name][column])
        return frame.astype(dict.fromkeys(part.protection.categoricals, "category"))


def values_at(column: pd.Series, rows: np.ndarray) -> pd.Series:
    """Beside nulls whole numbers become floats, as pandas reads them, unless that would round them."""
    if (rows < 0).any() and column.dtype.kind in "iu" and column.max() >= 2**53:
        column = column.convert_dtypes()
    return column.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def _counts_that_add_up(
    counts: np.ndarray, total: int, extent: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """They leave their `extent` only where they must, and in a one-to-one link never upwards."""
    least, most = extent
    counts = resize(counts, total, least, most, rng)
    return resize(counts, total, 0, np.inf if most > 1 else most, rng)
