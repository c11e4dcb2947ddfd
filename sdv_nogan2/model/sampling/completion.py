"""Whole rows that agree with a request about particular cells."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.protection import FRESH, MadeUp, Protection
from sdv_nogan2.columns.requests import Nulls, read_wish
from sdv_nogan2.common.parallel import serial_blas
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.explained_nulls import set_aside_causes
from sdv_nogan2.engine.rule import Rule
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES, reveal, until_valid
from sdv_nogan2.model.sampling.stream import Stream


def complete(
    stream: Stream, request: pd.DataFrame, nulls: Nulls, max_tries: int = DEFAULT_TRIES
) -> pd.DataFrame:
    """A row for each of the request's, under its index. One that no draw can make valid is left out.

    With `Nulls.ARE_OPEN` such a row comes back as it was, since it is the user's own.
    """
    if len(request) == 0:
        return stream.sample(0)
    index = request.index
    request = request.rename(columns=str).reset_index(drop=True)
    with serial_blas():
        frame = until_valid(len(request), _Completion(stream, request, nulls).attempt, max_tries)
    if nulls is Nulls.ARE_OPEN and len(frame) < len(request):
        frame = pd.concat([frame, request.drop(frame.index)]).sort_index()
    return frame.set_axis(index[frame.index])


class _Completion:
    """One request, read once into bounds on the model's columns. Any of its rows can then be drawn, and drawn again."""

    def __init__(self, stream: Stream, request: pd.DataFrame, nulls: Nulls) -> None:
        self._stream = stream
        self._protection = stream.model.protection
        self._personal = _personal_columns(request, self._protection, nulls)
        asked = self._as_modelled(request, nulls)
        self._seed = stream.next_seed()
        self._rng = np.random.default_rng(self._seed)
        self._conditioner = stream.conditioners.having(list(asked), stream.n_threads)
        self._added = range(len(stream.model.codecs), len(self._conditioner.codecs))
        self._wanted, self._given = self._read(asked, len(request), nulls)
        fresh = {
            made_up.name: _fresh(stream, made_up, self._personal.get(made_up.name), len(request))
            for made_up in self._protection.made_up
        }
        self._fresh = pd.DataFrame(fresh, index=request.index)

    def _as_modelled(self, request: pd.DataFrame, nulls: Nulls) -> dict[str, pd.Series]:
        """The columns of the request that the model can be asked about. It sees stand-ins for the personal ones."""
        asked = {name: request[name] for name in request if name not in self._personal}
        for made_up in self._protection.made_up:
            if made_up.name in self._personal:
                asked[made_up.name] = _stand_in(made_up, request[made_up.name], nulls)
        known = {*self._stream.model.names, *self._stream.wrapper.replaced}
        return {name: values for name, values in asked.items() if name in known}

    def _read(
        self, asked: dict[str, pd.Series], n_rows: int, nulls: Nulls
    ) -> tuple[EncodedTable, dict[str, pd.Series]]:
        """The bounds that the engine is to keep, and each column's known cells."""
        model = self._stream.model
        codecs = self._conditioner.codecs
        places = {codecs[column].name: column for column in (*range(model.n_shown), *self._added)}
        wanted = EncodedTable(self._conditioner.binnings, n_rows)
        given = {}
        for name, values in asked.items():
            column = places[name]
            takes_any_label = name in self._personal or nulls is Nulls.ARE_OPEN
            wish = read_wish(codecs[column], values, nulls, takes_any_label)
            given[name] = wish.values
            wanted.bounds[column] = wish.bounds
            if wish.amounts is not None:
                wanted.exact[column] = wish.amounts
        if nulls is Nulls.ARE_OPEN:
            set_aside_causes(wanted, model.engine.rules, lambda: self._conditioner.examples)
        return wanted, given

    def attempt(self, rows: np.ndarray, n_tried: int) -> pd.DataFrame:
        """Draw these rows of the request. Returns the valid ones, each indexed by its place in `rows`."""
        stream = self._stream
        encoded = self._conditioner.complete(
            self._wanted.take(rows), self._seed.spawn(1)[0], stream.n_threads
        )
        fresh = self._fresh.iloc[rows].reset_index(drop=True)
        frame = self._decode(encoded, fresh)
        for name, values in self._given.items():
            made_up = self._protection[name]
            if not made_up or not made_up.is_declared:
                frame[name] = _overlay(frame[name], values, rows[frame.index])
        frame = frame[_keep_declared_rules(stream.model.engine.rules, encoded)[frame.index]]
        frame = stream.wrapper.keep_valid(frame, is_edited=True)
        frame = reveal(frame, self._protection, fresh, are_declared=False)
        personal = {
            name: _overlay(frame[name], values, rows[frame.index]) for name, values in self._personal.items()
        }
        return frame.assign(**personal)

    def _decode(self, encoded: EncodedTable, fresh: pd.DataFrame) -> pd.DataFrame:
        """The rows as the wrapper restores them, with the columns that were added to the model as they were drawn."""
        model = self._stream.model
        frame = reveal(model.decode(encoded), self._protection, fresh, are_declared=True)[model.columns]
        frame = self._stream.wrapper.restore(frame, self._rng).copy(deep=False)
        for column in self._added:
            codec = self._conditioner.codecs[column]
            frame[codec.name] = codec.decode(encoded.positions[column])
        return frame


