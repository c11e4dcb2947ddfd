"""A fitted table of sequences. Its model has two tables, the entities and their steps, which samples join again."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.engine.sizes import family_numbers, first_rows, places_in
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.data_shapes import DataShape
from sdv_nogan2.model.fitted.related import FittedRelated, stream_from_payload
from sdv_nogan2.model.groups.siblings import Beginnings
from sdv_nogan2.model.metadata import Described
from sdv_nogan2.model.related import continuation, sequences
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.schema import Tables
from sdv_nogan2.model.related.sequences import ENTITIES, STEPS
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.table_checks import check_sample_size, check_table


class FittedSequences(FittedRelated):
    shape: ClassVar[DataShape] = DataShape.SEQUENCES

    @property
    def _name(self) -> str:
        return next(iter(self.metadata["tables"]))

    @property
    def _table(self) -> Described:
        return self.metadata["tables"][self._name]

    @property
    def n_sequences(self) -> int:
        """In the real table."""
        return self.stream.model.drawn[ENTITIES].n_rows

    @property
    def mean_length(self) -> float:
        """Of the real sequences."""
        return self.stream.model.drawn[STEPS].n_rows / self.n_sequences

    def context_columns(self) -> list[Hashable]:
        """The columns that stay the same along each sequence."""
        _, *context = self.stream.model.columns[ENTITIES]
        return [self.labels[self._name][name] for name in context]

    def step_losses(self) -> pd.DataFrame:
        return self.losses(STEPS)

    def sample(self, n_sequences: int, length: int | None = None) -> pd.DataFrame:
        """The next sequences. By default their lengths vary as the real ones do."""
        return self._draw(n_sequences, length, None)

    def sample_given(self, context: pd.DataFrame, length: int | None = None) -> pd.DataFrame:
        """A sequence for each row of `context`, which has some of the context columns, and perhaps the key."""
        known = self.stream.model.columns[ENTITIES]
        context = context.rename(columns=str).reset_index(drop=True)
        for name in context.columns:
            if name not in known:
                raise InputError(f"Column {name!r} is not context. Choose from {known}.")
        key = known[0]
        if key in context and (context[key].hasnans or not context[key].is_unique):
            raise InputError(
                f"The keys in column {key!r} repeat or are null. Give one row for each sequence."
            )
        return self._draw(len(context), length, context)

    def carry_on(self, steps: pd.DataFrame, n_steps: int | None = None) -> pd.DataFrame:
        """The sequences that these `steps` begin, with so many more each, or else with as many as real ones have."""
        check_whole("num_steps", n_steps, 1, optional=True)
        parts = self.stream.model.drawn
        if any(wrapper.replaced for wrapper in self.wrappers.values()):
            raise InputError(
                "Sequences cannot be continued under transformers or programmable constraints. Fit without them."
            )
        steps, _ = check_table(steps, sequences.as_plain_table(self._table))
        key, *context_names = self.stream.model.columns[ENTITIES]
        sequences.find_context(steps, self._table, context_names)
        steps, sizes = continuation.in_sequences(steps, self._table, parts[STEPS])
        begun = Beginnings(continuation.read_steps(steps, parts[STEPS]), sizes)
        context = steps.filter([key, *context_names]).take(first_rows(sizes))
        pinned = sequences.pinned_context(parts[ENTITIES], context)

        length = sequences.length_of(self._table)
        if n_steps is None:
            rng = np.random.default_rng([self.stream.seed, self.stream.n_calls, 1])
            pinned[length] = continuation.draw_lengths(
                parts[ENTITIES], parts[STEPS], length, pinned, begun, rng
            )
        else:
            pinned[length] = sizes + float(n_steps)
        check_sample_size(int(pinned[length].sum()), len(self._table["columns"]))
        request = Request(len(sizes) / self.n_sequences, {ENTITIES: len(sizes)}, {ENTITIES: pinned})
        tables = self.stream.sample(request._replace(beginnings={STEPS: begun}), self.verbose)

        numbers = pd.factorize(tables[STEPS][key])[0]
        is_new = places_in(np.bincount(numbers)) >= sizes[numbers]
        new = sequences.flatten(tables, self._table, context)[is_new]
        whole = pd.concat([steps, new]) if len(new) else steps
        order = np.argsort(np.r_[family_numbers(sizes), numbers[is_new]], kind="stable")
        return self._labelled(self._name, whole.take(order).reset_index(drop=True))

    def chunks(self, n_sequences: int) -> Iterator[pd.DataFrame]:
        """The next sequences, a part at a time. No sequence is split between two parts."""
        check_whole("num_sequences", n_sequences, 1)
        return map(self._flattened, self.stream.chunks(n_sequences / self.n_sequences, self.verbose))

    def _draw(self, n_sequences: int, length: int | None, context: pd.DataFrame | None) -> pd.DataFrame:
        check_whole("num_sequences", n_sequences, 1)
        check_whole("sequence_length", length, 1, optional=True)
        n_steps = length or int(self.mean_length)
        check_sample_size(n_sequences * n_steps, len(self._table["columns"]))
        pinned = {}
        if context is not None:
            pinned = sequences.pinned_context(self.stream.model.drawn[ENTITIES], context)
        if length:
            pinned[sequences.length_of(self._table)] = np.full(n_sequences, float(length))
        request = Request(n_sequences / self.n_sequences, {ENTITIES: n_sequences}, {ENTITIES: pinned})
        return self._flattened(self.stream.sample(request, self.verbose), context)

    def _flattened(self, tables: Tables, context: pd.DataFrame | None = None) -> pd.DataFrame:
        return self._labelled(self._name, sequences.flatten(tables, self._table, context))

    @classmethod
    def from_payload(
        cls, payload: dict[str, Any], wrappers: Mapping[str, Wrapper] | None = None
    ) -> "FittedSequences":
        return cls(stream_from_payload(payload, wrappers), payload["metadata"], payload["labels"])
