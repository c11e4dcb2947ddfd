"""Put a made-up party in the place of each real one that is not the unit.

Many patients share a doctor, so counting patients would make the doctor's salary look common. The doctors are
therefore modelled on their own, a row for each, and the rest of the fit never sees a real one.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec, QuantityCodec
from sdv_nogan2.columns.constants import is_constant
from sdv_nogan2.columns.made_up.numbering import secret_generator
from sdv_nogan2.columns.people import People
from sdv_nogan2.columns.people.facts import collision_chance, count_parties, is_nested
from sdv_nogan2.columns.people.findings import Others
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.engine.units import MIN_GROUP, Units
from sdv_nogan2.model.balanced_choice import choose_balanced
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Unheld
from sdv_nogan2.model.recomputing import Recomputer
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel

_FEWEST_CANDIDATES = 4
_MOST_CANDIDATES = 64
_CANDIDATE_CELLS = 1_000_000
_MOST_BINS = 10
"""In which a replaced number keeps its distribution."""


def with_others_made_up(table: Protected, people: People, settings: Settings) -> Protected:
    """The fewest parties go first, so that a fact of a school is not also made up for each of its classes."""
    recomputer = Recomputer(table, settings)
    for others in sorted(people.others, key=lambda one: count_parties(one.groups)):
        names = [name for name in others.facts if name in table.frame and not _is_made_up(name, table)]
        if names:
            of_units = _of_units(table.frame[names], others, people)
            table = _replaced(table, others, names, of_units, people.units, recomputer, settings)
    return table


def _is_made_up(name: str, table: Protected) -> bool:
    made_up = table.protection[name]
    return made_up is not None and made_up.is_whole


def _of_units(frame: pd.DataFrame, others: Others, people: People) -> list[str]:
    """The columns that hold a unit together: a panel's waves, and the facts of a unit that meets several parties."""
    if is_nested(people.units.of_rows, others.groups):
        return people.waves
    return [name for name in frame if name in people.waves or is_constant(frame[name], people.units)]


