"""How a margin's labels cover a sample's column: "Other", the values left out, and slips of the pen."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.forms import some
from sdv_nogan2.ipf.totals.labels import Labels, match_labels, spelling_key

REST, MISSING = "(the rest)", "(missing)"
_REST_WORDS = {"other", "others", "all other", "all others", "rest", "the rest", REST}
_SIMILAR = 0.75
_MOST_COMPARED = 200


def read_labels(names: Sequence[Any], sample: pd.Series) -> Labels:
    """`match_labels` for the labels of a margin, where "Other" is the rest and a likely slip is an error."""
    distinct = sample.drop_duplicates()
    others = [place for place, name in enumerate(names) if spelling_key(name) in _REST_WORDS]
    if others and not _REST_WORDS.isdisjoint(map(spelling_key, distinct)):
        others = []
    labels = match_labels([name for place, name in enumerate(names) if place not in others[:1]], distinct)
    codes = labels.index_of(distinct)
    if len(distinct) and (codes < 0).all():
        # Such labels are another coding, and never new categories.
        raise InputError(
            f"The totals for column {labels.column!r} are labelled {some(names)}, but the sample "
            f"holds {some(distinct)}. Label them as in the sample."
        )
    unlisted = distinct[codes < 0].dropna()
    _refuse_slips(labels, set(codes), unlisted)
    if not others:
        return labels
    if unlisted.empty and pd.api.types.infer_dtype(distinct.astype(object)) == "string" and not labels.ranged:
        return match_labels(names, distinct)
    values = (*labels.values[: others[0]], REST, *labels.values[others[0] :])
    return replace(labels, names=tuple(names), values=values, rest=others[0])


def covering(labels: Labels, sample: pd.Series) -> Labels:
    """With a further label for the sample's known values that have none, and one for its nulls."""
    unlisted = sample[labels.index_of(sample) < 0]
    if unlisted.notna().any():
        labels = replace(labels, names=(*labels.names, REST), values=(*labels.values, REST), rest=len(labels))
    if unlisted.isna().any():
        labels = replace(labels, names=(*labels.names, MISSING), values=(*labels.values, None))
    return labels


def _refuse_slips(labels: Labels, found: set[int], unlisted: pd.Series) -> None:
    lacking = [
        value for place, value in enumerate(labels.values) if place not in found and isinstance(value, str)
    ]
    for name in lacking[:_MOST_COMPARED]:
        for value in unlisted.iloc[:_MOST_COMPARED]:
            if _are_similar(name, str(value)):
                raise InputError(
                    f"The totals for column {labels.column!r} have {name!r}, which the sample lacks, and lack "
                    f"{value!r}, which it has. Spell them alike or, if they differ, give {value!r} an amount too."
                )


def _are_similar(first: str, second: str) -> bool:
    """A misspelling, an abbreviation, or the same numbers in other words."""
    numbers = re.findall(r"\d+", first)
    short, long = sorted((re.sub(r"\W", "", text.casefold()) for text in (first, second)), key=len)
    return (
        bool(numbers and numbers == re.findall(r"\d+", second))
        or bool(short and long.startswith(short))
        or difflib.SequenceMatcher(None, short, long).ratio() >= _SIMILAR
    )
