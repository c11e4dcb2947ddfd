"""One sample of related tables, drawn one table at a time."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.columns.people.protection import MadeUp
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.kinship import Kinship, Path, count_of
from sdv_nogan2.model.related.matching import apportion, keep_apart, match
from sdv_nogan2.model.related.model import RelatedModel
from sdv_nogan2.model.related.parts import KeptTable, Part, Reference, grade
from sdv_nogan2.model.related.ties import share_out
from sdv_nogan2.model.related.values import Kin, Values, gather, to_column, to_values
from sdv_nogan2.model.sampling.finishing import Wrapper, finish


class Request(NamedTuple):
    scale: float
    n_rows: Mapping[str, int] = {}  # of the tables whose length is exact
    pinned: Mapping[str, Values] = {}  # columns of root tables that are settled already
    max_tries: int = 100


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
        self.model, self.request, self.wrappers, self.issue, self.rng = model, request, wrappers, issue, rng
        self._kinship, self._parts = Kinship(), model.drawn
        self._families: dict[str, np.ndarray] = {}  # their sizes
        self._fresh: dict[str, pd.DataFrame] = {}

    def add(self, name: str) -> None:
        part, kinship = self.model.parts[name], self._kinship
        if isinstance(part, KeptTable):
            kept = {table: one.frame for table, one in self.model.parts.items() if isinstance(one, KeptTable)}
            kinship.values[name] = {
                column: to_values(codec, part.frame[column]) for column, codec in part.codecs.items()
            }
            kinship.sizes[name], kinship.ancestors[name] = len(part.frame), {}
            for link in (link for link in self.model.links if link.child == name):
                kinship.ancestors[name] |= kinship.through(link, link.rows(kept))
            return
        parents, sizes = self._lay_out(name, part)
        ancestors = kinship.through(part.owner, np.repeat(parents, sizes)) if part.owner else {}
        wishes = part.wishes.draw(kinship.kin(ancestors), sizes, self.rng, {})
        for reference in (one for one in part.references if not one.path):
            chosen = self._match(part, reference, wishes, sizes)
            if taken := [ancestors[key,][1] for key in reference.avoids]:
                chosen = keep_apart(chosen, np.array(taken), kinship.sizes[reference.link.parent], self.rng)
            ancestors |= kinship.through(reference.link, chosen)
        kinship.ancestors[name], kinship.sizes[name], self._families[name] = (
            ancestors,
            int(sizes.sum()),
            sizes,
        )
        kin, pinned = self._kin(name), self.request.pinned.get(name, {})
        values = part.rows.draw(kin, sizes, self.rng, pinned)
        kinship.values[name] = values | gather(kin, part.copies, np.arange(sizes.sum()))
        self._fresh[name] = self._make_up(name, part, sizes)
        self._make_valid(name, [])
        self._add_up(name)
        if part.owner:
            kinship.summarise(part.owner, part.rows.history.memories, part.rows.time)

    def _lay_out(self, name: str, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """Each family's parent, or -1 for a row on its own; and its size."""
        n_exact, counts = self.request.n_rows.get(name), np.zeros(0, np.int64)
        if n_exact is None and part.owner and part.owner.parent not in self.model.columns:
            # Its parent is only implied, so to the user it is a root.
            n_exact = max(round(part.n_rows * self.request.scale), 1)
        n_unowned = max(round(part.n_unowned * self.request.scale), part.owner is None)
        if owner := part.owner:
            counts = np.nan_to_num(self._kinship.values[owner.parent][count_of(owner)]).astype(np.int64)
            everyone = self._kinship.through(owner, np.arange(len(counts)))
            counts = part.rows.fitting(self._kinship.kin(everyone), counts)
        n_rows = counts.sum() + n_unowned if n_exact is None else n_exact
        for one in part.references:
            # Rows that must have another parent need one to be there, and in a one-to-one link one each.
            n_parents = self._kinship.sizes[one.link.parent]
            if not one.path and one.wish() not in part.wishes.codecs and (one.is_unique or not n_parents):
                n_rows = min(n_rows, n_parents)
        n_unowned = min(n_unowned, n_rows) if owner else n_rows
        if owner and len(counts):
            codec = self._parts[owner.parent].codecs[count_of(owner)]
            assert isinstance(codec, QuantityCodec)
            counts = _resized(counts, n_rows - n_unowned, codec.extent, self.rng)
        parents = np.flatnonzero(counts)
        return np.r_[parents, np.full(n_unowned, -1)], np.r_[counts[parents], np.ones(n_unowned, np.int64)]

    def _match(self, part: Part, reference: Reference, wishes: Values, sizes: np.ndarray) -> np.ndarray:
        link, parents = reference.link, np.full(sizes.sum(), -1)
        parent, values = self.model.parts[link.parent], self._kinship.values[link.parent]
        weights = (parent.counts if isinstance(parent, KeptTable) else values)[count_of(link)]
        labels = {
            name: to_column(part.wishes.codecs[name], one).to_numpy(np.int64) for name, one in wishes.items()
        }
        rows = np.flatnonzero(labels.get(reference.wish(), np.ones(len(parents))))
        if reference.is_unique:
            rows = np.sort(self.rng.permutation(rows)[: len(weights)])
        if len(rows) and len(weights):
            counts = np.zeros(len(weights), np.int64)
            if reference.is_unique:
                counts[np.lexsort((self.rng.random(len(weights)), -weights))[: len(rows)]] = 1
            else:
                counts = apportion(np.nan_to_num(weights), len(rows), self.rng)
            parents[rows] = match(
                [labels[reference.wish(trait)][rows] for trait in reference.traits],
                [grade(parent.codecs[trait], values[trait]) for trait in reference.traits],
                counts,
                np.repeat(np.arange(len(sizes)), sizes)[rows],
                reference.repeat_share,
                self.rng,
            )
        return parents

    def _kin(self, name: str) -> list[Kin]:
        """A column that copies an ancestor's is known under its own name too."""
        kin, copies = self._kinship.kin(self._kinship.ancestors[name]), self._parts[name].copies
        return [
            Kin({**values, **{column: values[one] for column, one in copies.items() if one in values}}, rows)
            for values, rows in kin
        ]

    def _make_up(self, name: str, part: Part, sizes: np.ndarray) -> pd.DataFrame:
        fresh = {}
        for one in part.protection.made_up:
            groups = one.groups(sizes, self.rng) if len(sizes) else np.zeros(0, np.intp)
            fresh[one.name] = self.issue(name, one, int(groups.max(initial=0)) + 1).take(groups).array
        return pd.DataFrame(fresh, index=pd.RangeIndex(sizes.sum()), copy=False)

    def _finish(self, name: str, rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """The table's own columns, in the rows that are valid. The index counts from 0 along `rows`."""
        part = self._parts[name]
        fresh = self._fresh[name].iloc[rows].reset_index(drop=True)
        wrapper = self.wrappers.get(name, Wrapper())
        return finish(self.modelled(name, rows), part.columns, part.protection, fresh, wrapper, self.rng)

    def modelled(self, name: str, rows: np.ndarray | slice = slice(None)) -> pd.DataFrame:
        """The table's own columns, with stand-ins in place of made-up values."""
        part = self._parts[name]
        values = self._kinship.values[name]
        columns = {
            one: to_column(codec, values[one][rows])
            for one, codec in part.codecs.items()
            if one in part.columns
        }
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self._fresh[name].index[rows])), copy=False)

    def _make_valid(self, name: str, settled: list[str]) -> None:
        """Draw the rows that break a constraint again, but for their `settled` columns and their order in time."""
        part, rows = self._parts[name], np.arange(self._kinship.sizes[name])
        if name not in self.wrappers or not len(rows):
            return
        settled = [*settled, *self.request.pinned.get(name, {})]
        for tried in range(self.request.max_tries):
            if not len(rows := np.delete(rows, self._finish(name, rows).index)):
                return
            time = [part.rows.time] if tried < self.request.max_tries // 2 else []
            self._redraw(name, rows, [one for one in part.rows.codecs if one not in (*settled, *time)])
        if n_invalid := len(rows) - len(self._finish(name, rows)):
            raise InputError(
                f"{n_invalid:,} rows of table {name!r} still broke a constraint after {self.request.max_tries} "
                "tries. Loosen the constraints, or raise max_tries_per_batch."
            )

    def _redraw(self, name: str, rows: np.ndarray, columns: list[str]) -> None:
        values = self._kinship.values[name]
        self._parts[name].rows.redraw(self._kin(name), self._families[name], values, rows, columns, self.rng)

    def _parents(self, name: str, path: Path) -> np.ndarray:
        return self._kinship.ancestors[name][path][1]

    def _add_up(self, name: str) -> None:
        """Make the totals of this table's parents hold, and then those of their own parents."""
        part, values = self._parts[name], self._kinship.values[name]
        for link, total, sets_parent in part.sums:
            path = next(
                (one.path for one in part.references if one.link == link and one.path), (link.foreign_key,)
            )
            parents, above, parent = (
                self._parents(name, path),
                self._kinship.values[link.parent],
                self._parts[link.parent],
            )
            if sets_parent and total.column not in self.request.pinned.get(link.parent, {}):
                ruler = parent.codecs[total.column]
                assert isinstance(ruler, QuantityCodec)
                above[total.column] = ruler.snap(total.compute(values, parents, len(above[total.column])))
                following = parent.rows.computed_from(total.column)
                if following:
                    self._redraw(link.parent, np.arange(len(above[total.column])), following)
                free = parent.rows.tied_to(total.column)
                self._make_valid(link.parent, [one for one in parent.rows.codecs if one not in free])
                self._add_up(link.parent)
            elif link == part.owner and len(total.factors) == 1:
                codec = part.codecs[total.factors[0]]
                assert isinstance(codec, QuantityCodec)
                values[codec.name] = share_out(codec, values[codec.name], parents, above[total.column])

    def tables(self) -> dict[str, pd.DataFrame]:
        done: dict[str, pd.DataFrame] = {}
        for name, part in self.model.parts.items():
            if isinstance(part, KeptTable):
                done[name] = part.frame.copy()
                continue
            frame = self._finish(name).reindex(range(self._kinship.sizes[name]))
            paths = {one.link: one.path for one in part.references}
            for link in (link for link in self.model.links if link.child == name):
                rows = self._parents(name, paths.get(link) or (link.foreign_key,))
                keys = done[link.parent][link.primary_key]
                frame[link.foreign_key] = _keys_at(
                    keys.convert_dtypes() if link in self.model.nullable else keys, rows
                )
                for echo in (echo for echo in self.model.echoes if echo.link == link):
                    frame[echo.column] = _keys_at(done[link.parent][echo.source], rows)
            done[name] = frame.astype(dict.fromkeys(part.protection.categoricals, "category"))
        return {name: done[name][columns] for name, columns in self.model.columns.items()}


def _keys_at(keys: pd.Series, rows: np.ndarray) -> pd.Series:
    """Beside nulls whole numbers become floats, as pandas reads them, unless that would round them."""
    if (rows < 0).any() and keys.dtype.kind in "iu" and keys.max() >= 2**53:
        keys = keys.convert_dtypes()
    return keys.reset_index(drop=True).reindex(rows).reset_index(drop=True)


def _resized(
    counts: np.ndarray, total: int, extent: tuple[float, float], rng: np.random.Generator
) -> np.ndarray:
    """`counts`, moved a row at a time to add up to `total`, within their `extent` as long as that can be."""
    counts, (least, most) = counts.copy(), extent
    while gap := total - counts.sum():
        movable = np.flatnonzero(counts < most if gap > 0 else counts > least)
        if not len(movable) and gap > 0 and most <= 1:
            break
        movable = movable if len(movable) else np.flatnonzero(counts >= (gap < 0))
        # A row more or less shows least in a large family.
        turns = np.argsort(rng.exponential(size=len(movable)) / (counts[movable] + 0.1) ** 2)
        counts[movable[turns[: min(abs(gap), len(movable) // 4 + 1)]]] += np.sign(gap)
    return counts
