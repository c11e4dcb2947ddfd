"""`NoGAN2SequentialSynthesizer`."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from sdv.single_table.base import BaseSynthesizer

from sdv_nogan2 import sdv_versions
from sdv_nogan2.errors import MetadataError
from sdv_nogan2.files import check_table_output, write_chunks
from sdv_nogan2.model.arguments import check_related_unit, read_settings
from sdv_nogan2.model.fitted.sequences import FittedSequences
from sdv_nogan2.model.fitting_sequences import check_sequences, fit_sequences, read_context
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.related.sequences import as_plain_table
from sdv_nogan2.model.settings import DEFAULT_PRIVACY, Settings
from sdv_nogan2.model.table_checks import check_table
from sdv_nogan2.synthesizers import plots
from sdv_nogan2.synthesizers.choices import TableChoices
from sdv_nogan2.synthesizers.common import table_in
from sdv_nogan2.synthesizers.related import RelatedSynthesizer
from sdv_nogan2.synthesizers.sequence_choices import share_out, unmixed_context
from sdv_nogan2.synthesizers.wrapping import pack_wrappers, unpack_wrappers


class NoGAN2SequentialSynthesizer(RelatedSynthesizer[FittedSequences], BaseSynthesizer):
    """Synthesizes a table of sequences, such as each patient's visits, in place of SDV's `PARSynthesizer`.

    It draws each sequence's context and length, then its steps in order, each given those before it. As with
    PAR, `sample_sequences` makes them; on SDV 1.38, so does `sample`.

    Args:
        metadata: SDV's `Metadata` of one table, with a `sequence_key` unless it is one series alone, and a
            `sequence_index` unless its rows are in order.
        enforce_min_max_values: If False, numbers and dates trail off past the observed range, unless they end
            in a point mass. A column with no negative value gets none.
        enforce_rounding: If False, floats are not rounded to the data's decimal places.
        locales: Faker's locales for made-up names and addresses. By default ["en_US"], and names that were
            detected are made up in their own language.
        context_columns: Those that stay the same along each sequence. By default they are detected, and an empty
            list says that there are none.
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
        **ignored_arguments: PAR's settings, such as `epochs`. They are ignored, with a warning.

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
        privacy: float = DEFAULT_PRIVACY,
        unit: bool | None = None,
        public_columns: Sequence[Any] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **ignored_arguments: Any,
    ) -> None:
        if len(getattr(metadata, "tables", [metadata])) != 1:
            raise MetadataError("The metadata has several tables. Use NoGAN2MultiTableSynthesizer for those.")
        self._start(
            BaseSynthesizer,
            _as_sdv_accepts(metadata),
            enforce_min_max_values,
            enforce_rounding,
            locales or ["en_US"],
            ignored_arguments=ignored_arguments,
        )
        self.context_columns = context_columns
        self.privacy = privacy
        self.unit = unit
        self.public_columns = public_columns
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        ((self._name, self._table),) = self._described["tables"].items()
        if index := _lone_index(metadata):
            self._table["sequence_index"] = index
        self._choices = TableChoices.none(self._name, as_plain_table(self._table))
        # Bad arguments are refused now, and not only at the fit.
        self._settings()
        read_context(self._table, context_columns)

    def _settings(self) -> Settings:
        check_related_unit(self.unit)
        settings = read_settings(self._table, **self._settings_arguments())
        return replace(settings, transformed=self._choices.transformed_columns)

    # Constraints and transformers

    def add_constraints(self, constraints: list[Any]) -> None:
        """Add constraints, which every sample then keeps.

        After a fit, this calls for another before sampling.

        Args:
            constraints: A list of `sdv.cag` constraints. Only an `Inequality` or a `Range` may mix the
                `context_columns` that you gave with other columns.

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
        self._choices = self._choices.adding_constraints(constraints)
        self.metadata = self._choices.constraints.modified
        self._require_refit()

    def _given_constraints(self) -> list[Any]:
        return self._choices.constraints.given()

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
        frame, _ = check_table(table_in(synthetic_data, self._name), as_plain_table(self._table))
        self._check_constraints(frame)

    def _check_constraints(self, frame: pd.DataFrame) -> None:
        settings = replace(self._settings(), unit=False, public=())
        self._choices.check_rows(frame, as_plain_table(self._table), settings, Method())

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
        return self._choices.transformers_by_column()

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
        self._choices = self._choices.updating_transformers(column_name_to_transformer)
        self._require_refit()

    # Fitting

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
        frame, _, _ = check_sequences(table_in(data, self._name), self._table, self.context_columns)
        self._check_constraints(frame)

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
        frame = table_in(data, self._name)
        context = self.context_columns
        if self._choices.constraints:
            checked, _, found = check_sequences(frame, self._table, context)
            self._check_constraints(checked)  # neither half could check a constraint that joins the two
            if context is None:
                context = unmixed_context(self._choices, self._name, self._table, checked, found)
        self._log("Fit", frame)
        choose = partial(share_out, self._choices, self._name)
        self._keep(fit_sequences(frame, self._described, self._settings(), context, choose))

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
        return self._learnt().context_columns()

    # Sampling

    def _answer(self, frame: pd.DataFrame) -> Any:
        self._log("Sample", frame)
        return sdv_versions.wrap(frame, self._name)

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
        return self._answer(self._sampler().sample(num_sequences, sequence_length))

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
        context = sdv_versions.unwrap(context_columns)
        return self._answer(self._sampler().sample_given(context, sequence_length))

    def continue_sequences(self, data: Any, num_steps: int | None = None) -> Any:
        """Carry on sequences that have begun.

        Args:
            data: Their steps so far, with all the columns: a DataFrame, or {table name: DataFrame}.
            num_steps: How many to add to each. By default each goes on to a length that real ones have, and one
                that has reached its end gets none. Time may run past its real range.

        Returns:
            Each sequence's given steps and then its new ones: {table name: DataFrame} on SDV 2, and the DataFrame
            alone on SDV 1.38.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2SequentialSynthesizer, detect_metadata
            >>> data = pd.DataFrame({"user_id": [*range(60)] * 3, "plan": ["free", "paid"] * 90, "day": range(5, 185)})
            >>> metadata = detect_metadata(data)
            >>> metadata.set_sequence_key("user_id")
            >>> synthesizer = NoGAN2SequentialSynthesizer(metadata)
            >>> synthesizer.fit(data)
            >>> synthesizer.continue_sequences(data[:1], num_steps=2)["table"]["day"].tolist()
            [5, 65, 125]
        """
        return self._answer(self._sampler().carry_on(table_in(data, self._name), num_steps))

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
        return self._sampler().chunks(num_sequences)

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
        return self._learnt().step_losses()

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

    # Saving

    def _sdv_objects(self) -> dict[str, Any] | None:
        if not self._choices:
            return None
        return {
            "constraints": self._given_constraints(),
            "transformers": dict(self._choices.transformers),
            "wrappers": pack_wrappers(self._result),
        }

    def _restore(self, payload: dict[str, Any]) -> None:
        wrappers = {}
        objects = payload["sdv_objects"]
        if objects:
            self.add_constraints(objects["constraints"])
            self.update_transformers(objects["transformers"])
            wrappers = unpack_wrappers(objects["wrappers"])
        if payload["fit"]:
            self._result = FittedSequences.from_payload(payload["fit"], wrappers)


def _lone_index(metadata: Any) -> Any:
    """The `sequence_index` of a table that has no `sequence_key`."""
    for table in getattr(metadata, "tables", {}).values():
        if table.sequence_key is None:
            return table.sequence_index
    return None


def _as_sdv_accepts(metadata: Any) -> Any:
    """SDV refuses an index that has no key."""
    if _lone_index(metadata) is None:
        return metadata
    accepted = deepcopy(metadata)
    for table in accepted.tables.values():
        table.sequence_index = None
    return accepted
