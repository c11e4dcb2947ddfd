"""Every score of a synthetic table, against the rows a synthesizer saw and rows it did not."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import boosting, closeness, sdv_reports
from sdv_nogan2.evaluation.encoding import Encoder, restore_precision
from sdv_nogan2.evaluation.ks import KSResult, check_whole_number, ks_of_matrices
from sdv_nogan2.evaluation.marginals import relative_table_error
from sdv_nogan2.evaluation.schema import checked_table, describe

SCORES = (
    "detection",
    "ks",
    "ks_base",
    "pairs",
    "triples",
    "utility_loss",
    "nearer_train",
    "membership",
    "copies",
    "copies_base",
    "sdv_quality",
    "sdv_diagnostic",
)


class Evaluator:
    """Scores any number of synthetic tables against one split of the real rows.

    `target` is the column that `utility_loss` predicts; by default the last one scored. `train` and
    `holdout` are kept as the matrices that `encoder` makes.
    """

    def __init__(
        self,
        train: pd.DataFrame,
        holdout: pd.DataFrame,
        metadata: Any = None,
        *,
        target: Hashable | None = None,
        n_nodes: int = 1000,
        random_state: int = 0,
    ) -> None:
        check_whole_number("n_nodes", n_nodes, 1)
        check_whole_number("random_state", random_state, 0)
        train, holdout = checked_table(train, "training"), checked_table(holdout, "holdout")
        self._train_frame = train
        self._description = describe(train, metadata)
        self._n_nodes, self._seed = n_nodes, random_state
        self.encoder = Encoder([train, holdout], self._description)
        self.train = self.encoder.encode(train, "training")
        self.holdout = self.encoder.encode(holdout, "holdout")
        self.target = self.encoder.names[-1] if target is None else str(target)
        if self.target not in self.encoder.names:
            raise InputError(
                f"The target {target!r} is not a scored column. Choose from {self.encoder.names}."
            )

    def encode(self, synthetic: pd.DataFrame) -> np.ndarray:
        """A synthetic table in the coding of `train` and `holdout`."""
        rows = self.encoder.encode(checked_table(synthetic, "synthetic"), "synthetic")
        for place, column in enumerate(self.encoder.columns):
            if column.sdtype == "numerical":
                real = np.concatenate([self.train[:, place], self.holdout[:, place]])
                rows[:, place] = restore_precision(rows[:, place], real)
        return rows

    def ks(self, rows: np.ndarray) -> KSResult:
        """The multivariate KS of encoded rows against the holdout, with its base."""
        return ks_of_matrices(
            self.holdout, {"synthetic": rows, "train": self.train}, self._n_nodes, self._seed
        )

    def score(self, synthetic: pd.DataFrame, scores: Iterable[str] = SCORES) -> pd.Series:
        """The chosen scores, by name. NaN where a table has none, as for triples of two columns."""
        scores = [scores] if isinstance(scores, str) else list(scores)
        if unknown := [name for name in scores if name not in SCORES]:
            raise InputError(f"There are no scores named {unknown}. Choose from {list(SCORES)}.")
        frame = checked_table(synthetic, "synthetic")
        rows = self.encode(frame)
        found: dict[str, float] = {}
        for name in scores:
            if name not in found:
                found |= self._measure(name, frame, rows)
        return pd.Series({name: found[name] for name in scores}, dtype=float)

    def _measure(self, name: str, frame: pd.DataFrame, rows: np.ndarray) -> dict[str, Any]:
        """The score `name`, and any other that the same work yields."""
        tables, is_category, seed = (self.train, self.holdout, rows), self.encoder.is_category, self._seed
        match name:
            case "detection":
                return {name: boosting.detection(self.holdout, rows, is_category, seed)}
            case "ks" | "ks_base":
                result = self.ks(rows)
                return {"ks": result.distance, "ks_base": result.base}
            case "pairs" | "triples":
                return {name: relative_table_error(*tables, is_category, 2 if name == "pairs" else 3, seed)}
            case "utility_loss":
                return {name: self._real_utility - self._utility(rows)}
            case "nearer_train" | "membership":
                return closeness.nearness(*tables, is_category, seed)
            case "copies" | "copies_base":
                return closeness.copies(*tables, seed)
            case _:
                report = sdv_reports.quality if name == "sdv_quality" else sdv_reports.diagnostic
                return {name: report(self._train_frame, frame, self._description, seed)}

    @cached_property
    def _real_utility(self) -> float:
        return self._utility(self.train)

    def _utility(self, rows: np.ndarray) -> float:
        target = self.encoder.names.index(self.target)
        return boosting.utility(rows, self.holdout, self.encoder.is_category, target, self._seed)


def evaluate(
    train: pd.DataFrame,
    holdout: pd.DataFrame,
    synthetic: pd.DataFrame,
    metadata: Any = None,
    *,
    target: Hashable | None = None,
    scores: Iterable[str] = SCORES,
    n_nodes: int = 1000,
    random_state: int = 0,
) -> pd.Series:
    """Score one synthetic table. `train` is what its synthesizer saw, and `holdout` real rows it did not.

    The ideal values hold when the three tables are about the same size.
    """
    evaluator = Evaluator(train, holdout, metadata, target=target, n_nodes=n_nodes, random_state=random_state)
    return evaluator.score(synthetic, scores)
