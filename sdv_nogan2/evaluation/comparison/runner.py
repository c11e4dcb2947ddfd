"""The one loop of a comparison: on each split, every synthesizer is fitted, sampled, timed and scored."""

from contextlib import closing
from typing import Any

from tqdm.auto import tqdm

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.attempt import AttemptExecutor, EntrantAttempt
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES, Entrant
from sdv_nogan2.evaluation.comparison.first_split import FirstSplit
from sdv_nogan2.evaluation.comparison.splits.splitter import Splitter
from sdv_nogan2.evaluation.inputs.halves import Scores

RunRecord = dict[str, Any]
"""One label on one split: its "synthesizer", "seed", "status" and "error", and any scores and times."""


def run_entrants(
    entrants: list[Entrant], splitter: Splitter, seeds: range, time_limit: float | None, verbose: bool
) -> tuple[list[RunRecord], FirstSplit]:
    """A record of each entrant and each reference for each seed, and what the report needs of the first."""
    records = []
    n_runs = len(seeds) * (len(entrants) + len(REFERENCES))
    progress = tqdm(total=n_runs, disable=not verbose, bar_format="{l_bar}{bar}| [{elapsed}]")
    with closing(AttemptExecutor(time_limit)) as executor, progress:
        for seed in seeds:
            split = splitter.split(seed)
            if seed == seeds[0]:
                first_split = FirstSplit(split.evaluator)

            for entrant in entrants:
                progress.set_description(f"Fitting {entrant.label}")
                attempt = executor.run(entrant, split.task, seed)
                progress.set_description(f"Scoring {entrant.label}")
                attempt, scores = _scored(attempt, [split.evaluator, split.check])
                over_time = scores.pop("over_time", None)
                records.append(_record(entrant.label, seed, attempt, scores))
                if seed == seeds[0]:
                    first_split.add(entrant.label, attempt, over_time)
                progress.update()

            for label, reference in split.references.items():
                progress.set_description(f"Scoring {label}")
                attempt, scores = _scored(EntrantAttempt(reference), [split.evaluator])
                records.append(_record(label, seed, attempt, scores))
                progress.update()
        progress.set_description("Compared")
    return records, first_split


def _scored(attempt: EntrantAttempt, examiners: list[Any]) -> tuple[EntrantAttempt, Scores]:
    """Output that cannot be scored, such as a table short of a column, turns the attempt into a failure."""
    if attempt.synthetic is None:
        return attempt, {}
    scores: Scores = {}
    try:
        for examiner in examiners:
            scores |= examiner.examine(attempt.synthetic)
    except InputError as error:
        return EntrantAttempt.failed(error), {}
    return attempt, scores


def _record(label: str, seed: int, attempt: EntrantAttempt, scores: Scores) -> RunRecord:
    outcome = {"synthesizer": label, "seed": seed, "status": attempt.status, "error": attempt.error}
    return outcome | scores | attempt.seconds
