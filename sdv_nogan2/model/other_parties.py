"""Put a made-up party in the place of each real one that is not the unit.

Many patients share a doctor, so counting patients would make the doctor's salary look common. The doctors are
therefore modelled on their own, a row for each, and the rest of the fit never sees a real one.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import Codec, QuantityCodec
from sdv_nogan2.made_up.numbering import secret_generator
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.nogan2.units import MIN_GROUP, Units
from sdv_nogan2.people import People
from sdv_nogan2.people.findings import Others

_MOST_CANDIDATES, _CANDIDATE_CELLS = 64, 1_000_000


def with_others_made_up(table: Protected, people: People, settings: Settings) -> Protected:
    """The fewest parties go first, so that a fact of a school is not also made up for each of its classes."""
    for others in sorted(people.others, key=lambda one: len(Units.labelled(one.groups))):
        names = [name for name in others.facts if name in table.frame and not _is_made_up(name, table)]
        if names:
            table = _replaced(table, others, names, people.units, settings)
    return table


def _is_made_up(name: str, table: Protected) -> bool:
    made_up = table.protection[name]
    return made_up is not None and made_up.is_whole


def _replaced(
    table: Protected, others: Others, names: list[str], units: Units, settings: Settings
) -> Protected:
    parties = Units.labelled(others.groups)
    # A party of one unit is protected as that unit is.
    chosen = np.flatnonzero(units.count(parties.of_rows) > 1)
    if not len(chosen):
        return table
    real = table.frame[names].iloc[parties.first_rows].reset_index(drop=True)
    declared = [rule for rule in table.declared if set(rule.names) <= set(names)]
    own_table = Protected(
        real, {name: table.columns.get(name, {}) for name in names}, table.protection, declared
    )
    model = TableModel.learn(own_table, replace(settings, time=None, given=(), verbose=False), Method())
    made = _nearest_of_several(model, real.iloc[chosen], len(parties))

    places = pd.Index(chosen).get_indexer(parties.of_rows)
    rows = np.flatnonzero(places >= 0)
    frame = table.frame.copy(deep=False)
    for name in names:
        values = made[name].array.take(places[rows])
        if others.are_spots and name in others.facts[:2]:
            values = _with_scatter(values, frame[name], rows, parties, model.codecs[names.index(name)])
        frame[name] = frame[name].copy()
        frame.iloc[rows, frame.columns.get_loc(name)] = values
    reasons = dict.fromkeys(names, others.reason) | table.protection.replaced
    return table._replace(frame=frame, protection=replace(table.protection, replaced=reasons))


def _nearest_of_several(model: TableModel, real: pd.DataFrame, n_parties: int) -> pd.DataFrame:
    """A draw for each real party that is like it, so that the party's effects on its rows are kept.

    There is one candidate for every `MIN_GROUP` parties, so the nearest is about as near to that many others.
    """
    n_candidates = min(n_parties // MIN_GROUP, _MOST_CANDIDATES, _CANDIDATE_CELLS // real.size)
    n_candidates = max(n_candidates, 1)
    rng = secret_generator(pd.Index(real.iloc[:, 0]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sheet = model.engine.sample(len(real) * n_candidates, rng)
    candidates = rng.permutation(sheet.n_rows)[: len(real) * n_candidates].reshape(len(real), -1)
    distances = np.zeros(candidates.shape)
    for column, codec in enumerate(model.codecs[: model.n_shown]):
        own = codec.encode(real[codec.name])[:, None]
        distances += _distances(codec, own, sheet.positions[column][candidates])
    return model.decode(sheet.take(candidates[np.arange(len(real)), distances.argmin(1)]))


def _distances(codec: Codec, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Squared, between positions. In any column two random rows are 1/6 apart on average, or less."""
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
    return codec.decode(np.nan_to_num(codec.locate(moved)), moved).array
