"""`compare`: split the table, then fit, sample, time and score each synthesizer."""

from collections.abc import Hashable
from contextlib import closing
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from sdv_nogan2.comparison.attempt import Attempt, Runner
from sdv_nogan2.comparison.entrants import DEFAULT_SYNTHESIZERS, REAL, REFERENCES, SHUFFLED, entrants_from
from sdv_nogan2.comparison.evidence import Evidence
from sdv_nogan2.comparison.result import Comparison
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import Evaluator
from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.ks import check_whole_number
from sdv_nogan2.evaluation.schema import checked_table, single_table
from sdv_nogan2.sdv_versions import detect_metadata

_MIN_ROWS = 20


def compare(
    data: pd.DataFrame | dict[str, pd.DataFrame],
    metadata: Any = None,
    synthesizers: Any = DEFAULT_SYNTHESIZERS,
    *,
    target: Hashable | None = None,
    repeats: int = 1,
    time_limit: float | None = None,
    random_state: int = 0,
    verbose: bool = True,
) -> Comparison:
    """Find out which synthesizer to trust on this table.

    Each synthesizer is fitted on one half of the rows and draws as many. The other half scores them.

    Args:
        data: The real table.
        metadata: SDV metadata. Detected if None.
        synthesizers: A list, or a dict by label, of names such as "CTGAN", SDV classes, functions of the
            metadata, or instances. An instance is copied, so the caller's stays as it was.
        target: The column that `utility_loss` predicts. By default the last one scored.
        repeats: How many splits to run, with seeds counting up from `random_state`.
        time_limit: Seconds allowed for each fit plus sample. They then run in a separate process.
        random_state: Seeds the split, the scores, and each class that takes a `random_state`.
        verbose: Whether to show a progress bar.

    Returns:
        A DataFrame with a row for each synthesizer and two for reference, which can also write a report.
        A synthesizer that failed or ran out of time has a row that says so.
    """
    data = checked_table(data, "real")
    if len(data) < _MIN_ROWS:
        raise InputError(f"The table has {len(data)} rows. A comparison needs at least {_MIN_ROWS}.")
    check_whole_number("repeats", repeats, 1)
    check_whole_number("random_state", random_state, 0)
    if time_limit is not None and not (isinstance(time_limit, Real) and 0 < time_limit < 1e9):
        raise InputError(f"time_limit must be a positive number of seconds or None, not {time_limit!r}.")
    entrants = {entrant.label: entrant for entrant in entrants_from(synthesizers)}
    metadata = _checked_metadata(data, metadata)

    runs, labels = [], [*entrants, *REFERENCES]
    progress = tqdm(total=repeats * len(labels), disable=not verbose, bar_format="{l_bar}{bar}| [{elapsed}]")
    with closing(Runner(time_limit)) as runner, progress:
        for seed in range(random_state, random_state + repeats):
            train, holdout = split_in_half(data, seed)
            evaluator = Evaluator(train, holdout, metadata, target=target, random_state=seed)
            if seed == random_state:
                evidence = Evidence(evaluator)
            references = {REAL: train, SHUFFLED: _shuffle_columns(train, seed)}
            for label in labels:
                if label in entrants:
                    progress.set_description(f"Fitting {label}")
                    attempt = runner.run(entrants[label], train, metadata, seed)
                else:
                    attempt = Attempt(references[label])
                progress.set_description(f"Scoring {label}")
                attempt, scores = _score(attempt, evaluator)
                outcome = {
                    "synthesizer": label,
                    "seed": seed,
                    "status": attempt.status,
                    "error": attempt.error,
                }
                runs.append(outcome | scores | attempt.seconds)
                if seed == random_state and label in entrants:
                    evidence.add(label, attempt)
                progress.update()
        progress.set_description("Compared")
    return Comparison.from_runs(runs, evidence)


def split_in_half(data: pd.DataFrame, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Training and holdout rows. The privacy scores need equal sizes, so an odd row is left out."""
    shuffled, half = data.sample(frac=1, random_state=seed), len(data) // 2
    return shuffled.iloc[:half].reset_index(drop=True), shuffled.iloc[half : 2 * half].reset_index(drop=True)


def _checked_metadata(data: pd.DataFrame, metadata: Any) -> Any:
    """Metadata that fits the table. Found out now, not by every synthesizer in turn."""
    from sdv.errors import InvalidDataError
    from sdv.metadata import Metadata
    from sdv.metadata.errors import InvalidMetadataError

    with contained(0):
        if metadata is None:
            return detect_metadata(data)
        name, table = single_table(metadata)
        try:
            metadata = Metadata.load_from_dict({"tables": {name: table}})
            metadata.validate()
            metadata.validate_data({name: data})
        except (InvalidDataError, InvalidMetadataError) as error:
            raise InputError(f"Correct the metadata or the table. {error}") from error
    return metadata


def _shuffle_columns(train: pd.DataFrame, seed: int) -> pd.DataFrame:
    generator = np.random.default_rng(seed)
    columns = {name: values.array.take(generator.permutation(len(train))) for name, values in train.items()}
    return pd.DataFrame(columns)


def _score(attempt: Attempt, evaluator: Evaluator) -> tuple[Attempt, dict[str, float]]:
    """Output that cannot be scored, such as a table short of a column, counts as a failure."""
    if attempt.synthetic is None:
        return attempt, {}
    try:
        return attempt, evaluator.score(attempt.synthetic).to_dict()
    except InputError as error:
        return Attempt.failed(error), {}
