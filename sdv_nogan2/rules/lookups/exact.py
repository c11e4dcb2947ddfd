"""Lookups on one column that no real row breaks, as a zone's borough or a product's price."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import QuantityCodec
from sdv_nogan2.engine.dependence import find_functions, is_shared, measure_dependence
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.rules.helpers import add_marker
from sdv_nogan2.rules.lookups.keys import LabelKey
from sdv_nogan2.rules.lookups.passing_on import pass_on
from sdv_nogan2.rules.lookups.rule import OPEN, Lookup
from sdv_nogan2.rules.lookups.tabulation import covers_enough
from sdv_nogan2.rules.training_table import TrainingTable

_LEAST_SHARED = 0.1
"""Of the rows, that must have a key that several units share. Any column follows from a key that none do."""


def find_exact_lookups(training: TrainingTable, reserved: Sequence[int] = ()) -> None:
    """Each dependent gets another codec, so this comes before any rule that holds one.

    The `reserved` columns are left for another rule to compute.
    """
    n_whole = len(training.columns)
    is_quantity = [isinstance(codec, QuantityCodec) for codec in training.codecs[:n_whole]]
    segments = np.array([training.positions[column] for column in range(n_whole)], np.int32)
    holds = _find_dependencies(segments, training.codes[:n_whole], training.units)
    holds[list(reserved)] = False
    holds[:, list(reserved)] = False
    taken = {column for rule in training.rules for column in rule.columns}
    for key, dependent in _choose_keys(holds, is_quantity):
        if is_quantity[dependent] and training.codecs[key].marginal.is_range.any():
            continue  # such a number may be a part of its key, as an hour is of a time, and a formula needs it first
        if dependent not in taken and training.may_give([key], dependent):
            _add_lookup(training, key, dependent)
    _link_dependents(training)


def _find_dependencies(segments: np.ndarray, codes: np.ndarray, units: Units) -> np.ndarray:
    """(keys, dependents): whether one column's segments fix another's values. Both are (columns, rows)."""
    may_be_key = [is_shared(keys, units).mean() >= _LEAST_SHARED for keys in segments]
    varies = codes.min(1) < codes.max(1)
    wanted = np.outer(may_be_key, varies) & ~np.eye(len(codes), dtype=bool)
    holds = find_functions(segments, codes, wanted)
    for key, dependent in np.argwhere(holds):
        holds[key, dependent] = _is_evident(segments[key], codes[dependent], units)

    # There, a null was a value like any other. Failing that, its rows are left out.
    is_present = codes > 0
    has_null = codes.min(1) == 0
    wanted &= ~holds & (has_null[:, None] | has_null) & (codes.max(1) > 1)
    for key, dependent in np.argwhere(find_functions(np.where(is_present, segments, -1), codes - 1, wanted)):
        rows = is_present[key] & is_present[dependent]
        if covers_enough(is_present[key], codes[dependent]):
            holds[key, dependent] = _is_evident(segments[key, rows], codes[dependent, rows], units.take(rows))
    return holds


def _is_evident(keys: np.ndarray, values: np.ndarray, units: Units) -> bool:
    """The keys that several units share must speak for a rule before it is extended to the rare ones."""
    return measure_dependence(np.where(is_shared(keys, units), keys, -1), values, units).holds()


def _choose_keys(holds: np.ndarray, is_quantity: list[bool]) -> list[tuple[int, int]]:
    """Pairs (key, dependent), in which no key is a dependent. Those that fix most come first, and then labels."""
    keys: list[int] = []
    pairs: list[tuple[int, int]] = []
    is_dependent = np.zeros(len(holds), bool)
    for key in np.lexsort((is_quantity, -holds.sum(1))).tolist():
        dependents = [column for column in np.flatnonzero(holds[key]).tolist() if column not in keys]
        if dependents and not is_dependent[key]:
            keys.append(key)
            is_dependent[dependents] = True
            pairs += [(key, dependent) for dependent in dependents]
    return pairs


def _least_holders(training: TrainingTable, key: int, dependent: int) -> int:
    if training.columns[dependent].description.is_public:
        return 1
    is_labelled = not isinstance(training.codecs[key], QuantityCodec)
    if is_labelled and training.columns[key].values.equals(training.columns[dependent].values):
        # A copy of a label tells nothing that the label does not.
        return 1
    if training.columns[key].description.names_things:
        # A product's price is no fact about its buyers, though with only one it tells what they paid.
        return 2
    return MIN_GROUP


def _add_lookup(training: TrainingTable, key: int, dependent: int) -> None:
    key_codec = training.codecs[key]
    keys = key_codec.encode(training.columns[key].values).astype(np.intp)
    values = training.columns[dependent].values
    # If a null key goes with several values, each has a key of its own for now, and is protected like the rest.
    unkeyed = np.flatnonzero(keys < key_codec.has_null)
    extra_keys, distinct = pd.factorize(values.iloc[unkeyed], use_na_sentinel=False)
    n_extra = max(len(distinct) - 1, 0)
    keys += n_extra
    keys[unkeyed] = extra_keys

    least = _least_holders(training, key, dependent)
    n_keys = len(key_codec.marginal) + n_extra
    passed = pass_on(keys, n_keys, values, training.codecs[dependent], training.all_units, least)
    if passed is None:
        return
    codec, table, is_hole, is_whole = passed
    if is_whole:
        least = 1
    segments = np.where(is_hole, 0, table[keys])
    training.codecs[dependent] = codec
    training.positions[dependent] = _positions(training, dependent, segments[training.rows])
    rare = np.setdiff1d(np.arange(codec.has_null, len(codec.marginal)), table).tolist()
    if n_extra:
        table = np.r_[OPEN, table[n_extra + 1 :]]
        is_hole[unkeyed] = segments[unkeyed] < codec.has_null
    marker = add_marker(training, dependent, is_hole[training.rows])
    training.rules.append(Lookup(LabelKey(key), dependent, table, least, rare, marker=marker))


def _positions(training: TrainingTable, dependent: int, segments: np.ndarray) -> np.ndarray:
    codec = training.codecs[dependent]
    if isinstance(codec, QuantityCodec):
        # Later columns follow the real number, for which a stand-in would be an outlier.
        nearest = codec.encode(training.values[dependent])
        segments = np.where(np.isnan(nearest), segments, np.floor(nearest))
    return segments + 0.5


def implied_table(first: Lookup, second: Lookup, training: TrainingTable) -> np.ndarray:
    """Of two lookups on one key: the second's segment for each of the first's, and OPEN if there is not just one."""
    first_codec = training.codecs[first.dependent]
    is_used = first.segments >= first_codec.has_null
    is_used &= second.segments >= training.codecs[second.dependent].has_null
    keys = first.segments[is_used]
    values = second.segments[is_used]
    table = np.full(len(first_codec.marginal), OPEN)
    table[keys] = values
    table[keys[table[keys] != values]] = OPEN
    return table


def _link_dependents(training: TrainingTable) -> None:
    """Where the town is null, the county must still give the state. Both lookups are there, and imply this one."""
    lookups = [rule for rule in training.rules if isinstance(rule, Lookup)]
    lookups = [rule for rule in lookups if rule.results and rule.segments[0] == OPEN]
    real = EncodedTable([], len(training.rows), training.positions)
    for first, second in permutations(lookups, 2):
        key = first.dependent
        if first.key != second.key or training.depends_on([key], second.dependent):
            continue
        table = implied_table(first, second, training)
        link = Lookup(LabelKey(key), second.dependent, table, second.least, marker=second.marker)
        used = first.segments[first.segments >= training.codecs[key].has_null]
        if OPEN not in table[used] and not (link.holds(real) == 0).any():
            training.rules.append(link)
