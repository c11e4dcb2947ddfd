"""The part of both synthesizers that answers requests about particular cells, in one pass."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sdv.sampling import Condition, DataFrameCondition

from sdv_nogan2 import sdv_versions
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.requests import read_wish
from sdv_nogan2.errors import InputError
from sdv_nogan2.nogan2.counts.completion import take
from sdv_nogan2.nogan2.counts.trees import DEFAULT_REGULARISATION
from sdv_nogan2.nogan2.marginal import Strata, block_rows
from sdv_nogan2.parallel import serial_blas
from sdv_nogan2.people.protection import FRESH
from sdv_nogan2.synthesizers import arguments
from sdv_nogan2.synthesizers.learning import encode, fit_counts
from sdv_nogan2.synthesizers.processor import RDT_LOCK
from sdv_nogan2.synthesizers.sampling import DEFAULT_TRIES, Block, SamplingSynthesizer
from sdv_nogan2.synthesizers.table_model import TableModel

_BRIDGE_ROWS = 30_000
_BRIDGE_PREFIX = "final value of "


class ConditioningSynthesizer(SamplingSynthesizer):
    def sample_from_conditions(
        self,
        conditions: list[Any],
        max_tries_per_batch: int = DEFAULT_TRIES,
        batch_size: int | None = None,
        *output: Any,
        **named_output: Any,
    ) -> Any:
        """Rows for SDV's `Condition`s. A value may be null, or a `pd.Interval` for a range."""
        self._validate_fit_before_sample()
        path = sdv_versions.output_file(self._table_name, *output, **named_output)
        self._check_new_file(path)
        requests = self._make_condition_dfs([_with_ranges_as_objects(one) for one in conditions])
        if not requests:
            raise InputError("conditions is empty. Give at least one Condition, or call sample.")
        parts = [self._answer(request, max_tries_per_batch, strict_nulls=True) for request in requests]
        return self._deliver(pd.concat(parts, ignore_index=True), path)

    def sample_remaining_columns(
        self,
        known_columns: Any,
        max_tries_per_batch: int = DEFAULT_TRIES,
        batch_size: int | None = None,
        *output: Any,
        **named_output: Any,
    ) -> Any:
        """One row for each row of `known_columns`, in order and with its index, the known values intact."""
        path = sdv_versions.output_file(self._table_name, *output, **named_output)
        self._check_new_file(path)
        return self._deliver(self._answer(sdv_versions.unwrap(known_columns), max_tries_per_batch), path)

    def fill_missing(self, data: Any) -> Any:
        """`data` with a draw in place of each null, given the rest of its row. Absent columns are added."""
        frame = sdv_versions.unwrap(data)
        filled = self._answer(frame, DEFAULT_TRIES, fill=True)
        return self._deliver(filled, None)

    def sample_with_shares(
        self, num_rows: int, column: Hashable, shares: Mapping[Any, float] | pd.Series
    ) -> Any:
        """Rows in which the values (or ranges) of `column` have these relative `shares`, each to within a row."""
        arguments.check_whole("num_rows", num_rows, 0)
        labels, amounts = list(shares.keys()), pd.Series(list(dict(shares).values()), dtype=object)
        weights = pd.to_numeric(amounts, errors="coerce").to_numpy(float)
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.sum() > 0):
            raise InputError(
                f"The shares of column {column!r} are {dict(shares)}. Give numbers of 0 or more, not all 0."
            )
        counts = np.diff(np.round(np.r_[0, np.cumsum(weights)] / weights.sum() * num_rows)).astype(int)
        choices = np.random.default_rng(self._next_seed()).permutation(
            np.repeat(np.arange(len(labels)), counts)
        )
        request = pd.DataFrame({column: pd.Series(labels, dtype=object).iloc[choices].reset_index(drop=True)})
        return self._deliver(self._answer(request, DEFAULT_TRIES, strict_nulls=True), None)

    def _deliver(self, frame: pd.DataFrame, path: Any) -> Any:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        return sdv_versions.wrap(
            self._write_as_sdv_does(self._with_categories(frame), path), self._table_name
        )

    def _answer(
        self, request: pd.DataFrame, max_tries: int, strict_nulls: bool = False, fill: bool = False
    ) -> pd.DataFrame:
        """Whole rows that agree with `request`. Its nulls are values, or with `fill` cells to draw a value for."""
        self._validate_fit_before_sample()
        arguments.check_whole("max_tries_per_batch", max_tries, 1)
        if len(request) == 0:
            return next(self.sample_chunks(0))
        index, request = request.index, request.rename(columns=str).reset_index(drop=True)
        self._check_request(request, fill)
        generated = self._data_processor.generated
        # The user's own ids, names and notes are written over the finished rows. The model sees their stand-ins.
        own = {
            name: request[name].dropna() if fill else request[name]
            for name in request
            if name in generated or self._protection[name]
        }
        given = {name: values for name, values in own.items() if name in generated}
        asked = {name: request[name] for name in request if name not in own}
        asked |= {
            one.name: one.stand_in_for(request[one.name])
            for one in self._protection.made_up
            if one.name in own and one.has_stand_in
        }
        seed = self._next_seed()
        rng = np.random.default_rng(seed)
        with serial_blas():
            model, places = self._model_for(list(asked))
            bounds = {}
            for name, place in places.items():
                codec, values = model.codec.codecs[place], asked[name]  # type: ignore[union-attr]
                is_unknown = self._unknown_labels(values, request[name], strict_nulls)
                wish = read_wish(
                    codec, values.mask(is_unknown) if is_unknown.any() else values, name, strict_nulls, fill
                )
                bounds[place] = np.where(is_unknown, np.nan, wish.bounds)
                given.setdefault(name, wish.values[~is_unknown[wish.values.index]])
            ids = self._next_ids(len(request), None, rng)

            def attempt(rows: np.ndarray, tried: int) -> pd.DataFrame:
                modelled = pd.DataFrame(index=range(len(rows)))
                if model:
                    modelled = model.codec.decode(
                        model.complete(take(bounds, rows), len(rows), seed.spawn(1)[0], self._n_threads)
                    )
                fresh = ids.iloc[rows].reset_index(drop=True)
                frame = self._reveal(
                    self._impose(modelled, fresh, given, rows, rng), fresh, are_declared=False
                )
                for name in own.keys() - generated:
                    frame[name] = overlay(frame[name], own[name], rows[frame.index])
                return frame

            frame = self._until_valid(len(request), attempt, max_tries)
        if fill and len(frame) < len(request):
            # The user's rows are never dropped: those that no draw could make valid come back as they were.
            frame = pd.concat([frame, request.drop(frame.index).rename(columns=self._labels)]).sort_index()
        return frame.set_axis(index[frame.index])

    def _unknown_labels(self, stand_in: pd.Series, values: pd.Series, is_strict: bool) -> np.ndarray:
        """Marks on the values of a relabelled column that are none of its made-up labels, and so say nothing."""
        made_up = self._protection[str(values.name)]
        if made_up is None or FRESH in made_up.labels:
            return np.zeros(len(values), bool)
        is_unknown = (stand_in == FRESH).to_numpy(bool, na_value=False)
        if is_strict and is_unknown.any():
            raise InputError(
                f"Column {made_up.name!r} has no label {values[is_unknown].iloc[0]!r}, since its labels are made up. "
                f"Use one from a sample, or fit with public_columns=[{made_up.name!r}]."
            )
        return is_unknown

    def _check_request(self, request: pd.DataFrame, allow_key: bool) -> None:
        table = self._original_metadata.tables[self._table_name]
        for name in request.columns:
            if name not in table.columns:
                raise InputError(
                    f"Unexpected column name {name!r}. Use a column of the training data: {list(table.columns)}."
                )
            if name == table.primary_key and not allow_key:
                raise InputError(
                    f"Cannot condition on column {name!r}, the primary key. Leave it out, or use fill_missing."
                )
        if request.columns.has_duplicates:
            raise InputError(
                f"Column {request.columns[request.columns.duplicated()][0]!r} is given twice. Give it once."
            )

    def _impose(
        self,
        modelled: pd.DataFrame,
        ids: pd.DataFrame,
        given: dict[str, pd.Series],
        rows: np.ndarray,
        rng: np.random.Generator,
    ) -> pd.DataFrame:
        """Finish the rows, write the `given` cells over them, and keep those that still meet every constraint."""
        bridged = {
            name.removeprefix(_BRIDGE_PREFIX): modelled.pop(name)
            for name in list(modelled)
            if name.startswith(_BRIDGE_PREFIX)
        }
        frame = self._finish(modelled, ids, rng).copy(deep=False)
        for name, values in given.items():
            drawn = bridged[name][frame.index] if name in bridged else frame[name]
            frame[name] = overlay(drawn, values, rows[frame.index])
        with RDT_LOCK:
            for constraint in self._reject_sampling_constraints:
                frame = frame[np.asarray(constraint.is_valid(frame))]
            staged = frame
            for constraint in self._chained_constraints:
                staged = staged[np.asarray(constraint.is_valid(staged))]
                if len(staged) == 0 or constraint is self._chained_constraints[-1]:
                    break
                staged = constraint.transform(staged)
        return frame.loc[staged.index] if self._constraints else frame

    @property
    def _samples_follow_model(self) -> bool:
        return True

    def _model_for(self, names: list[str]) -> tuple[TableModel | None, dict[str, int]]:
        """A model of the sampled rows that has all these columns, and the place of each in it."""
        model = self._model
        if model is None:
            return None, {}
        stand_ins = [one.name for one in self._protection.made_up if one.is_declared]
        replaced = tuple(name for name in names if name not in [*self._data_processor.untouched, *stand_ins])
        if replaced or not self._samples_follow_model:
            if replaced not in self._scratch:
                self._scratch[replaced] = self._fit_bridge(model, replaced)
            model = self._scratch[replaced]
        return model, {
            name: model.codec.names.index(_BRIDGE_PREFIX * (name in replaced) + name) for name in names
        }

    def _fit_bridge(self, model: TableModel, replaced: tuple[str, ...]) -> TableModel:
        """Learn a model from a synthetic sample, led by the columns that a constraint or transformer replaced."""
        rng = np.random.default_rng(0)
        n_rows = int(
            np.clip(model.n_rows, _BRIDGE_ROWS, max(block_rows(len(model.codec.codecs)), _BRIDGE_ROWS))
        )
        # Only the columns that were replaced are kept, so no made-up value is spent on these rows.
        blanks = {
            one.name: one.issue(0, 1, 0).repeat(n_rows).array for one in self._protection.made_up if one.maker
        }
        block = Block(Strata.afresh(n_rows, rng), (0,), pd.DataFrame(blanks, index=range(n_rows)))
        modelled = self._draw(self._plan(n_rows, rng), block, None, rng)
        bridged = self._finish(modelled, block.ids, rng)[list(replaced)].add_prefix(_BRIDGE_PREFIX)
        options = self._fit_options()
        columns = {**self._columns, **{one.name: {} for one in self._protection.made_up}}
        descriptions = {**options.descriptions, **{_BRIDGE_PREFIX + name: columns[name] for name in replaced}}
        options = options._replace(
            descriptions=descriptions,
            formatting=Formatting(),
            regularisation=DEFAULT_REGULARISATION,
            seed=0,
            verbose=False,
        )
        encoded = encode(bridged.join(modelled), options)
        return TableModel(encoded.codec, fit_counts(encoded, options, list(bridged)), n_rows)


def _with_ranges_as_objects(condition: Any) -> Any:
    """pandas cannot repeat an interval from a whole number to infinity in an interval dtype."""
    if not isinstance(condition, Condition):
        return condition
    values = condition.get_column_values().items()
    columns = {
        name: pd.Series([value], dtype=object if isinstance(value, pd.Interval) else None)
        for name, value in values
    }
    return DataFrameCondition(pd.DataFrame(columns).iloc[np.zeros(condition.get_num_rows(), int)])


def overlay(drawn: pd.Series, values: pd.Series, rows: np.ndarray) -> pd.Series:
    """`drawn`, but with the entry of `values` for each of `rows` that has one."""
    places = values.index.get_indexer(rows)
    if (places >= 0).all():
        return values.iloc[places].set_axis(drawn.index)
    if (places < 0).all():
        return drawn
    given = values.iloc[places[places >= 0]].set_axis(drawn.index[places >= 0])
    return pd.concat([given, drawn[places < 0]]).loc[drawn.index]
