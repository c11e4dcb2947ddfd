"""What a comparison keeps of its first split, for the report and for the tables of rules and coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from sdv_nogan2.evaluation import Evaluator
from sdv_nogan2.evaluation.comparison.attempt import Attempt
from sdv_nogan2.evaluation.comparison.entrants import REAL
from sdv_nogan2.evaluation.related import EncodedTables, RelatedEvaluator
from sdv_nogan2.evaluation.rows import EncodedRows


@dataclass
class Evidence:
    """The real halves, and by label each finished synthesizer's encoded rows and losses."""

    evaluator: Evaluator
    rows: dict[str, EncodedRows] = field(default_factory=dict)
    losses: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, label: str, attempt: Attempt) -> None:
        if attempt.synthetic is not None:
            self.rows[label] = self.evaluator.encode(attempt.synthetic)
        if attempt.losses is not None:
            self.losses[label] = attempt.losses

    def rules(self) -> pd.DataFrame:
        return self._stacked(self.evaluator.rule_keeping.table)

    def coefficients(self) -> pd.DataFrame:
        return self._stacked(self.evaluator.effects.coefficients)

    def _stacked(self, table_of: Callable[[EncodedRows], pd.DataFrame]) -> pd.DataFrame:
        tables = {label: table_of(rows) for label, rows in (self.rows | {REAL: self.evaluator.train}).items()}
        return pd.concat(tables, names=["synthesizer"]).reset_index()


@dataclass
class RelatedEvidence:
    """The real halves of related tables, and by label each finished synthesizer's encoded tables."""

    evaluator: RelatedEvaluator
    tables: dict[str, EncodedTables] = field(default_factory=dict)
