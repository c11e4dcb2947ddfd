"""The fidelity scores of one table, and what each learns once from the real rows."""

from collections.abc import Callable, Hashable
from functools import cached_property

from sdv_nogan2.common.wording import listed_faults
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.fidelity import boosting, sdv_reports
from sdv_nogan2.evaluation.fidelity.effects import EffectsRegression
from sdv_nogan2.evaluation.fidelity.inspection import Inspector
from sdv_nogan2.evaluation.fidelity.ks import KSResult, ks_of_matrices
from sdv_nogan2.evaluation.fidelity.marginals import relative_table_error
from sdv_nogan2.evaluation.fidelity.rule_keeping import RuleKeeping
from sdv_nogan2.evaluation.inputs.halves import RealHalves, Scores, SyntheticTable
from sdv_nogan2.evaluation.inputs.rows import EncodedRows


class FidelityScorer:
    """Measures synthetic tables against the `real` halves. `target` is the column that utility predicts."""

    def __init__(self, real: RealHalves, target: Hashable | None, n_nodes: int, seed: int) -> None:
        names = real.encoder.names
        if target is not None and str(target) not in names:
            raise InputError(f"The target {target!r} is not a scored column. Choose from {names}.")
        self._given_place = None if target is None else names.index(str(target))
        self._real = real
        self._is_category = real.encoder.is_category
        self._n_nodes = n_nodes
        self._seed = seed

    @property
    def target(self) -> str:
        """The one that was given, or else the last column that does not follow from the others by a rule."""
        return self._real.encoder.names[self._target_place]

    def measures(self) -> dict[str, Callable[[SyntheticTable], Scores]]:
        """By the name of each score, the method that yields it."""
        return {
            "detection": self._detection,
            "inspection": self._inspection,
            "ks": self._ks,
            "ks_base": self._ks,
            "pairs": self._pairs,
            "triples": self._triples,
            "utility_loss": self._utility_loss,
            "rules_kept": self._rules_kept,
            "effects": self._effects,
            "sdv_quality": self._sdv_quality,
            "sdv_diagnostic": self._sdv_diagnostic,
        }

    def ks(self, rows: EncodedRows) -> KSResult:
        """The multivariate KS of these rows against the holdout, with its base."""
        others = {"synthetic": rows.values, "train": self._real.train.values}
        return ks_of_matrices(self._real.holdout.values, others, self._n_nodes, self._seed)

    @cached_property
    def rule_keeping(self) -> RuleKeeping:
        """The rules of the training rows, behind `rules_kept`."""
        return RuleKeeping(self._real, self._seed)

    @cached_property
    def regression(self) -> EffectsRegression:
        """The regression behind `effects`. If no target was given, the columns but dates are tried from the last."""
        if self._given_place is not None:
            return EffectsRegression(self._real, [self._given_place], self._seed)
        columns = self._real.encoder.columns
        targets = [place for place in reversed(self._real.impersonal) if columns[place].sdtype != "datetime"]
        return EffectsRegression(self._real, self.rule_keeping.as_targets(targets), self._seed)

    @cached_property
    def _target_place(self) -> int:
        if self._given_place is not None:
            return self._given_place
        from_the_last = reversed(range(len(self._real.encoder.names)))
        return self.rule_keeping.as_targets(from_the_last)[0]

    @cached_property
    def _inspector(self) -> Inspector:
        return Inspector(self._real.encoder, self._real.train.values, self._seed)

    @cached_property
    def _real_utility(self) -> float:
        return self._utility(self._real.train)

    def _detection(self, table: SyntheticTable) -> Scores:
        return {
            "detection": boosting.detection(self._real.holdout, table.rows, self._is_category, self._seed)
        }

    def _inspection(self, table: SyntheticTable) -> Scores:
        score, clues = self._inspector.inspect(self._real.holdout, table.rows)
        if score is None:  # with no column to add, it is plain detection
            score = table.scores.get("detection")
        if score is None:
            score = self._detection(table)["detection"]
        return {"inspection": score, "given_away_by": listed_faults(clues)}

    def _ks(self, table: SyntheticTable) -> Scores:
        result = self.ks(table.rows)
        return {"ks": result.distance, "ks_base": result.base}

    def _pairs(self, table: SyntheticTable) -> Scores:
        return {"pairs": self._table_error(table.rows, order=2)}

    def _triples(self, table: SyntheticTable) -> Scores:
        return {"triples": self._table_error(table.rows, order=3)}

    def _table_error(self, rows: EncodedRows, order: int) -> float:
        real = self._real
        return relative_table_error(
            real.train.values, real.holdout.values, rows.values, self._is_category, order, self._seed
        )

    def _utility_loss(self, table: SyntheticTable) -> Scores:
        return {"utility_loss": self._real_utility - self._utility(table.rows)}

    def _utility(self, rows: EncodedRows) -> float:
        holdout = self._real.holdout
        return boosting.utility(
            rows.values, holdout.values, self._is_category, self._target_place, self._seed
        )

    def _rules_kept(self, table: SyntheticTable) -> Scores:
        rules = self.rule_keeping.table(table.rows)
        broken = rules[rules["broken"]]
        worst_first = (broken["synthetic"] - broken["holdout"]).sort_values(kind="stable")
        return {
            "rules_kept": 1 - rules["broken"].mean(),
            "broken_rules": listed_faults(list(worst_first.index)),
        }

    def _effects(self, table: SyntheticTable) -> Scores:
        size, changed = self.regression.summary(table.rows)
        return {
            "effects": size,
            "effects_on": self.regression.target or "",
            "changed_effects": listed_faults(changed),
        }

    def _sdv_quality(self, table: SyntheticTable) -> Scores:
        return {"sdv_quality": self._sdv_score(sdv_reports.quality, table)}

    def _sdv_diagnostic(self, table: SyntheticTable) -> Scores:
        return {"sdv_diagnostic": self._sdv_score(sdv_reports.diagnostic, table)}

    def _sdv_score(self, report: Callable[..., float], table: SyntheticTable) -> float:
        train = self._real.with_labels_pooled(self._real.train_frame)
        synthetic = self._real.with_labels_pooled(table.frame)
        return report(train, synthetic, self._real.description, self._seed)