def _personal_columns(request: pd.DataFrame, protection: Protection, nulls: Nulls) -> dict[str, pd.Series]:
    """The user's own ids, names and notes, which are written over the finished rows."""
    personal = {name: request[name] for name in request if protection[name]}
    if nulls is Nulls.ARE_OPEN:
        return {name: values.dropna() for name, values in personal.items()}
    return personal


def _stand_in(made_up: MadeUp, values: pd.Series, nulls: Nulls) -> pd.Series:
    """The user's values as the model would have seen them."""
    stand_in = made_up.stand_in_for(values)
    if made_up.has_stand_in and FRESH not in made_up.labels:
        is_unknown = (stand_in == FRESH).to_numpy(bool, na_value=False)
        if nulls is Nulls.MUST_BE_KNOWN and is_unknown.any():
            raise InputError(
                f"Column {made_up.name!r} has no label {values[is_unknown].iloc[0]!r}, since its labels are made up. "
                f"Use one from a sample, or fit with public_columns=[{made_up.name!r}]."
            )
    return stand_in


def _fresh(stream: Stream, made_up: MadeUp, own: pd.Series | None, n_rows: int) -> pd.Series:
    """A value for each row: the user's `own` where there is one, and otherwise a new one that is none of those."""
    if own is None:
        return stream.reserve(made_up, n_rows)()
    values = own
    lacking = pd.RangeIndex(n_rows).difference(own.index)
    while len(lacking):
        new = stream.reserve(made_up, len(lacking))()
        if made_up.is_unique:
            new = new[~new.isin(own)]
        new = new.set_axis(lacking[: len(new)])
        values = pd.concat([part for part in (values, new) if len(part)])
        lacking = lacking[len(new) :]
    return values.sort_index()


def _keep_declared_rules(rules: list[Rule], encoded: EncodedTable) -> np.ndarray:
    """Whether each row keeps all the rules that the user declared."""
    is_valid = np.ones(encoded.n_rows, bool)
    for rule in rules:
        broken = rule.breaks(encoded) if rule.is_declared else None
        if broken is not None:
            is_valid[broken] = False
    return is_valid


def _overlay(drawn: pd.Series, values: pd.Series, rows: np.ndarray) -> pd.Series:
    """`drawn`, but with the entry of `values` for each of `rows` that has one."""
    places = values.index.get_indexer(rows)
    if (places >= 0).all():
        return values.iloc[places].set_axis(drawn.index)
    if (places < 0).all():
        return drawn
    given = values.iloc[places[places >= 0]].set_axis(drawn.index[places >= 0])
    return pd.concat([given, drawn[places < 0]]).loc[drawn.index]
