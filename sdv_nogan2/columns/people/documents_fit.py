"""Learn the shape of JSON documents. The values at each place in them are judged as a column of a table would be."""

import json
from collections import Counter, defaultdict
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codec_choice import fit_codec
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.description import Description
from sdv_nogan2.columns.detection import detect_table
from sdv_nogan2.columns.made_up.documents import Choice, Documents, Items, Leaves, Members
from sdv_nogan2.columns.people.credentials import (
    holds_credentials,
    names_a_secret,
    with_credentials_scrambled,
)
from sdv_nogan2.columns.people.findings import Personal, find_people
from sdv_nogan2.columns.people.looks import look_personal
from sdv_nogan2.columns.people.makers import learn_maker
from sdv_nogan2.engine.units import MIN_GROUP, Units

_MOST_DOCUMENTS = 5000
_STOCK = 500
_MOST_KEYS = 200
_DEEPEST = 12
_NEARLY_ALL = 0.9

Held = list[tuple[Any, int]]
"""Values, each with the unit that holds it."""


def learn_documents(personal: Personal, units: Units, locales: list[str]) -> Documents | None:
    """None unless the column's withheld values are JSON objects or arrays."""
    profile = personal.profile
    labels = profile.labels[personal.withheld]
    if not len(labels) or np.mean([_parsed(text) is not None for text in labels[:100]]) < _NEARLY_ALL:
        return None
    rows = np.flatnonzero(np.r_[personal.withheld, False][profile.codes])
    rows = np.random.default_rng(0).permutation(rows)[:_MOST_DOCUMENTS]
    texts = profile.labels[profile.codes[rows]]
    held = [(_parsed(text), unit) for text, unit in zip(texts, units.of_rows[rows].tolist(), strict=True)]
    root = _DocumentLearner(locales).choice("value", [one for one in held if one[0] is not None], 0)
    is_spaced = any('": ' in text or '", ' in text for text in map(str, texts[:100]))
    return Documents(root, is_compact=not is_spaced)


def _parsed(text: Any) -> Any:
    if not isinstance(text, str) or not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _units_of(held: Held) -> Units:
    return Units.labelled(np.array([unit for _, unit in held]))


class _DocumentLearner:
    def __init__(self, locales: list[str]) -> None:
        self._locales = locales

    def choice(self, name: str, held: Held, depth: int) -> Choice:
        """`name` is the nearest key, which serves as a heading."""
        by_type: dict[type, Held] = defaultdict(list)
        has_floats = any(isinstance(value, float) for value, _ in held)
        for value, unit in held if depth < _DEEPEST else ():
            kind = float if has_floats and type(value) is int else type(value)
            by_type[kind].append((value, unit))
        options: list[Leaves | Members | Items] = []
        for kind, own in by_type.items():
            if kind is dict:
                options.append(self._members(own, depth))
            elif kind is list:
                options.append(self._items(name, own, depth))
            elif kind in (bool, type(None)):
                options.append(Leaves(_stock([value for value, _ in own])))
            else:
                options.append(self._leaves(name, own))
        counts = np.array([len(own) for own in by_type.values()], float)
        return Choice(options, counts / (counts.sum() or 1))

    def _members(self, held: Held, depth: int) -> Members:
        """A key is data too where few hold it, or where it names someone. It is then left out."""
        holders = Counter(key for key, _ in {(key, unit) for members, unit in held for key in members})
        least = min(MIN_GROUP, len(_units_of(held)))
        shared = sorted(
            (key for key in holders if holders[key] >= least), key=lambda key: (-holders[key], key)
        )
        keys = {key for key in shared[:_MOST_KEYS] if not look_personal(pd.Index([key]))[0]}
        layouts = Counter(tuple(key for key in members if key in keys) for members, _ in held)
        values = {
            key: self.choice(
                key, [(members[key], unit) for members, unit in held if key in members], depth + 1
            )
            for key in sorted(keys)
        }
        return Members(list(layouts), np.array(list(layouts.values())) / len(held), values)

    def _items(self, name: str, held: Held, depth: int) -> Items:
        lengths = np.sort([len(items) for items, _ in held])
        items = [(item, unit) for own, unit in held for item in own][: 4 * _MOST_DOCUMENTS]
        usual = _stock(np.minimum(lengths, lengths[-MIN_GROUP:][0]).tolist()).astype(np.int64)
        return Items(usual, self.choice(name, items, depth + 1))

    def _leaves(self, name: str, held: Held) -> Leaves:
        """Of numbers, or of text."""
        frame = pd.DataFrame({name: [value for value, _ in held]})
        is_text = isinstance(held[0][0], str)
        has_credentials = is_text and holds_credentials(frame[name])
        if has_credentials:
            frame[name] = frame[name].map(with_credentials_scrambled)
        values = frame[name]
        units = _units_of(held)
        table = detect_table(frame)
        are_few = table["columns"][name]["sdtype"] == "categorical" and len(units) < 2 * MIN_GROUP
        if is_text and (are_few or has_credentials or names_a_secret(name)):
            table = {"columns": {name: {"sdtype": "id"}}}
        people = find_people(frame, table, units)
        if personal := people.personal.get(name):
            is_withheld = personal.withheld[personal.profile.codes]
            maker = learn_maker(personal, self._locales)
            return Leaves(_stock(values[~is_withheld].tolist()), maker, float(is_withheld.mean()))
        description = Description.read(table["columns"][name])
        if name in people.quantities:
            description = Description.of(people.quantities[name])
        codec = fit_codec(values, description, units, Formatting())
        drawn = codec.decode(codec.marginal.quantiles((np.arange(_STOCK) + 0.5) / _STOCK))
        return Leaves(np.array((drawn.astype(str) if is_text else drawn).tolist(), object))


def _stock(values: list[Any]) -> np.ndarray:
    """At most so many, in the same proportions, and sorted so that their order shows nothing."""
    values = sorted(values, key=str)
    places = np.unique(((np.arange(_STOCK) + 0.5) / _STOCK * len(values)).astype(np.intp))[: len(values)]
    return np.array(values, object)[places]
