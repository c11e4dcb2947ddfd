"""`NoGAN2MultiTableSynthesizer`."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sdv import cag
from sdv.cag.base import BaseConstraint
from sdv.cag.programmable_constraint import ProgrammableConstraintHarness
from sdv.errors import SynthesizerInputError
from sdv.utils import drop_unknown_references

from sdv_nogan2 import sdv_versions
from sdv_nogan2.bare.checks import check_sample_size
from sdv_nogan2.bare.multi_table import TABLE_PARAMETERS, BareNoGAN2MultiTable, checked_scale
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.drawing import Request
from sdv_nogan2.model.related.folders import file_in, write_folder, write_tables
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES
from sdv_nogan2.synthesizers import validation
from sdv_nogan2.synthesizers.nogan2 import NoGAN2Synthesizer
from sdv_nogan2.synthesizers.related import RelatedSynthesizer
from sdv_nogan2.synthesizers.scrubbing import scrub_metadata
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError, HookedMultiTableSynthesizer


class NoGAN2MultiTableSynthesizer(RelatedSynthesizer, BareNoGAN2MultiTable, HookedMultiTableSynthesizer):
    """Synthesizes tables that are joined by keys, in place of SDV's `HMASynthesizer`.

    It draws parents with their numbers of children, then each child given its parents and its elder siblings.

    Args:
        metadata: SDV's `Metadata` of the tables and their relationships. `sdv_nogan2.detect_metadata` makes it
            from the data.
        locales: Faker's locales for made-up names and addresses. By default ["en_US"], and names that were
            detected are made up in their own language.
        verbose: Show progress bars.
        keep_tables: Public reference tables. They pass through as they are, keys and all, and are saved too.
        privacy: From 0 to 1. Higher keeps further from the training rows, at a cost in fidelity. It is no
            formal guarantee: for that, use `DPNoGAN2Synthesizer`.
        unit: By default a row of a root table is protected together with all that belongs to it. False protects
            each row by itself, which suits tables in which no root is a person.
        random_state: Fixes every output. None is the same as 0, since SDV's sampling is repeatable too.
        n_jobs: Threads to fit with. By default, every core, or `NUMBA_NUM_THREADS` if that is set. The rows do
            not depend on it.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
        >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
        >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
        >>> data = {"users": users, "orders": orders}
        >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
        >>> synthesizer.fit(data)
        >>> len(synthesizer.sample_scale(2.0)["users"])
        120
    """

    def _start_sdv(self, metadata: Any) -> None:
        HookedMultiTableSynthesizer.__init__(self, metadata, self.locales)

    # Settings of each table

    def _synthesizer_of(self, name: str, schema: Schema, choices: Mapping[str, Any]) -> NoGAN2Synthesizer:
        one = super()._synthesizer_of(name, schema, choices)
        if constraints := [each for each in choices["constraints"] if _table_of(each) == name]:
            one.add_constraints(constraints)
        one.update_transformers(choices["transformers"].get(name, {}))
        return one

    def _spanning(self, choices: Mapping[str, Any]) -> tuple[list[Any], list[Any]]:
        """The constraints that span tables, and the metadata before the first of them and after each."""
        spanning = [
            ProgrammableConstraintHarness(deepcopy(one))
            for one in choices["constraints"]
            if not _table_of(one)
        ]
        stages = [scrub_metadata(self._declared)]
        for constraint in spanning:
            stages.append(constraint.get_updated_metadata(stages[-1]))
        return spanning, stages

    def _chosen_schema(self, choices: Mapping[str, Any]) -> Schema:
        return self._schema(self._spanning(choices)[1][-1].to_dict())

    def _table_synthesizer(self, name: str) -> NoGAN2Synthesizer:
        return self._synthesizer_of(name, self._chosen_schema(self._choices), self._choices)

    def _choose(self, tables: Sequence[str], **changes: Any) -> None:
        super()._choose(tables, **changes)
        self.metadata = self._spanning(self._choices)[1][-1]
        self._require_refit()

    def get_table_parameters(self, table_name: str) -> dict[str, Any]:
        """The arguments that one table is fitted with.

        Args:
            table_name: A table of the metadata.

        Returns:
            As in SDV, a dict of `synthesizer_name` and `synthesizer_parameters`.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.get_table_parameters("orders")["synthesizer_parameters"]["privacy"]
            0.5
        """
        parameters = self._table_synthesizer(table_name).get_parameters()
        chosen = {name: parameters[name] for name in TABLE_PARAMETERS}
        return {"synthesizer_name": NoGAN2Synthesizer.__name__, "synthesizer_parameters": chosen}

    def add_constraints(self, constraints: list[Any]) -> None:
        """Add constraints, which every sample then keeps.

        After a fit, this calls for another before sampling.

        Args:
            constraints: A list of `sdv.cag` constraints. Each has a `table_name`, but for a programmable one
                that spans tables.

        Example:
            >>> import pandas as pd
            >>> from sdv.cag import FixedIncrements
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": range(5, 905, 5)})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.add_constraints([FixedIncrements("price", 5, table_name="orders")])
        """
        for one in constraints if isinstance(constraints, list) else [None]:
            if not isinstance(one, cag.ProgrammableConstraint) and not (
                isinstance(one, BaseConstraint) and _table_of(one)
            ):
                raise SynthesizerInputError(
                    f"constraints is {constraints!r}. Give a list of sdv.cag constraints, each with a table_name."
                )
        tables = list(filter(None, map(_table_of, constraints)))
        self._choose(tables, constraints=[*self._choices["constraints"], *deepcopy(constraints)])

    def validate_constraints(self, synthetic_data: Tables) -> None:
        """Check tables against the constraints of a fitted synthesizer.

        Args:
            synthetic_data: {table name: DataFrame}.

        Raises:
            ConstraintNotMetError: A row breaks one.

        Example:
            >>> import pandas as pd
            >>> from sdv.cag import FixedIncrements
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": range(5, 905, 5)})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.add_constraints([FixedIncrements("price", 5, table_name="orders")])
            >>> synthesizer.fit(data)
            >>> synthesizer.validate_constraints(synthesizer.sample_scale(1.0))
        """
        stream, tables = (
            self._fitted_stream(),
            {name: one.rename(columns=str) for name, one in synthetic_data.items()},
        )
        for constraint in self._choices.get("fitted", []):
            for name, is_valid in constraint.is_valid(tables).items():
                if not np.all(is_valid):
                    raise ConstraintNotMetError(
                        f"Table {name!r} breaks {type(constraint.programmable_constraint).__name__}."
                    )
            tables = constraint.transform(tables)
        for name, wrapper in stream.wrappers.items():
            wrapper.check(tables[name], stream.model.drawn[name].protection)  # type: ignore[attr-defined]

    def get_transformers(self, table_name: str) -> dict[Any, Any]:
        """The transformers that one table was given by `update_transformers`.

        Args:
            table_name: A table of the metadata.

        Returns:
            {column: transformer}, with None for each column that you gave none. Foreign keys are left out.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.get_transformers("orders")
            {'price': None}
        """
        return self._table_synthesizer(table_name).get_transformers()

    def update_transformers(self, table_name: str, column_name_to_transformer: Mapping[Any, Any]) -> None:
        """Give a table's columns RDT transformers.

        After a fit, this calls for another before sampling.

        Args:
            table_name: A table of the metadata.
            column_name_to_transformer: {column: RDT transformer}. A tuple names several columns, and None takes
                a transformer away.

        Example:
            >>> import pandas as pd
            >>> from rdt.transformers import FloatFormatter
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": range(5, 905, 5)})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.update_transformers("orders", {"price": FloatFormatter()})
        """
        earlier = self._choices["transformers"]
        chosen = earlier.get(table_name, {}) | dict(column_name_to_transformer)
        self._choose([table_name], transformers=earlier | {table_name: chosen})

    # Fitting

    def _validate_table(self, name: str, frame: pd.DataFrame) -> None:
        validation.validate_table(frame, self._declared.get_table_metadata(name))

    def _tables_with_choices(self) -> set[str]:
        constrained = filter(None, map(_table_of, self._choices["constraints"]))
        return {*super()._tables_with_choices(), *constrained, *self._choices["transformers"]}

    def _transformed(self, tables: Tables) -> tuple[Tables, list[Any]]:
        spanning, stages = self._spanning(self._choices)
        for constraint, metadata in zip(spanning, stages, strict=False):
            constraint.fit(tables, metadata)
            tables = constraint.transform(tables)
        return tables, spanning

    def validate(self, data: Any) -> None:
        """Check tables against the metadata and the constraints, and that each foreign key is in its parent.

        Args:
            data: {table name: DataFrame}, with every table of the metadata.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.validate(data)
        """
        tables, schema = self._transformed(self._checked(data)[0])[0], self._chosen_schema(self._choices)
        for name in set(filter(None, map(_table_of, self._choices["constraints"]))):
            self._table_synthesizer(name).validate(tables[name][list(schema.own_table(name)["columns"])])

    # Sampling

    def _restored(self, tables: Tables) -> Tables:
        """As in SDV, rows that break a constraint that spans tables are dropped, along with their children."""
        for constraint in reversed(self._choices["fitted"]):
            tables = constraint.reverse_transform(tables)
            tables |= {
                name: tables[name][np.asarray(one)] for name, one in constraint.is_valid(tables).items()
            }
        if self._choices["fitted"]:
            tables = drop_unknown_references(tables, scrub_metadata(self._declared), verbose=False)
        return super()._restored(tables)

    def _answer(self, request: Request, batch_size: int | None, folder: str | Path | None) -> Tables:
        check_whole("batch_size", batch_size, 1, optional=True)
        check_whole("max_tries_per_batch", request.max_tries, 1)
        stream = self._fitted_stream()
        for part in stream.model.drawn.values():
            check_sample_size(round(part.n_rows * request.scale), len(part.columns))
        for path in [file_in(folder, name) for name in self._labels] if folder else []:
            sdv_versions.new_file(path)
        tables = self._restored(stream.sample(request, self.verbose))
        self._log("Sample", *tables.values())
        if folder:
            write_tables(tables, folder)
        return tables

    def sample_scale(
        self,
        scale: float = 1.0,
        batch_size: int | None = None,
        max_tries_per_batch: int = DEFAULT_TRIES,
        output_folder_path: str | Path | None = None,
    ) -> Tables:
        """Sample tables at a multiple of their real size. On SDV 1.38, `sample` is this method too.

        Args:
            scale: The size of each root table, as a multiple of the real one. The others grow about as much.
            batch_size: Accepted as in SDV. It has no effect on the rows.
            max_tries_per_batch: How often a row that breaks a constraint is drawn again.
            output_folder_path: A folder to which each table is also written as CSV.

        Returns:
            {table name: DataFrame}.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> len(synthesizer.sample_scale(2.0)["users"])
            120
        """
        return self._answer(
            Request(checked_scale(scale), max_tries=max_tries_per_batch), batch_size, output_folder_path
        )

    def _sample_rows(
        self,
        num_rows: int,
        main_table_name: str | None = None,
        batch_size: int | None = None,
        max_tries_per_batch: int = DEFAULT_TRIES,
        output_folder_path: str | Path | None = None,
    ) -> Tables:
        """Sample so many rows of one table, and the others in proportion. On SDV 1.38, see `sample_scale`.

        Args:
            num_rows: The number of rows of the main table.
            main_table_name: By default, the first root table.
            batch_size: Accepted as in SDV. It has no effect on the rows.
            max_tries_per_batch: How often a row that breaks a constraint is drawn again.
            output_folder_path: A folder to which each table is also written as CSV.

        Returns:
            {table name: DataFrame}.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> len(synthesizer.sample(500, "orders")["orders"])
            500
        """
        check_whole("num_rows", num_rows, 1)
        model = self._fitted_stream().model
        parts = {name: part for name, part in model.drawn.items() if name in model.columns}
        if (name := main_table_name or next(iter(parts), None)) not in parts:
            raise InputError(f"main_table_name is {name!r}, which is not drawn. Choose from {list(parts)}.")
        request = Request(num_rows / parts[name].n_rows, {name: num_rows}, max_tries=max_tries_per_batch)
        return self._answer(request, batch_size, output_folder_path)

    sample = _sample_rows if sdv_versions.IS_SDV_2 else sample_scale

    def sample_to_folder(self, path: str | Path, scale: float = 1.0) -> None:
        """Write a sample of any size to a folder, a part at a time, and whole or not at all.

        Args:
            path: A new folder. It gets a CSV file for each table.
            scale: The size of each root table, as a multiple of the real one. The others grow about as much.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.sample_to_folder("synthetic-shop", scale=2.0)
        """
        write_folder(self.sample_chunks(scale), path, self._schema(self._described).kept)

    def get_loss_values(self, table_name: str) -> pd.DataFrame:
        """How the loss falls during the swaps in a batch of one table's rows.

        Args:
            table_name: A table of the metadata.

        Returns:
            A DataFrame with, for each Run of swaps, the Sweep (proposals for each row), the Swaps made and the
            Loss.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_loss_values("orders").columns.tolist()
            ['Run', 'Sweep', 'Swaps', 'Loss']
        """
        if table_name not in (parts := self._fitted_stream().model.drawn):
            raise InputError(f"Table {table_name!r} is not drawn. Choose from {list(parts)}.")
        return self._loss_values(table_name)

    def get_learned_distributions(self, table_name: str) -> None:
        """Refused. :meta private:"""
        raise SynthesizerInputError("No column is given a named distribution here. See get_rules instead.")


def _table_of(constraint: Any) -> str | None:
    return getattr(constraint, "table_name", None)
