"""`compare`: split the table, then fit, sample, time and score each synthesizer."""

from collections.abc import Collection, Hashable
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from sdv_nogan2.arguments import MAX_SEED, check_between, check_whole
from sdv_nogan2.comparison.attempt import Attempt, Runner
from sdv_nogan2.comparison.entrants import DEFAULT_SYNTHESIZERS, REAL, REFERENCES, SHUFFLED, entrants_from
from sdv_nogan2.comparison.evidence import Evidence
from sdv_nogan2.comparison.result import Comparison
from sdv_nogan2.comparison.split import split_in_half
from sdv_nogan2.errors import InputError
from sdv_nogan2.evaluation import Evaluator
from sdv_nogan2.evaluation.encoding import as_numbers
from sdv_nogan2.evaluation.foreign_code import contained
from sdv_nogan2.evaluation.personal import people_in
from sdv_nogan2.evaluation.schema import checked_table, single_table
from sdv_nogan2.people import People
from sdv_nogan2.sdv_versions import detect_metadata

_MIN_UNITS = 20


def compare(
    data: pd.DataFrame | dict[str, pd.DataFrame],
    metadata: Any = None,
    synthesizers: Any = DEFAULT_SYNTHESIZERS,
    *,
    target: Hashable | None = None,
    unit: Any = None,
    public_columns: Collection[Any] | None = None,
    repeats: int = 1,
    time_limit: float | None = None,
    random_state: int = 0,
    verbose: bool = True,
) -> Comparison:
    """Find out which synthesizer to trust on this table.

    Each synthesizer is fitted on the rows of half of the units, and draws as many. The other half scores them.

    Args:
        data: The real table.
        metadata: SDV metadata. Detected if None.
        synthesizers: A list, or a dict by label, of names such as "CTGAN", SDV classes, functions of the
            metadata, or instances. An instance is copied, so the caller's stays as it was.
        target: The column that `utility_loss` and `effects` predict. By default the last one that suits.
        unit: The column, or list of them, that tells whom a row is about. False if every row is about
            someone else, and None to detect it. If given, it also goes to each class that takes a `unit`.
        public_columns: Columns that need no protection. They go to each class that takes them, too.
        repeats: How many splits to run, with seeds counting up from `random_state`.
        time_limit: Seconds allowed for each fit plus sample. They then run in a separate process.
        random_state: Seeds the split, the scores, and each class that takes a `random_state`.
        verbose: Whether to show a progress bar.

    Returns:
        A DataFrame with a row for each synthesizer and two for reference, which can also write a report.
        A synthesizer that failed or ran out of time has a row that says so.
    """
    data = checked_table(data, "real")
    if len(data) < _MIN_UNITS:
        raise InputError(f"The table has {len(data)} rows. A comparison needs at least {_MIN_UNITS}.")
    check_whole("repeats", repeats, 1)
    check_whole("random_state", random_state, 0, most=MAX_SEED)
    if time_limit is not None:
        check_between("time_limit", time_limit, 0.001, 10**9, "None or ")
    choices = {"unit": unit, "public_columns": public_columns}
    given = {name: value for name, value in choices.items() if value is not None}
    entrants = {entrant.label: replace(entrant, options=given) for entrant in entrants_from(synthesizers)}
    metadata = detect_metadata(data) if metadata is None else metadata
    data = _with_plain_numbers(data, metadata)
    metadata = _checked_metadata(data, metadata)
    people = people_in(data, metadata, unit, public_columns)
    _check_people(data, people)

    runs, labels = [], [*entrants, *REFERENCES]
    progress = tqdm(total=repeats * len(labels), disable=not verbose, bar_format="{l_bar}{bar}| [{elapsed}]")
    with closing(Runner(time_limit)) as runner, progress:
        for seed in range(random_state, random_state + repeats):
            halves = split_in_half(people.units, seed)
            train, holdout = (data.iloc[rows].reset_index(drop=True) for rows in halves)
            in_halves = replace(people, units=people.units.take(np.concatenate(halves)))
            evaluator = Evaluator(
                train,
                holdout,
                metadata,
                target=target,
                public_columns=public_columns,
                random_state=seed,
                people=in_halves,
            )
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


def _check_people(data: pd.DataFrame, people: People) -> None:
    if len(people.units) < _MIN_UNITS:
        raise InputError(
            f"The table's {len(data):,} rows are about {len(people.units)} units, told by {people.unit_columns} "
            f"({people.unit_reason}). A comparison needs at least {_MIN_UNITS}, as no unit may be in both halves. "
            "If that is not whom the rows are about, give unit (--unit), or unit=False (--no-unit)."
        )
    if all(name in people.personal and people.personal[name].is_whole for name in data.columns):
        raise InputError(
            f"Nothing to score: {list(data.columns)} are all ids or personal details. "
            "List any that are not in public_columns (--public)."
        )


def _with_plain_numbers(data: pd.DataFrame, metadata: Any) -> pd.DataFrame:
    """Numerical columns of decimals and durations as floats, since SDV's own synthesizers refuse them."""
    columns, data = single_table(metadata)[1].get("columns", {}), data.copy(deep=False)
    for name, values in data.items():
        is_numerical = columns.get(name, {}).get("sdtype") == "numerical"
        if is_numerical and pd.api.types.infer_dtype(values) in ("decimal", "timedelta64"):
            data[name] = as_numbers(values, "real")
    return data


def _checked_metadata(data: pd.DataFrame, metadata: Any) -> Any:
    """Metadata that fits the table. Found out now, not by every synthesizer in turn."""
    from sdv.errors import InvalidDataError
    from sdv.metadata import Metadata
    from sdv.metadata.errors import InvalidMetadataError

    with contained(0):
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


def _score(attempt: Attempt, evaluator: Evaluator) -> tuple[Attempt, dict[str, Any]]:
    """Output that cannot be scored, such as a table short of a column, counts as a failure."""
    if attempt.synthetic is None:
        return attempt, {}
    try:
        return attempt, evaluator.examine(attempt.synthetic)
    except InputError as error:
        return Attempt.failed(error), {}
