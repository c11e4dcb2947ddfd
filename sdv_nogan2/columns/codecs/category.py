"""The codec of a column of labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sdv_nogan2.columns.factors import Factors
from sdv_nogan2.columns.numbers import PLAIN_NUMBERS, NumberForm, rounding_error
from sdv_nogan2.engine.marginal import Marginal
from sdv_nogan2.errors import InputError


@dataclass(frozen=True, eq=False)
class CategoryCodec:
    """Each label is one segment of the marginal. The null, if there is one, is segment 0."""

    name: str
    dtype: Any
    labels: np.ndarray  # objects, sorted: the order of first appearance would line records up across columns
    counts: np.ndarray
    has_null: bool
    ordered: bool

    @classmethod
    def fit(
        cls, column: pd.Series | Factors, ordered: bool = False, order: list[Any] | None = None
    ) -> "CategoryCodec":
        """Count the labels. If they are `ordered`, then `order` or a categorical dtype says how."""
        factors = Factors.of(column)
        dtype = factors.distinct.dtype
        labels = _as_objects(factors.distinct)
        if infer_dtype(labels) in PLAIN_NUMBERS:
            sort_keys = labels
        elif ordered and (order or isinstance(dtype, pd.CategoricalDtype)):
            sort_keys = pd.Index(order or dtype.categories).get_indexer(labels)
        else:
            sort_keys = np.array([str(label) for label in labels], object)
        in_order = np.argsort(sort_keys)

        n_rows = np.bincount(factors.codes + 1, minlength=1).astype(float)
        labels = labels[in_order]
        counts = n_rows[1:][in_order]
        has_null = bool(n_rows[0])
        if has_null:
            labels = np.concatenate([np.array([factors.null], object), labels])
            counts = np.append(n_rows[0], counts)
        return cls(str(factors.distinct.name), dtype, labels, counts, has_null, ordered)

    @cached_property
    def marginal(self) -> Marginal:
        codes = np.arange(len(self.counts), dtype=float)
        codes[: self.has_null] = np.nan
        return Marginal(codes, codes, self.counts, self.ordered)

    @cached_property
    def _known(self) -> np.ndarray:
        """The labels, without the null."""
        return self.labels[self.has_null :]

    @cached_property
    def _positions(self) -> dict[Any, float]:
        return {label: segment + 0.5 for segment, label in enumerate(self._known, self.has_null)}

    def encode(self, column: pd.Series | Factors, takes_any_label: bool = False) -> np.ndarray:
        """Positions; NaN for a null where training had none, and with `takes_any_label` for a new label."""
        factors = Factors.of(column)
        labels = factors.distinct.tolist()
        positions = np.array([self._positions.get(label, np.nan) for label in labels])
        is_new = np.isnan(positions)
        if not takes_any_label and is_new.any():
            commonest = self._known[np.argsort(-self.counts[self.has_null :])[:5]]
            raise InputError(
                f"Column {self.name!r} has no category {labels[is_new.argmax()]!r}. "
                f"Use one from the training data, such as {', '.join(map(repr, commonest))}."
            )
        return factors.spread(positions, 0.5 if self.has_null else np.nan)

    def decode(self, positions: np.ndarray, exact: np.ndarray | None = None) -> pd.Series:
        """The labels at these positions. Only a quantity has any use for `exact` amounts."""
        return pd.Series(self._values.take(positions.astype(np.intp)), dtype=self.dtype, copy=False)

    @cached_property
    def _values(self) -> Any:
        """The labels as an array of the column's dtype."""
        values = pd.Series(self.labels, dtype=self.dtype)
        if self.dtype == object:
            return values.to_numpy()
        return values.array

    def conform(self, column: pd.Series) -> pd.Series:
        """The same values in the training column's dtype, or as they are if it cannot hold them."""
        positions = self.encode(column, takes_any_label=True)
        if np.isnan(positions).any():
            return column
        return self.decode(positions)

    def bound(self, interval: pd.Interval) -> tuple[float, float]:
        """The positions between which values lie in `interval`."""
        if not self.ordered or infer_dtype(self._known) not in ("integer", "floating"):
            raise InputError(
                f"Column {self.name!r} is not numerical, so it cannot be held to the range {interval}. "
                "Give one condition for each category."
            )
        inside = np.flatnonzero([label in interval for label in self._known]) + self.has_null
        if not len(inside):
            return 0, 0
        return inside[0], inside[-1] + 1

    @cached_property
    def is_number(self) -> bool:
        """Whether the labels are numbers. If so the members below make it a `Ruler`, which formulas can use."""
        return infer_dtype(self._known) in PLAIN_NUMBERS

    @cached_property
    def _amounts(self) -> np.ndarray:
        """Of each segment; NaN for the null."""
        amounts = np.full(len(self.labels), np.nan)
        amounts[self.has_null :] = self._known
        return amounts

    @property
    def extent(self) -> tuple[float, float]:
        """The least and greatest amounts."""
        return self._amounts[int(self.has_null)], self._amounts[-1]

    @cached_property
    def decimals(self) -> int | None:
        return NumberForm.learn(pd.Series(self._amounts), rounding=True).decimals

    @cached_property
    def resolution(self) -> float:
        """One in the last decimal place; 0 if the labels are not rounded."""
        if self.decimals is None:
            return 0.0
        return 10.0**-self.decimals

    def amounts(self, column: pd.Series | Factors) -> np.ndarray:
        """The values as plain numbers; NaN for a null."""
        factors = Factors.of(column)
        numbers = pd.to_numeric(_as_objects(factors.distinct), errors="coerce")
        return factors.spread(numbers.astype(float), np.nan)

    def measure(self, positions: np.ndarray) -> np.ndarray:
        """The amounts at these positions."""
        return self._amounts[positions.astype(np.intp)]

    def locate(self, amounts: np.ndarray) -> np.ndarray:
        """The positions of the nearest labels; NaN for an amount that is not finite."""
        labels = self._amounts[self.has_null :]
        nearest = ((labels[1:] + labels[:-1]) / 2).searchsorted(amounts)
        return np.where(np.isfinite(amounts), nearest + self.has_null + 0.5, np.nan)

    def snap(self, amounts: np.ndarray) -> np.ndarray:
        """The nearest labels."""
        nearest = self.measure(np.fmax(self.locate(amounts), 0))
        return np.where(np.isnan(amounts), np.nan, nearest)

    def tolerance(self, amounts: np.ndarray) -> np.ndarray:
        """How far rounding may have moved each amount."""
        return rounding_error(amounts, self.resolution)


def _as_objects(values: pd.Series) -> np.ndarray:
    return np.fromiter(values.tolist(), object, len(values))