def _replaced(
    table: Protected,
    others: Others,
    names: list[str],
    of_units: list[str],
    units: Units,
    recomputer: Recomputer,
    settings: Settings,
) -> Protected:
    # Rows of no party count once for each distinct record, or their repeats would pass for a common value.
    records = label_columns(np.array([pd.factorize(table.frame[name])[0] for name in names]))
    parties = Units.labelled(np.where(others.groups < 0, others.groups.max() + 1 + records, others.groups))
    # With no label to look its facts up by, a party of one unit is protected as that unit is. That does not hold
    # where parties cross the units: what looks like a party of one unit may be another's row with a null in it.
    are_crossed = not is_nested(units.of_rows, others.groups)
    is_exposed = others.is_named | are_crossed | (units.count(parties.of_rows) > 1)
    chosen = np.flatnonzero(is_exposed & (others.groups[parties.first_rows] >= 0))
    real = pd.DataFrame({name: _first_known(table.frame[name], parties) for name in names})
    shared, n_alike = _shared_facts(real, of_units, table.protection.things)
    own = [name for name in names if name not in shared]
    if not len(chosen) or not own:
        return table
    model = _learn_parties(real, table, replace(settings, time=None, given=shared, verbose=False))
    n_candidates = min(n_alike, _MOST_CANDIDATES, _CANDIDATE_CELLS // (len(chosen) * len(names)))
    n_candidates = max(n_candidates, _FEWEST_CANDIDATES)
    made = _nearest_of_several(model, real.iloc[chosen], parties.sizes[chosen], shared, n_candidates)

    places = pd.Index(chosen).get_indexer(parties.of_rows)
    frame = table.frame.copy(deep=False)
    for name in own:
        rows = np.flatnonzero((places >= 0) & ~_are_blank(frame[name]))
        values = made[name].array.take(places[rows])
        if name in others.axes:
            values = _with_scatter(values, frame[name], rows, parties, model.codecs[names.index(name)])
        column = frame[name].copy()
        column.iloc[rows] = values
        frame[name] = column
    reasons = dict.fromkeys(own, others.reason) | table.protection.replaced
    frame = recomputer.carry(table.frame, frame, own)
    return table._replace(frame=frame, protection=replace(table.protection, replaced=reasons))


def _are_blank(column: pd.Series) -> np.ndarray:
    """Nulls and zero amounts, which are nobody's secret."""
    is_zero = (column == 0).to_numpy(bool, na_value=False) if column.dtype.kind == "f" else False
    return column.isna().to_numpy() | is_zero


def _first_known(column: pd.Series, parties: Units) -> pd.Series:
    """Each party's first value that is not blank, or failing that its first that is not null."""
    rows = parties.first_rows.copy()
    for is_known in (column.notna(), ~_are_blank(column)):
        known = np.flatnonzero(is_known)[::-1]
        rows[parties.of_rows[known]] = known
    return column.iloc[rows].reset_index(drop=True)


def _shared_facts(
    real: pd.DataFrame, of_units: Collection[str], things: Collection[str]
) -> tuple[list[str], int]:
    """Places and products, then the coarsest columns, for as long as several parties share each combination.

    The number is about how many do. These columns stay as they are, and so do those `of_units`, which are
    protected with them.
    """
    chances = {name: collision_chance(pd.factorize(real[name])[0]) for name in real}
    shared = [name for name in real if name in of_units]
    n_alike = len(real) * np.prod([chances[name] for name in shared])
    for name in sorted(
        real.columns.difference(shared), key=lambda name: (name not in things, -chances[name])
    ):
        is_short_list = real[name].nunique() < len(real) / MIN_GROUP
        is_common = n_alike * chances[name] >= MIN_GROUP
        if is_short_list and (is_common or _is_full_cross(real[[*shared, name]])):
            shared.append(name)
            n_alike *= chances[name]
    return shared, int(n_alike)


def _is_full_cross(lists: pd.DataFrame) -> bool:
    """Whether there is one party for each combination, so that keeping them all tells nothing of who is there."""
    return len(lists) == lists.nunique().prod() and not lists.duplicated().any()


def _learn_parties(real: pd.DataFrame, table: Protected, settings: Settings) -> TableModel:
    columns = {name: table.description(name, settings.public) for name in real}
    declared = [rule for rule in table.declared if set(rule.names) <= set(real)]
    parties = Protected(real, columns, Protection(things=table.protection.things), declared)
    return TableModel.learn(parties, settings, Unheld())


def _nearest_of_several(
    model: TableModel, real: pd.DataFrame, sizes: np.ndarray, shared: list[str], n_candidates: int
) -> pd.DataFrame:
    """A draw for each real party that is like it, so that the party's effects on its rows are kept.

    There are no more candidates than parties like it, so the nearest is no nearer than some other real party.
    Labels play no part in the choice if their combination would tell the party, or any few of them would come back.
    """
    rng = secret_generator(pd.Index(real.iloc[:, 0]))
    positions = {j: codec.encode(real[codec.name]) for j, codec in enumerate(model.codecs[: model.n_shown])}
    encoded = EncodedTable(model.engine.binnings, len(real) * n_candidates)
    are_blank = {column: _are_blank(real[model.names[column]]) for column in positions}
    for column, own in positions.items():
        if model.names[column] in shared:
            encoded.know(column, np.repeat(own, n_candidates))
        elif are_blank[column].any():
            bounds = _keeping_blanks(model.codecs[column], own, are_blank[column])
            encoded.bounds[column] = np.repeat(bounds, n_candidates, 1)
    encoded = model.engine.fill(encoded, None, rng)

    distances = np.zeros((len(real), n_candidates))
    labels = [column for column in positions if isinstance(model.codecs[column], CategoryCodec)]
    n_alike = len(real) * np.prod([collision_chance(positions[column].astype(np.intp)) for column in labels])
    bins = np.empty((len(real), 1 + n_candidates, len(positions)), np.int64)
    n_bins = 0
    for column, own in positions.items():
        codec = model.codecs[column]
        drawn = encoded.positions[column].reshape(distances.shape)
        # Blanks stay where they are, so a party needs a value wherever it had one.
        has_value = ~are_blank[column][:, None]
        distances += has_value & (drawn < codec.has_null)
        if column not in labels or n_alike >= MIN_GROUP:
            distances += has_value * _distances(codec, own[:, None], drawn)
        shown = np.column_stack([own, np.where(has_value, drawn, own[:, None])])
        bins[:, :, column] = n_bins + _coarse_bins(codec, shown)
        n_bins = bins[:, :, column].max() + 1
    chosen = choose_balanced(distances, np.ascontiguousarray(bins[:, 1:]), bins[:, 0], sizes)
    return model.decode(encoded.take(np.arange(len(real)) * n_candidates + chosen))


def _keeping_blanks(codec: Codec, own: np.ndarray, is_blank: np.ndarray) -> np.ndarray:
    """(2, parties) bounds. A blank is known, and no other party draws the null, or a zero that is the least amount."""
    start = float(codec.has_null)
    if isinstance(codec, QuantityCodec) and codec.is_number:
        is_zero = codec.marginal.high[int(start)] == codec.marginal.low[int(start)] == 0
        start += is_zero and (is_blank & (own >= start)).any()
    if start >= len(codec.marginal):
        start = 0
    return np.where(is_blank, own, np.array([start, len(codec.marginal)])[:, None])


def _coarse_bins(codec: Codec, positions: np.ndarray) -> np.ndarray:
    """A bin for each label. Numbers share a few, each of many parties."""
    if isinstance(codec, CategoryCodec):
        return positions.astype(np.int64)
    n_bins = min(_MOST_BINS, len(positions) // (2 * MIN_GROUP))
    is_range = codec.marginal.is_range[positions.astype(np.intp)]
    levels = codec.marginal.levels(np.where(is_range, positions, np.floor(positions) + 0.5))
    return (levels * n_bins).astype(np.int64)


def _distances(codec: Codec, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Squared, between positions. In any column two random rows are about 1/6 apart."""
    if isinstance(codec, QuantityCodec) or codec.ordered:
        return (codec.marginal.levels(first) - codec.marginal.levels(second)) ** 2
    return (np.floor(first) != np.floor(second)) / 4


def _with_scatter(
    centres: np.ndarray, real: pd.Series, rows: np.ndarray, parties: Units, codec: Codec
) -> np.ndarray:
    """Rows lie around a made-up spot as they did around the real one."""
    assert isinstance(codec, QuantityCodec)
    amounts = codec.amounts(real)
    scatter = amounts[rows] - parties.spread(amounts[parties.first_rows])[rows]
    moved = codec.amounts(pd.Series(centres)) + scatter
    return codec.values_of(moved).array
