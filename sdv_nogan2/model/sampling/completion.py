"""Whole rows that agree with a request about particular cells."""

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.protection import FRESH, MadeUp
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
    model, wrapper, protection = stream.model, stream.wrapper, stream.model.protection
    index, request = request.index, request.rename(columns=str).reset_index(drop=True)
    # The user's own ids, names and notes are written over the finished rows. The model sees their stand-ins.
    own = {name: request[name] for name in request if protection[name]}
    own = {name: values.dropna() if nulls is Nulls.ARE_OPEN else values for name, values in own.items()}
    asked = {name: request[name] for name in request if name not in own}
    asked |= {
        one.name: _stand_in(one, request[one.name], nulls) for one in protection.made_up if one.name in own
    }
    asked = {name: values for name, values in asked.items() if name in {*model.names, *wrapper.replaced}}
    seed = stream.next_seed()
    rng = np.random.default_rng(seed)
    with serial_blas():
        conditioner = stream.conditioners.having(list(asked), stream.n_threads)
        codecs, added = conditioner.codecs, range(len(model.codecs), len(conditioner.codecs))
        places = {codecs[column].name: column for column in (*range(model.n_shown), *added)}
        wanted, given = EncodedTable(conditioner.binnings, len(request)), {}
        for name, values in asked.items():
            wish = read_wish(codecs[places[name]], values, nulls, name in own or nulls is Nulls.ARE_OPEN)
            wanted.bounds[places[name]], given[name] = wish.bounds, wish.values
            if wish.amounts is not None:
                wanted.exact[places[name]] = wish.amounts
        if nulls is Nulls.ARE_OPEN:
            set_aside_causes(wanted, model.engine.rules, lambda: conditioner.examples)
        made = {one.name: _fresh(stream, one, own.get(one.name), len(request)) for one in protection.made_up}
        all_fresh = pd.DataFrame(made, index=request.index)

        def attempt(rows: np.ndarray, tried: int) -> pd.DataFrame:
            encoded = conditioner.complete(wanted.take(rows), seed.spawn(1)[0], stream.n_threads)
            fresh = all_fresh.iloc[rows].reset_index(drop=True)
            frame = reveal(model.decode(encoded), protection, fresh, are_declared=True)[model.columns]
            frame = wrapper.restore(frame, rng).copy(deep=False)
            for column in added:
                frame[codecs[column].name] = codecs[column].decode(encoded.positions[column])
            for name, values in given.items():
                if not (made_up := protection[name]) or not made_up.is_declared:
                    frame[name] = _overlay(frame[name], values, rows[frame.index])
            frame = frame[_keep_declared_rules(model.engine.rules, encoded)[frame.index]]
            frame = reveal(wrapper.keep_valid(frame, is_edited=True), protection, fresh, are_declared=False)
            return frame.assign(**{name: _overlay(frame[name], own[name], rows[frame.index]) for name in own})

        frame = until_valid(len(request), attempt, max_tries)
    if nulls is Nulls.ARE_OPEN and len(frame) < len(request):
        frame = pd.concat([frame, request.drop(frame.index)]).sort_index()
    return frame.set_axis(index[frame.index])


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
    values, lacking = own, pd.RangeIndex(n_rows).difference(own.index)
    while len(lacking):
        new = stream.reserve(made_up, len(lacking))()
        new = new[~new.isin(own)] if made_up.is_unique else new
        values = pd.concat([one for one in (values, new.set_axis(lacking[: len(new)])) if len(one)])
        lacking = lacking[len(new) :]
    return values.sort_index()


def _keep_declared_rules(rules: list[Rule], encoded: EncodedTable) -> np.ndarray:
    broken = [rule.breaks(encoded) for rule in rules if rule.is_declared]
    return ~np.any([np.zeros(encoded.n_rows, bool), *(one for one in broken if one is not None)], axis=0)


def _overlay(drawn: pd.Series, values: pd.Series, rows: np.ndarray) -> pd.Series:
    """`drawn`, but with the entry of `values` for each of `rows` that has one."""
    places = values.index.get_indexer(rows)
    if (places >= 0).all():
        return values.iloc[places].set_axis(drawn.index)
    if (places < 0).all():
        return drawn
    given = values.iloc[places[places >= 0]].set_axis(drawn.index[places >= 0])
    return pd.concat([given, drawn[places < 0]]).loc[drawn.index]
