"""Splitting one table by unit."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.checks.handover.tables import Questions
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.entrants import REAL, SHUFFLED
from sdv_nogan2.evaluation.comparison.splits.checks import TrainingCheck
from sdv_nogan2.evaluation.comparison.splits.halving import shuffle_columns, split_in_half
from sdv_nogan2.evaluation.comparison.splits.splitter import MIN_UNITS, HoldoutSplit
from sdv_nogan2.evaluation.comparison.splits.tasks import TableTask
from sdv_nogan2.evaluation.evaluator import Evaluator
from sdv_nogan2.evaluation.inputs.personal import is_wholly_personal, people_in


class TableSplitter:
    """Finds the people once, on the whole table. The arguments are those of `compare`."""

    def __init__(
        self, frame: pd.DataFrame, metadata: Any, target: Hashable | None, unit: Any, public_columns: Any
    ) -> None:
        if len(frame) < MIN_UNITS:
            raise InputError(f"The table has {len(frame)} rows. A comparison needs at least {MIN_UNITS}.")
        self._frame = frame
        self._metadata = metadata
        self._target = target
        self._unit = unit
        self._public_columns = public_columns
        self._people = people_in(frame, metadata, unit, public_columns)
        _check_people(frame, self._people)

    def split(self, seed: int) -> HoldoutSplit:
        """Half of the units, with all their rows, against the other half."""
        train_rows, holdout_rows = split_in_half(self._people.units, seed)
        train = self._frame.iloc[train_rows].reset_index(drop=True)
        holdout = self._frame.iloc[holdout_rows].reset_index(drop=True)
        evaluator = Evaluator(
            train,
            holdout,
            self._metadata,
            target=self._target,
            public_columns=self._public_columns,
            random_state=seed,
            people=self._people.take(np.concatenate([train_rows, holdout_rows])),
        )
        references = {REAL: train, SHUFFLED: shuffle_columns(train, seed)}
        return HoldoutSplit(TableTask(train, self._metadata), references, evaluator, self._check(evaluator))

    def _check(self, evaluator: Evaluator) -> TrainingCheck:
        """It is told of the people in the whole table, so that its words withhold all that the report does."""
        real = evaluator.real
        unit = self._people.unit_columns or self._unit
        public = column_names("public_columns", self._public_columns, real.train_frame.columns)
        questions = Questions(unit=unit, public_columns=public)
        return TrainingCheck({"table": real.train_frame}, {"tables": {"table": real.description}}, questions)


def _check_people(frame: pd.DataFrame, people: People) -> None:
    if len(people.units) < MIN_UNITS:
        raise InputError(
            f"The table's {len(frame):,} rows are about {len(people.units)} units, told by {people.unit_columns} "
            f"({people.unit_reason}). A comparison needs at least {MIN_UNITS}, as no unit may be in both halves. "
            "If that is not whom the rows are about, give unit (--unit), or unit=False (--no-unit)."
        )
    if all(is_wholly_personal(people, name) for name in frame.columns):
        raise InputError(
            f"Nothing to score: {list(frame.columns)} are all ids or personal details. "
            "List any that are not in public_columns (--public)."
        )
