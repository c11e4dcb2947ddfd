"""`NoGAN2MultiTableSynthesizer`."""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import pandas as pd
from sdv.errors import SynthesizerInputError
from sdv.metadata import Metadata
from sdv.multi_table.base import BaseMultiTableSynthesizer

from sdv_nogan2 import sdv_versions
from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.common.database_schema import DatabaseSchema
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import file_in
from sdv_nogan2.model.arguments import NO_TABLE, check_related_unit, read_settings
from sdv_nogan2.model.fitted.related import FittedTables, check_scale
from sdv_nogan2.model.fitting_related import check_tables, fit_tables
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.related.database_metadata import describe_database, describe_declared
from sdv_nogan2.model.related.folders import write_folder, write_tables
from sdv_nogan2.model.related.reduction.cross_rules import read_cross_rules
from sdv_nogan2.model.related.reduction.roles import check_roles
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES
from sdv_nogan2.model.saved.payload import Recipe
from sdv_nogan2.model.settings import DEFAULT_PRIVACY, Settings
from sdv_nogan2.synthesizers.multi_table_choices import MultiTableChoices
from sdv_nogan2.synthesizers.related import RelatedSynthesizer
from sdv_nogan2.synthesizers.requests import from_conditions
from sdv_nogan2.synthesizers.spanning import SpanningConstraints
from sdv_nogan2.synthesizers.wrapping import SDVWrapper, pack_wrappers, unpack_wrappers


