"""The outcome of a comparison: a DataFrame of scores that can also explain itself."""

from pathlib import Path
from typing import Any

import pandas as pd

from sdv_nogan2.comparison.attempt import OK
from sdv_nogan2.comparison.basis import Basis
from sdv_nogan2.comparison.evidence import Evidence
from sdv_nogan2.comparison.report import render_page, render_summary
from sdv_nogan2.comparison.verdict import Recommendation, judge
from sdv_nogan2.evaluation import SCORES
from sdv_nogan2.files import whole_or_nothing

_TIMES = ["fit_seconds", "sample_seconds", "fit_cpu_seconds", "sample_cpu_seconds"]
_FIGURES = [*SCORES, "seconds"]
_LEAKING_COLUMNS = {"replayed": "replayed_in", "rebuilt": "rebuilt_from"}
_TEXTS = [*_LEAKING_COLUMNS.values(), "given_away_by", "broken_rules", "changed_effects", "effects_on"]


class Comparison(pd.DataFrame):
    """A row for each synthesizer and reference: `status`, the mean of each score, `seconds` and `error`.

    `replayed_in` and `rebuilt_from` name the columns behind those two scores, in the worst run.
    `given_away_by`, `broken_rules` and `changed_effects` name a few faults, and `effects_on` the target.
    `runs` has a row for each synthesizer and seed, with fit and sample timed apart. A slice, copy or
    pickle is a plain DataFrame, which leaves behind the real rows held for the report.
    """

    _internal_names_set = pd.DataFrame._internal_names_set | {"runs", "_evidence"}
    runs: pd.DataFrame
    _evidence: Evidence

    @classmethod
    def from_runs(cls, records: list[dict[str, Any]], evidence: Evidence) -> "Comparison":
        texts = [*_TEXTS, "error"]
        runs = pd.DataFrame(records, columns=["synthesizer", "seed", "status", *SCORES, *_TIMES, *texts])
        runs[texts] = runs[texts].astype(object).where(runs[texts].notna(), "")
        runs["seconds"] = runs["fit_seconds"] + runs["sample_seconds"]
        # One bad run marks the synthesizer: a mean over only its good runs would flatter it.
        worst = runs.sort_values("status", key=lambda status: status == OK, kind="stable")
        outcome = worst.groupby("synthesizer")[["status", "error"]].first()
        table = _by_synthesizer(runs).mean().join(outcome)
        badness = {text: runs[score] - runs[f"{score}_limit"] for score, text in _LEAKING_COLUMNS.items()}
        badness |= {"given_away_by": runs["inspection"], "broken_rules": 1 - runs["rules_kept"]}
        badness["changed_effects"] = badness["effects_on"] = runs["changed_effects"].str.len()
        for text, figures in badness.items():
            worst = runs.loc[figures.sort_values(ascending=False, kind="stable").index]
            table[text] = worst.groupby("synthesizer")[text].first()
        result = cls(table[["status", *_FIGURES, *texts]])
        result.runs, result._evidence = runs, evidence
        return result

    @property
    def spread(self) -> pd.DataFrame:
        """The standard deviation of each score over the repeats; NaN after a single one."""
        return _by_synthesizer(self.runs).std()

    @property
    def rules(self) -> pd.DataFrame:
        """`Evaluator.rules` for each synthesizer and the training half, in the first split."""
        return self._evidence.rules()

    @property
    def coefficients(self) -> pd.DataFrame:
        """`Evaluator.coefficients` for each synthesizer and the training half, in the first split."""
        return self._evidence.coefficients()

    @property
    def verdict(self) -> Recommendation:
        """Which synthesizer to use, and why. `print` it."""
        return judge(self, Basis.of(self._evidence.evaluator))

    def save_report(
        self, path: str | Path, *, title: str = "Synthesizer comparison", points: bool = False
    ) -> None:
        """Write one HTML page that works offline.

        Real rows appear only as counts of groups. `points=True` draws single rows in the pair plots of
        numbers and dates, so such a report is as confidential as the data. Personal columns are never drawn.
        """
        page = render_page(self, self.spread, self.runs["seed"].nunique(), self._evidence, title, points)
        with whole_or_nothing(Path(path)) as temporary:
            temporary.write_text(page, encoding="utf-8")

    def _repr_html_(self) -> str:
        if not {*_FIGURES, *_TEXTS} <= set(self.columns) or len(self) != len(
            self.spread
        ):  # cut down in place
            return super()._repr_html_()
        return render_summary(self, self.spread, Basis.of(self._evidence.evaluator))

    def __reduce__(self) -> tuple[Any, ...]:
        return pd.DataFrame, (pd.DataFrame(self),)


def _by_synthesizer(runs: pd.DataFrame) -> Any:
    return runs.groupby("synthesizer", sort=False)[_FIGURES]
