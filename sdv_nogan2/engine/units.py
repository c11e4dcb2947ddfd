"""Whom each row is about. Whatever protects someone counts these units, and not rows."""

from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.compiled import kernel

MIN_GROUP = 5
"""Fewest units that may give a value a pattern of its own. Anything rarer describes a person."""


@kernel
def count_holders(groups: np.ndarray, units: np.ndarray, by_unit: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` each group's number of distinct units. `by_unit` lists the rows, a unit's together."""
    latest = np.full(len(out), -1)
    for row in by_unit:
        out[groups[row]] += latest[groups[row]] != units[row]
        latest[groups[row]] = units[row]


class Units:
    """`of_rows` numbers each row's unit from 0, in order of appearance."""

    def __init__(self, of_rows: np.ndarray, n_units: int) -> None:
        self.of_rows = of_rows
        self.n_units = n_units

    @classmethod
    def single(cls, n_rows: int) -> "Units":
        """Each row is a unit of its own."""
        return cls(np.arange(n_rows), n_rows)

    @classmethod
    def labelled(cls, labels: np.ndarray) -> "Units":
        """Rows of one integer label are one unit. A row with a negative label is a unit of its own."""
        labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)
        codes, distinct = pd.factorize(labels)
        return cls(codes, len(distinct))

    def __len__(self) -> int:
        return self.n_units

    @property
    def repeat(self) -> bool:
        return self.n_units < len(self.of_rows)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.of_rows, minlength=self.n_units)

    @cached_property
    def by_unit(self) -> np.ndarray:
        return np.argsort(self.of_rows, kind="stable")

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each unit begins in `by_unit`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def first_rows(self) -> np.ndarray:
        return self.by_unit[self.starts]

    @cached_property
    def _siblings(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row that follows another of its unit, and that other."""
        later = self.by_unit[1:]
        earlier = self.by_unit[:-1]
        are_siblings = self.of_rows[later] == self.of_rows[earlier]
        return later[are_siblings], earlier[are_siblings]

    def take(self, rows: np.ndarray) -> "Units":
        """The units of some rows, given by number or by mask."""
        kept = self.of_rows[rows]
        return Units.labelled(kept) if self.repeat else Units.single(len(kept))

    def count(self, groups: np.ndarray, n_groups: int = 0) -> np.ndarray:
        """How many units have a row in each group."""
        if not self.repeat:
            return np.bincount(groups, minlength=n_groups)
        counts = np.zeros(max(n_groups, int(groups.max()) + 1), np.int64)
        count_holders(groups.astype(np.int64), self.of_rows, self.by_unit, counts)
        return counts

    def count_marked(self, is_marked: np.ndarray) -> int:
        """How many units have a marked row."""
        return int(self.count(is_marked, 2)[1] if self.repeat else np.count_nonzero(is_marked))

    def one_row_each(self, groups: np.ndarray) -> np.ndarray:
        """Each unit's first row in each group. As evidence of a rule, a unit that agrees with itself shows nothing."""
        return np.unique(self.of_rows * (int(groups.max()) + 1) + groups, return_index=True)[1]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each row's entry of `values`, which has one for each unit."""
        return values[self.of_rows] if self.repeat else values

    def halves(self, rng: np.random.Generator) -> np.ndarray:
        """0 or 1 for each row, at random. A unit's rows would vouch for each other, so they stay together."""
        bits = np.unpackbits(rng.bit_generator.random_raw(self.n_units // 64 + 1).view(np.uint8))
        return self.spread(bits[: self.n_units])

    def persistence(self, codes: np.ndarray, ordered: bool) -> float:
        """How alike a unit's rows are, from 0 to 1: the intraclass correlation, or for categories Cohen's kappa."""
        if not self.repeat:
            return 0.0
        first, second = map(codes.take, self._siblings)
        shares = np.bincount(codes) / len(codes)
        if ordered:
            levels = np.cumsum(shares) - shares / 2
            within = np.square(levels.take(first) - levels.take(second)).sum() / len(first)
            between = 2 * shares @ (levels - 0.5) ** 2
        else:
            within = np.count_nonzero(first != second) / len(first)
            between = 1 - shares @ shares
        return float(max(1 - within / between, 0)) if between > 1e-12 else 1.0

    def design_effect(self, persistence: np.ndarray | float) -> np.ndarray:
        """How many rows are worth one independent row (Kish, 1965).

        For a relation, give the product of its two columns' persistences (Moulton, 1986).
        """
        typical_size = self.sizes @ self.sizes / len(self.of_rows) if self.repeat else 1
        return 1 + (typical_size - 1) * np.asarray(persistence)
