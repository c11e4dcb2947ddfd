"""`NoGAN2SequentialSynthesizer`."""

import warnings
from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from sdv.cag import Inequality
from sdv.errors import SynthesizerInputError

from sdv_nogan2 import sdv_versions
from sdv_nogan2.bare.checks import check_sample_size
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import check_table_output, write_chunks
from sdv_nogan2.model.related import sequences
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.kinship import inherited_name
from sdv_nogan2.model.related.schema import Schema
from sdv_nogan2.model.related.sequences import ENTITIES, STEPS
from sdv_nogan2.model.related.ties import Bound
from sdv_nogan2.rules.declared import Ascending
from sdv_nogan2.synthesizers import plots
from sdv_nogan2.synthesizers.constraints import as_rule
from sdv_nogan2.synthesizers.nogan2 import NoGAN2Synthesizer
from sdv_nogan2.synthesizers.related import RelatedSynthesizer
from sdv_nogan2.synthesizers.sdv_private import HookedSequentialSynthesizer
from sdv_nogan2.synthesizers.transformers import names_in


class NoGAN2SequentialSynthesizer(RelatedSynthesizer, HookedSequentialSynthesizer):
    """Synthesizes a table of sequences, such as each patient's visits, in place of SDV's `PARSynthesizer`.

    It draws each sequence's context and length, then its steps in order, each given those before it. As with
    PAR, `sample_sequences` makes them; on SDV 1.38, so does `sample`.

    Args:
        metadata: SDV's `Metadata` of one table, with a `sequence_key` and, if there is one, a `sequence_index`.
        enforce_min_max_values: If False, numbers and dates trail off past the observed range, unless they end
            in a point mass. A column with no negative value gets none.
        enforce_rounding: If False, floats are not rounded to the data's decimal places.
        locales: Faker's locales for made-up names and addresses. By default ["en_US"], and names that were
            detected are made up in their own language.
        context_columns: Those that stay the same along each sequence. By default they are detected.
        privacy: From 0 to 1. Higher keeps further from the training rows, at a cost in fidelity. It is no
            formal guarantee: for that, use `DPNoGAN2Synthesizer`.
        unit: By default each sequence is protected as a whole. False protects each row by itself, which suits a
            few long series that are about nobody. That is the default where there is no `sequence_key`.
        public_columns: Columns that need no protection: their labels and values appear as they are. In other
            columns, names and rare labels are made up, and lone extremes withheld.
        random_state: Fixes every output. None is the same as 0, since SDV's sampling is repeatable too.
        n_jobs: Threads to fit with. By default, every core, or `NUMBA_NUM_THREADS` if that is set. The rows do
            not depend on it.
        verbose: Show progress bars.
        **network_arguments: PAR's settings, such as `epochs`. They are ignored, with a warning.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
        >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
        >>> metadata = detect_metadata(data)
        >>> metadata.set_sequence_key("user_id")
        >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
        >>> synthesizer.fit(data)
        >>> synthesizer.sample_sequences(10)["table"]["user_id"].nunique()
        10
    """

    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool = True,
        enforce_rounding: bool = True,
        locales: list[str] | None = None,
        context_columns: Sequence[Any] | None = None,
        *,
        privacy: float = 0.5,
        unit: bool | None = None,
        public_columns: Sequence[Any] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **network_arguments: Any,
    ) -> None:
        self.context_columns, self.public_columns, self.privacy = context_columns, public_columns, privacy
        self.unit, self.random_state, self.n_jobs, self.verbose = unit, random_state, n_jobs, verbose
        self.enforce_min_max_values, self.enforce_rounding = enforce_min_max_values, enforce_rounding
        self.locales = locales or ["en_US"]
        self._check_arguments(network_arguments)
        if len(getattr(metadata, "tables", [metadata])) != 1:
            raise InputError("The metadata has several tables. Use NoGAN2MultiTableSynthesizer for those.")
        self._begin(metadata)
        ((self._name, self._table),) = self._described["tables"].items()
        column_names("public_columns", public_columns, self._table["columns"])
        self._context = column_names("context_columns", context_columns, self._table["columns"])
        self.unit = unit if "sequence_key" in self._table else False
        keys = [self._table.get("sequence_key"), self._table.get("sequence_index")]
        if self._context and (keys[0] is None or set(keys) & set(self._context)):
            raise InputError(
                f"context_columns is {context_columns!r}. The metadata must have a sequence_key, and neither that "
                "nor the sequence_index can be context."
            )

    def _start_sdv(self, metadata: Any) -> None:
        HookedSequentialSynthesizer.__init__(
            self, metadata, self.enforce_min_max_values, self.enforce_rounding, self.locales
        )

    def _few_entities(self, table: str) -> str:
        return "sequences."

    # Constraints and transformers

    def _whole(self, constraints: list[Any] | None = None) -> NoGAN2Synthesizer:
        """For the table as the user has it, to check their choices against."""
        table = {field: value for field, value in self._table.items() if not field.startswith("sequence")}
        whole = self._for_table(self._name, table, unit=False)
        whole.add_constraints(self._choices["constraints"] if constraints is None else constraints)
        whole.update_transformers(self._choices["transformers"])
        return whole

    def add_constraints(self, constraints: list[Any]) -> None:
        """Add constraints, which every sample then keeps.

        After a fit, this calls for another before sampling.

        Args:
            constraints: A list of `sdv.cag` constraints. Only an `Inequality` or a `Range` may mix context with
                other columns.

        Example:
            >>> import pandas as pd
            >>> from sdv.cag import FixedIncrements
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> data["day"] *= 7
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.add_constraints([FixedIncrements("day", 7)])
        """
        given = (
            [*self._choices["constraints"], *constraints] if isinstance(constraints, list) else constraints
        )
        self.metadata, self._choices["constraints"] = self._whole(given).metadata, deepcopy(given)
        self._require_refit()

    def validate_constraints(self, synthetic_data: Any) -> None:
        """Check rows against the constraints.

        Args:
            synthetic_data: A DataFrame, or {table name: DataFrame}, on either version of SDV.

        Raises:
            ConstraintNotMetError: A row breaks one.

        Example:
            >>> import pandas as pd
            >>> from sdv.cag import FixedIncrements
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> data["day"] *= 7
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.add_constraints([FixedIncrements("day", 7)])
            >>> synthesizer.validate_constraints(data)
        """
        self._whole().validate(synthetic_data)

    def get_transformers(self, table_name: str | None = None) -> dict[Any, Any]:
        """The transformers that were given to `update_transformers`.

        Args:
            table_name: Accepted as in SDV. There is only one table.

        Returns:
            {column: transformer}, with None for each column that you gave none.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.get_transformers()["day"] is None
            True
        """
        return self._whole().get_transformers(table_name)

    def update_transformers(
        self, column_name_to_transformer: Mapping[Any, Any], table_name: str | None = None
    ) -> None:
        """Give columns RDT transformers.

        After a fit, this calls for another before sampling.

        Args:
            column_name_to_transformer: {column: RDT transformer}. A tuple names several columns, and None takes
                a transformer away.
            table_name: Accepted as in SDV. There is only one table.

        Example:
            >>> import pandas as pd
            >>> from rdt.transformers import FloatFormatter
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.update_transformers({"day": FloatFormatter()})
        """
        self._whole().update_transformers(column_name_to_transformer, table_name)
        self._choices["transformers"] |= column_name_to_transformer
        self._require_refit()

    def _halves(self, schema: Schema) -> tuple[dict[str, NoGAN2Synthesizer], list[Bound]]:
        """For the entities and their steps; and the constraints that join the two, as bounds."""
        halves, bounds, public = (
            {},
            [],
            column_names("public_columns", self.public_columns, self._table["columns"]),
        )
        for name in (STEPS, ENTITIES):
            if columns := (table := schema.own_table(name))["columns"]:
                halves[name] = half = self._for_table(
                    self._name,
                    table,
                    enforce_min_max_values=self.enforce_min_max_values,
                    enforce_rounding=self.enforce_rounding,
                    public_columns=[one for one in public if one in columns],
                )
                chosen = self._choices["transformers"].items()
                half.update_transformers(
                    {key: one for key, one in chosen if set(names_in(key)) <= set(columns)}
                )
        context = schema.tables[ENTITIES]["columns"]
        for constraint in self._choices["constraints"]:
            rule = as_rule(constraint)
            if isinstance(rule, Ascending) and 0 < sum(name in context for name in rule.names) < len(
                rule.names
            ):
                bounds += self._as_bounds(rule, halves, context)
            elif not any(_takes(half, constraint) for half in halves.values()):
                raise SynthesizerInputError(
                    f"{type(constraint).__name__} mixes context with other columns. Constrain the two apart, or "
                    "give context_columns that leave its columns out."
                )
        return halves, bounds

    def _as_bounds(
        self, rule: Ascending, halves: Mapping[str, NoGAN2Synthesizer], context: Any
    ) -> list[Bound]:
        bounds, path = [], (sequences.key_of(self._table),)
        for low, high in pairwise(rule.names):
            if (low in context) == (high in context):
                halves[ENTITIES if low in context else STEPS].add_constraints(
                    [Inequality(low, high, rule.is_strict)]
                )
            else:
                column, source = (low, high) if high in context else (high, low)
                bounds.append(Bound(column, inherited_name(path, source), high in context, rule.is_strict))
        if rule.names[0] in context and rule.names[-1] in context:
            halves[ENTITIES].add_constraints([Inequality(rule.names[0], rule.names[-1], rule.is_strict)])
        return bounds

    # Fitting

    def _checked(self, data: Any) -> tuple[pd.DataFrame, dict[str, Hashable], list[str]]:
        """The table with text labels, its own labels, and its context columns."""
        whole = self._whole()
        frame, labels = whole._checked(data)
        context = sequences.find_context(frame, self._table, self._context)
        if self._choices["constraints"]:
            whole.validate(frame)
        return frame, labels, context

    def validate(self, data: Any) -> None:
        """Check a table against the metadata and the constraints, and that no sequence's context changes.

        Args:
            data: A DataFrame, or {table name: DataFrame}, on either version of SDV.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.validate(data)
        """
        self._checked(data)

    def fit(self, data: Any) -> None:
        """Learn a table of sequences. If it fails, an earlier fit stands.

        Args:
            data: A DataFrame, or {table name: DataFrame}, on either version of SDV.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
        """
        frame, labels, context = self._checked(data)
        self._log("Fit", frame)
        if (index := self._table.get("sequence_index")) and frame[index].hasnans:
            warnings.warn(
                f"The sequence index {index!r} is null in {frame[index].isna().sum():,} rows, so steps may come "
                "out of order or share a time. Fill it in, or drop those rows.",
                stacklevel=2,
            )
        schema = sequences.nested_schema(self._table, context)
        halves, bounds = self._halves(schema)
        self._learn(sequences.nest(frame, schema), schema, halves, {STEPS: bounds})
        self._labels = {self._name: labels}

    def get_context_columns(self) -> list[Hashable]:
        """The columns that stay the same along each sequence, whether given or detected.

        Returns:
            A list of their names.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> synthesizer.get_context_columns()
            ['plan']
        """
        return [self._labels[self._name][name] for name in self._fitted_stream().model.columns[ENTITIES][1:]]

    # Sampling

    def _draw(self, n_sequences: int, length: int | None, context: pd.DataFrame | None = None) -> Any:
        check_whole("num_sequences", n_sequences, 1)
        check_whole("sequence_length", length, 1, optional=True)
        stream = self._fitted_stream()
        entities = stream.model.drawn[ENTITIES]
        n_steps = length or stream.model.drawn[STEPS].n_rows // entities.n_rows
        check_sample_size(n_sequences * n_steps, len(self._table["columns"]))
        pinned = {} if context is None else sequences.pinned_context(entities, context)
        if length:
            pinned[sequences.length_of(self._table)] = np.full(n_sequences, float(length))
        request = Request(n_sequences / entities.n_rows, {ENTITIES: n_sequences}, {ENTITIES: pinned})
        frame = sequences.flatten(stream.sample(request, self.verbose), self._table, context)
        self._log("Sample", frame)
        return sdv_versions.wrap(self._labelled(self._name, frame), self._name)

    def sample_sequences(self, num_sequences: int, sequence_length: int | None = None) -> Any:
        """Sample new sequences.

        Args:
            num_sequences: How many.
            sequence_length: The number of steps in each. By default, lengths vary as the real ones do.

        Returns:
            {table name: DataFrame} on SDV 2, and the DataFrame alone on SDV 1.38.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> len(synthesizer.sample_sequences(10, sequence_length=2)["table"])
            20
        """
        return self._draw(num_sequences, sequence_length)

    def _refuse_rows(self, *arguments: Any, **named: Any) -> None:
        """Refused. :meta private:"""
        raise NotImplementedError("Sequences are not sampled by the row. Call sample_sequences instead.")

    sample = _refuse_rows if sdv_versions.IS_SDV_2 else sample_sequences

    def sample_sequential_columns(
        self, context_columns: pd.DataFrame, sequence_length: int | None = None
    ) -> Any:
        """Sample a sequence for each row of given context.

        Args:
            context_columns: A DataFrame with some or all of the context columns, and perhaps sequence keys of
                your own.
            sequence_length: The number of steps in each. By default, lengths vary as the real ones do.

        Returns:
            {table name: DataFrame} on SDV 2, and the DataFrame alone on SDV 1.38.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> rows = synthesizer.sample_sequential_columns(pd.DataFrame({"plan": ["paid"] * 5}))["table"]
            >>> rows["plan"].unique().tolist()
            ['paid']
        """
        known = self._fitted_stream().model.columns[ENTITIES]
        context = sdv_versions.unwrap(context_columns).rename(columns=str).reset_index(drop=True)
        for name in context.columns.difference(known):
            raise InputError(f"Column {name!r} is not context. Choose from {known}.")
        if known[0] in context and (context[known[0]].hasnans or not context[known[0]].is_unique):
            raise InputError(
                f"The keys in column {known[0]!r} repeat or are null. Give one row for each sequence."
            )
        return self._draw(len(context), sequence_length, context)

    def sample_chunks(self, num_sequences: int) -> Iterator[pd.DataFrame]:
        """Sample any number of sequences, a part at a time, so that memory does not limit them.

        Args:
            num_sequences: How many in all.

        Returns:
            An iterator of DataFrames of whole sequences.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> sum(chunk["user_id"].nunique() for chunk in synthesizer.sample_chunks(100))
            100
        """
        check_whole("num_sequences", num_sequences, 1)
        stream = self._fitted_stream()
        chunks = stream.chunks(num_sequences / stream.model.drawn[ENTITIES].n_rows, self.verbose)
        return (self._labelled(self._name, sequences.flatten(one, self._table)) for one in chunks)

    def sample_to_file(self, path: str | Path, num_sequences: int) -> None:
        """Write any number of sequences to a file, a part at a time, and whole or not at all.

        Args:
            path: The suffix names the format, such as .csv or .parquet.
            num_sequences: How many.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> synthesizer.sample_to_file("sequences.csv", 100)
        """
        check_table_output(path)
        write_chunks(self.sample_chunks(num_sequences), path)

    def get_loss_values(self) -> pd.DataFrame:
        """How the loss falls during the swaps in a batch of steps.

        Returns:
            A DataFrame with, for each Run of swaps, the Sweep (proposals for each row), the Swaps made and the
            Loss.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> synthesizer.get_loss_values().columns.tolist()
            ['Run', 'Sweep', 'Swaps', 'Loss']
        """
        return self._loss_values(STEPS)

    def get_loss_values_plot(self, title: str = "NoGAN2 loss function") -> go.Figure:
        """Plot `get_loss_values`.

        Args:
            title: The figure's title.

        Returns:
            A Plotly figure, with a line for each run.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> figure = synthesizer.get_loss_values_plot()
        """
        return plots.loss_plot(self.get_loss_values(), title)


def _takes(synthesizer: NoGAN2Synthesizer, constraint: Any) -> bool:
    """Add it, unless it needs a column that is not there. A programmable one may say so with any error."""
    try:
        synthesizer.add_constraints([constraint])
    except Exception:
        return False
    return True
