"""How a margin's labels cover a sample's column: "Other", the values left out, and slips of the pen."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.totals.checks import some
from sdv_nogan2.ipf.totals.labels import MarginLabels, match_labels
from sdv_nogan2.ipf.totals.words import MISSING, REST, means_rest, spelling_key

_SIMILAR = 0.75
"""Two spellings are similar if `difflib` finds this share of them alike."""

_MOST_COMPARED = 200


def read_labels(names: Sequence[Any], sample: pd.Series) -> MarginLabels:
    """`match_labels` for the labels of a margin, where "Other" is the rest and a likely slip is an error."""
    distinct = sample.drop_duplicates()
    other = _place_of_other(names, distinct)
    labels = match_labels([name for place, name in enumerate(names) if place != other], distinct)
    codes = labels.index_of(distinct)
    if len(distinct) and (codes < 0).all():
        # Such labels are another coding, and never new categories.
        raise InputError(
            f"The totals for column {labels.column!r} are labelled {some(names)}, but the sample "
            f"holds {some(distinct)}. Label them as in the sample."
        )
    unlisted = distinct[codes < 0].dropna()
    _refuse_slips(labels, set(codes), unlisted)
    if other is None:
        return labels
    is_text = pd.api.types.infer_dtype(distinct.astype(object)) == "string"
    if unlisted.empty and is_text and not labels.ranged:
        # No value is left for it to stand for, so it is a category that the sample lacks.
        return match_labels(names, distinct)
    values = (*labels.values[:other], REST, *labels.values[other:])
    return replace(labels, names=tuple(names), values=values, rest=other)


def _place_of_other(names: Sequence[Any], distinct: pd.Series) -> int | None:
    """The position of the first label such as "Other", unless the sample has such a value itself.

    "All other" takes that value in.
    """
    places = [place for place, name in enumerate(names) if means_rest(name)]
    if not places:
        return None
    held = {spelling_key(value) for value in distinct if means_rest(value)}
    if held:
        keys = [str(spelling_key(name)) for name in names]
        places = [place for place in places if keys[place].startswith("all ") and keys[place] not in held]
    return next(iter(places), None)


def covering(labels: MarginLabels, sample: pd.Series) -> MarginLabels:
    """With a further label for the sample's known values that have none, and one for its nulls."""
    unlisted = sample[labels.index_of(sample) < 0]
    if unlisted.notna().any():
        labels = replace(labels, names=(*labels.names, REST), values=(*labels.values, REST), rest=len(labels))
    if unlisted.isna().any():
        labels = replace(labels, names=(*labels.names, MISSING), values=(*labels.values, None))
    return labels


def _refuse_slips(labels: MarginLabels, found: set[int], unlisted: pd.Series) -> None:
    """Refuse a label that matches no value, yet is spelled much like a value that has no label."""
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
