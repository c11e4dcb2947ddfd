"""The rounds of a comparison: on each split, every synthesizer is fitted, sampled, timed and scored."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from tqdm.auto import tqdm

from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation.comparison.attempt import Attempt, Runner, Task
from sdv_nogan2.evaluation.comparison.entrants import REFERENCES, Entrant


class Round(NamedTuple):
    """One split. `references` stand in for a sample, by label, and `examine` gives a sample's scores."""

    task: Task
    references: dict[str, Any]
    evaluator: Any
    examine: Callable[[Any], dict[str, Any]]


@dataclass(frozen=True)
class Contest:
    entrants: list[Entrant]
    seeds: range
    time_limit: float | None
    verbose: bool

    def run(self, prepare: Callable[[int], Round]) -> Iterator[tuple[Any, Attempt, dict[str, Any]]]:
        """For each seed and label: the round's evaluator, the attempt, and its record of scores."""
        entrants = {entrant.label: entrant for entrant in self.entrants}
        labels = [*entrants, *REFERENCES]
        progress = tqdm(
            total=len(self.seeds) * len(labels),
            disable=not self.verbose,
            bar_format="{l_bar}{bar}| [{elapsed}]",
        )
        with closing(Runner(self.time_limit)) as runner, progress:
            for seed in self.seeds:
                task, references, evaluator, examine = prepare(seed)
                for label in labels:
                    if label in entrants:
                        progress.set_description(f"Fitting {label}")
                        attempt = runner.run(entrants[label], task, seed)
                    else:
                        attempt = Attempt(references[label])
                    progress.set_description(f"Scoring {label}")
                    attempt, scores = _score(attempt, examine)
                    outcome = {
                        "synthesizer": label,
                        "seed": seed,
                        "status": attempt.status,
                        "error": attempt.error,
                    }
                    yield evaluator, attempt, outcome | scores | attempt.seconds
                    progress.update()
            progress.set_description("Compared")


def _score(attempt: Attempt, examine: Callable[[Any], dict[str, Any]]) -> tuple[Attempt, dict[str, Any]]:
    """Output that cannot be scored, such as a table short of a column, counts as a failure."""
    if attempt.synthetic is None:
        return attempt, {}
    try:
        return attempt, examine(attempt.synthetic)
    except InputError as error:
        return Attempt.failed(error), {}
