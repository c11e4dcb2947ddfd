"""Read the rows that a `SubjectPlan` calls for. Each table streams past, and memory holds only the rows wanted."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from sdv_nogan2.common.database_schema import ForeignKey
from sdv_nogan2.files.databases.snapshot import Snapshot
from sdv_nogan2.files.databases.subject_plan import SubjectPlan

_MOST_GENERATIONS = 8
"""A subject's superiors are read up to so many steps, since each step is a pass over their table."""

Wanted = list[tuple[tuple[str, ...], set[str]]]
"""Columns of a table, and keys in them. A row with any of those keys is wanted."""


class SubjectSampler:
    def __init__(self, snapshot: Snapshot, plan: SubjectPlan, counts: Mapping[str, int]) -> None:
        self._snapshot = snapshot
        self._plan = plan
        self._counts = counts
        self._tables = snapshot.schema.by_name
        self._rng = np.random.default_rng(0)
        self._rows: dict[str, pd.DataFrame] = {}

    def read(self) -> dict[str, pd.DataFrame]:
        """Stored values, by table. Every key in them is that of a row among them, unless it had no row at all."""
        for tree in self._plan.trees:
            self._read_subjects(tree)
            for name in tree[1:]:
                self._read_belongings(name, self._plan.shares[tree[0]])
        for name, table in self._tables.items():
            for key in table.foreign_keys:
                if len(self._rows[key.parent]) < self._counts[key.parent]:
                    self._redirect(name, key)
        return {name: rows.reset_index(drop=True) for name, rows in self._rows.items()}

    def _read_subjects(self, tree: list[str]) -> None:
        """Some by chance, and those that earlier trees need."""
        root = tree[0]
        share = self._plan.shares[root]
        if share == 1:
            self._rows[root] = self._scan(root, [], _by_chance(1, self._rng))
            return
        self._rows[root] = self._scan(root, self._needed(tree)[root], _by_chance(share, self._rng))
        own_keys = [key for key in self._tables[root].foreign_keys if key.parent == root]
        for _ in range(_MOST_GENERATIONS):
            rows = self._rows[root]
            absent = [
                (key.parent_columns, _key_set(rows, key.columns) - _key_set(rows, key.parent_columns))
                for key in own_keys
            ]
            if not any(keys for _, keys in absent):
                return
            self._rows[root] = pd.concat([rows, self._scan(root, absent)]).sort_index()

    def _needed(self, tree: list[str]) -> dict[str, Wanted]:
        """The rows that those read so far refer to, and the rows that these belong to."""
        needed: dict[str, Wanted] = {name: [] for name in tree}
        for name, rows in self._rows.items():
            for key in self._tables[name].foreign_keys:
                if key.parent in needed:
                    needed[key.parent].append((key.parent_columns, _key_set(rows, key.columns)))
        for name in reversed(tree[1:]):
            if needed[name]:
                key = self._plan.owners[name]
                needed[key.parent].append(
                    (key.parent_columns, _key_set(self._scan(name, needed[name]), key.columns))
                )
        return needed

    def _read_belongings(self, name: str, share: float) -> None:
        """A row with no owner is a subject itself."""
        key = self._plan.owners[name]
        owners = _key_set(self._rows[key.parent], key.parent_columns)
        by_chance = _by_chance(max(share, len(owners) / self._counts[key.parent]), self._rng)

        def is_chosen(batch: pd.DataFrame) -> np.ndarray:
            return batch[list(key.columns)].isna().any(axis=1).to_numpy() & by_chance(batch)

        self._rows[name] = self._scan(name, [(key.columns, owners)], is_chosen)

    def _scan(
        self, name: str, wanted: Wanted, is_chosen: Callable[[pd.DataFrame], np.ndarray] | None = None
    ) -> pd.DataFrame:
        """Indexed by their places in the table."""
        parts = []
        n_passed = 0
        for batch in self._snapshot.scan(self._tables[name]):
            batch.index += n_passed
            n_passed += len(batch)
            is_wanted = np.zeros(len(batch), bool) if is_chosen is None else is_chosen(batch)
            for columns, keys in wanted:
                is_wanted |= _is_among(batch, columns, keys)
            parts.append(batch[is_wanted])
        return pd.concat(parts)

    def _redirect(self, name: str, key: ForeignKey) -> None:
        """Point keys whose rows were not read, such as that of a transfer's payee, at rows that were.

        To follow them would bring in subject after subject. A reference within a table ends there if it may.
        """
        rows = self._rows[name]
        parents = self._rows[key.parent].dropna(subset=key.parent_columns)
        columns = list(key.columns)
        is_lost = rows[columns].notna().all(axis=1) & ~_is_among(
            rows, columns, _key_set(parents, key.parent_columns)
        )
        may_end = key.parent == name and not any(self._tables[name].column(one).not_null for one in columns)
        if may_end or parents.empty:
            rows.loc[is_lost, columns] = None
            return
        # Each parent in turn, so that a key which was unique mostly stays so.
        places = np.resize(self._rng.permutation(len(parents)), is_lost.sum())
        for column, parent_column in zip(columns, key.parent_columns, strict=True):
            rows.loc[is_lost, column] = parents[parent_column].array.take(places)


def _by_chance(share: float, rng: np.random.Generator) -> Callable[[pd.DataFrame], np.ndarray]:
    return lambda batch: rng.random(len(batch)) < share


def _keys(rows: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """As text, since SQLite lets a key be a number in one table and text in another."""
    texts = [map(str, rows[column].to_numpy(object)) for column in columns]
    return list(map("\0".join, zip(*texts, strict=True)))


def _key_set(rows: pd.DataFrame, columns: Sequence[str]) -> set[str]:
    return set(_keys(rows.dropna(subset=list(columns)), columns))


def _is_among(rows: pd.DataFrame, columns: Sequence[str], keys: set[str]) -> np.ndarray:
    return np.fromiter(map(keys.__contains__, _keys(rows, columns)), bool, len(rows))