class NoGAN2MultiTableSynthesizer(RelatedSynthesizer[FittedTables], BaseMultiTableSynthesizer):
    """Synthesizes tables that are joined by keys, in place of SDV's `HMASynthesizer`.

    It draws parents with their numbers of children, then each child given its parents and its elder siblings.

    Args:
        metadata: SDV's `Metadata` of the tables and their relationships. `sdv_nogan2.detect_metadata` makes it
            from the data. Or the `DatabaseSchema` that `read_database` gave, and sdtypes are then detected at the fit.
        locales: Faker's locales for made-up names and addresses. By default ["en_US"], and names that were
            detected are made up in their own language.
        verbose: Show progress bars.
        keep_tables: Public reference tables. They pass through as they are, keys and all, and are saved too.
        roles: {table: role}, in place of the detected ones that `get_roles` gives.
        schema: A `DatabaseSchema` with the keys and constraints that the metadata cannot hold.
        cross_table_rules: Such as "orders.placed >= customers.joined": a column, one of `<`, `<=`, `=`, `>=` and
            `>`, and a column of an ancestor. Every sampled row keeps them.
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

    def __init__(
        self,
        metadata: Any,
        locales: list[str] | None = None,
        verbose: bool = False,
        *,
        keep_tables: Sequence[str] | None = None,
        roles: Mapping[str, str] | None = None,
        schema: DatabaseSchema | None = None,
        cross_table_rules: Sequence[str] | None = None,
        privacy: float = DEFAULT_PRIVACY,
        unit: bool | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._detects_sdtypes = isinstance(metadata, DatabaseSchema)
        if self._detects_sdtypes:
            schema = metadata
            metadata = Metadata.load_from_dict(describe_declared(metadata))
        if not isinstance(schema, DatabaseSchema | None):
            raise InputError(
                f"schema is a {type(schema).__name__}. Give the DatabaseSchema of read_database."
            )
        self._start(BaseMultiTableSynthesizer, metadata, locales or ["en_US"], ignored_arguments={})
        self.verbose = verbose
        self.keep_tables = keep_tables
        self.roles = roles
        self.schema = schema
        self.cross_table_rules = cross_table_rules
        self.privacy = privacy
        self.unit = unit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self._choices = MultiTableChoices(self._described)
        # Bad arguments are refused now, and not only at the fit.
        self._shared_settings()
        Schema.read(self._described, keep_tables or ())
        check_roles(roles, (), self._described["tables"])
        read_cross_rules(cross_table_rules, self._described["tables"])

    def _choices_for(self, data: Any) -> MultiTableChoices:
        """A database's schema leaves the sdtypes to the rows."""
        if self._detects_sdtypes and self.schema:
            metadata = Metadata.load_from_dict(describe_database(data, self.schema))
            return replace(self._choices, metadata=metadata.to_dict())
        return self._choices

    def _shared_settings(self) -> Settings:
        check_related_unit(self.unit)
        return read_settings(NO_TABLE, **self._settings_arguments())

    def _own_settings(self, choices: MultiTableChoices) -> dict[str, Settings]:
        """Those of each table for which anything was chosen."""
        shared = self._settings_arguments()
        return {name: choices.settings_of(name, shared) for name in choices.table_names()}

    # Parameters, constraints and transformers

    def _choose(self, choices: MultiTableChoices) -> None:
        self._own_settings(choices)  # it raises unless they suit their tables
        self.metadata = choices.spanning().modified_metadata()
        self._choices = choices

    def set_table_parameters(self, table_name: str, table_parameters: Mapping[str, Any]) -> None:
        """Give one table some of `NoGAN2Synthesizer`'s arguments.

        Args:
            table_name: A table of the metadata.
            table_parameters: A dict with any of `enforce_min_max_values`, `enforce_rounding`, `locales`,
                `privacy`, `public_columns` and `rules`. The settings of SDV's copulas are ignored.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.set_table_parameters("orders", {"public_columns": ["price"]})
        """
        self._choose(self._choices.updating_parameters(table_name, table_parameters))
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
        self._choices.own_table(table_name)  # it refuses an unknown name
        defaults = {
            "enforce_min_max_values": True,
            "enforce_rounding": True,
            "locales": self.locales,
            "privacy": self.privacy,
            "public_columns": None,
            "rules": None,
        }
        parameters = {**defaults, **self._choices.parameters.get(table_name, {})}
        return {"synthesizer_name": "NoGAN2Synthesizer", "synthesizer_parameters": parameters}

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
        self._choose(self._choices.adding_constraints(constraints))
        self._require_refit()

    def _given_constraints(self) -> list[Any]:
        return deepcopy(list(self._choices.constraints))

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
        fitted = self._learnt()
        tables = {name: frame.rename(columns=str) for name, frame in synthetic_data.items()}
        tables = cast(SpanningConstraints, fitted.spanning).check_and_transform(tables)
        for name, wrapper in fitted.wrappers.items():
            cast(SDVWrapper, wrapper).check(tables[name], fitted.protection_of(name))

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
        return self._choices.of_table(table_name).transformers_by_column()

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
        self._choose(self._choices.updating_transformers(table_name, column_name_to_transformer))
        self._require_refit()

    # Fitting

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
        choices = self._choices_for(data)
        tables, _ = check_tables(data, choices.metadata)
        tables, _ = choices.spanning().fit_transform(tables, choices.metadata)
        for name, settings in self._own_settings(choices).items():
            table = choices.own_table(name)
            frame = tables[name][list(table["columns"])].reset_index(drop=True)
            choices.of_table(name).check_rows(frame, table, settings, Method())

    def fit(self, data: Any) -> None:
        """Learn the tables. If it fails, an earlier fit stands.

        Args:
            data: {table name: DataFrame}, with every table of the metadata.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
        """
        choices = self._choices_for(data)
        by_table = {name: choices.of_table(name) for name in choices.table_names()}
        fitted = fit_tables(
            data,
            choices.metadata,
            self._shared_settings(),
            kept=self.keep_tables or (),
            roles=self.roles,
            declared=self.schema,
            cross_rules=self.cross_table_rules,
            own_settings=self._own_settings(choices),
            wraps={name: own.wrap for name, own in by_table.items() if own},
            spanning=choices.spanning(),
        )
        if choices is not self._choices:
            metadata = Metadata.load_from_dict(choices.metadata)
            self._start(BaseMultiTableSynthesizer, metadata, self.locales, ignored_arguments={})
            self._choose(choices)
        self._log("Fit", *data.values())
        self._keep(fitted)

    def get_roles(self) -> dict[str, str]:
        """What was done with each table. Edit it, and give it back as `roles`.

        Returns:
            {table name: role}. A role is "subject", "owned", "attribute", "lookup", "masked" or "kept".

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_roles()
            {'users': 'subject', 'orders': 'owned'}
        """
        return self._learnt().roles

    # Sampling

    def _check_output(self, batch_size: int | None, folder: str | Path | None) -> None:
        check_whole("batch_size", batch_size, 1, optional=True)
        if folder:
            for name in self._described["tables"]:
                sdv_versions.new_file(file_in(folder, name))

    def _answer(self, tables: Tables, folder: str | Path | None) -> Tables:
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
        check_scale(scale)
        self._check_output(batch_size, output_folder_path)
        tables = self._sampler().sample_scale(scale, max_tries_per_batch)
        return self._answer(tables, output_folder_path)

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
        self._check_output(batch_size, output_folder_path)
        tables = self._sampler().sample_rows(num_rows, main_table_name, max_tries_per_batch)
        return self._answer(tables, output_folder_path)

    sample = _sample_rows if sdv_versions.IS_SDV_2 else sample_scale

    def sample_remaining_columns(
        self,
        known_columns: pd.DataFrame,
        table_name: str | None = None,
        max_tries_per_batch: int = DEFAULT_TRIES,
    ) -> Tables:
        """Complete your own rows of a root table, and sample all that belongs to them.

        Args:
            known_columns: Some of the table's columns, or all. They come back as they are, keys too, but for keys
                into other drawn tables.
            table_name: By default, the one root table that has those columns.
            max_tries_per_batch: How often a row that breaks a constraint is drawn again.

        Returns:
            {table name: DataFrame}. Other root tables are in proportion.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> known = pd.DataFrame({"user_id": [7, 8], "plan": "paid"})
            >>> synthesizer.sample_remaining_columns(known)["orders"]["user_id"].tolist()
            [7, 7, 7, 8, 8, 8]
        """
        if not isinstance(known_columns, pd.DataFrame):
            raise InputError(f"known_columns is a {type(known_columns).__name__}. Give a DataFrame.")
        return self._answer(
            self._sampler().sample_given(known_columns, table_name, max_tries_per_batch), None
        )

    def sample_from_conditions(
        self, conditions: list[Any], max_tries_per_batch: int = DEFAULT_TRIES
    ) -> Tables:
        """Sample root rows that have given values, and all that belongs to them.

        Args:
            conditions: A list of SDV's `Condition` or `DataFrameCondition`, all for the same columns of one root
                table.
            max_tries_per_batch: How often a row that breaks a constraint is drawn again.

        Returns:
            {table name: DataFrame}. Other root tables are in proportion.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> from sdv.sampling import Condition
            >>> tables = synthesizer.sample_from_conditions([Condition({"plan": "paid"}, 5)])
            >>> tables["users"]["plan"].tolist()
            ['paid', 'paid', 'paid', 'paid', 'paid']
        """
        requests = from_conditions(conditions)
        names = {getattr(condition, "table_name", None) for condition in conditions}
        if len(names) > 1 or len({frozenset(request) for request in requests}) > 1:
            raise InputError(
                "The conditions differ in their table or their columns. Sample each kind by itself."
            )
        return self.sample_remaining_columns(pd.concat(requests), names.pop(), max_tries_per_batch)

    def sample_chunks(self, scale: float = 1.0) -> Iterator[Tables]:
        """Sample tables of any size, a part at a time, so that memory does not limit them.

        Args:
            scale: The size of each root table, as a multiple of the real one. The others grow about as much.

        Returns:
            An iterator of {table name: DataFrame}. Each part's keys are valid within it, and kept tables are in
            all.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> sum(len(chunk["users"]) for chunk in synthesizer.sample_chunks(10))
            600
        """
        return self._sampler().chunks(scale)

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
        sampler = self._sampler()
        write_folder(sampler.chunks(scale), path, sampler.kept)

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
        return self._learnt().losses(table_name)

    def get_learned_distributions(self, table_name: str) -> None:
        """Refused. :meta private:"""
        raise SynthesizerInputError("No column is given a named distribution here. See get_rules instead.")

    # Saving

    def _recipe(self) -> Recipe:
        return replace(super()._recipe(), table_parameters=self._choices.parameters)

    def _sdv_objects(self) -> dict[str, Any] | None:
        if not self._choices.constraints and not self._choices.transformers:
            return None
        harnesses = []
        if self._result is not None:
            harnesses = cast(SpanningConstraints, self._result.spanning).harnesses
        return {
            "constraints": list(self._choices.constraints),
            "transformers": dict(self._choices.transformers),
            "spanning": harnesses,
            "wrappers": pack_wrappers(self._result),
        }

    def _restore(self, payload: dict[str, Any]) -> None:
        nothing: dict[str, Any] = {"constraints": [], "transformers": {}, "spanning": [], "wrappers": {}}
        objects = payload["sdv_objects"] or nothing
        choices = MultiTableChoices(
            self._described, objects["constraints"], objects["transformers"], payload["table_parameters"]
        )
        self._choose(choices)
        if payload["fit"]:
            self._result = FittedTables.from_payload(payload["fit"], unpack_wrappers(objects["wrappers"]))
            self._result.spanning = choices.spanning(objects["spanning"])
