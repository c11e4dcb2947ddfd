"""`NoGAN2MultiTableSynthesizer` without SDV."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from sdv_nogan2 import sdv_versions
from sdv_nogan2.bare import checks
from sdv_nogan2.bare.related import BareRelated
from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.related.echoes import with_echoes
from sdv_nogan2.model.related.implied import with_implied_parents
from sdv_nogan2.model.related.schema import Schema, Tables

TABLE_PARAMETERS = (
    "enforce_min_max_values",
    "enforce_rounding",
    "locales",
    "privacy",
    "public_columns",
    "rules",
)
_COPULA_PARAMETERS = ("default_distribution", "numerical_distributions")


class BareNoGAN2MultiTable(BareRelated):
    def __init__(
        self,
        metadata: Any,
        locales: list[str] | None = None,
        verbose: bool = False,
        *,
        keep_tables: Sequence[str] | None = None,
        privacy: float = 0.5,
        unit: bool | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.keep_tables, self.privacy, self.unit = keep_tables, privacy, unit
        self.locales, self.random_state, self.n_jobs = locales or ["en_US"], random_state, n_jobs
        self._check_arguments({})
        self._begin(metadata)
        self.verbose = verbose  # only now, since SDV's constructor sets it too
        self._schema(self._described)

    def _schema(self, metadata: Mapping[str, Any]) -> Schema:
        return Schema.read(metadata, self.keep_tables or ())

    def _few_entities(self, table: str) -> str:
        return f"rows of {table!r}. If that table is public, name it in keep_tables."

    # Settings of each table

    def _synthesizer_of(self, name: str, schema: Schema, choices: Mapping[str, Any]) -> Any:
        if name not in schema.tables:
            raise InputError(f"There is no table {name!r}. Choose from {list(schema.tables)}.")
        return self._for_table(name, schema.own_table(name), **choices["parameters"].get(name, {}))

    def _chosen_schema(self, choices: Mapping[str, Any]) -> Schema:
        """That of the tables as the model would see them."""
        return self._schema(self._described)

    def _choose(self, tables: Sequence[str], **changes: Any) -> None:
        """Take on these choices, if they suit the tables that they are about."""
        choices = self._choices | changes
        schema = self._chosen_schema(choices)
        for name in tables:
            self._synthesizer_of(name, schema, choices)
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
        for name in table_parameters.keys() - {*TABLE_PARAMETERS, *_COPULA_PARAMETERS}:
            raise InputError(f"A table has no parameter {name!r}. Choose from {list(TABLE_PARAMETERS)}.")
        chosen = {name: value for name, value in table_parameters.items() if name in TABLE_PARAMETERS}
        earlier = self._choices["parameters"]
        self._choose([table_name], parameters=earlier | {table_name: earlier.get(table_name, {}) | chosen})

    # Fitting

    def _checked(self, data: Any) -> tuple[Tables, dict[str, dict[str, Hashable]]]:
        """The tables with text labels, sharing the caller's memory; and their own labels."""
        schema, tables, labels = self._schema(self._described), {}, {}
        if not isinstance(data, Mapping) or data.keys() != schema.tables.keys():
            found = (
                f"has the tables {list(data)}" if isinstance(data, Mapping) else f"is a {type(data).__name__}"
            )
            raise InputError(
                f"The data {found}. Give a dict with a DataFrame for each of {list(schema.tables)}."
            )
        for name in schema.tables:
            if (frame := sdv_versions.unwrap(data[name])).empty:
                raise InputError(f"Table {name!r} is empty. Leave it out of the data and of the metadata.")
            tables[name], labels[name] = checks.with_text_labels(frame)
            self._validate_table(name, tables[name])
        for link in schema.links:
            link.rows(tables)
        return tables, labels

    def _validate_table(self, name: str, frame: pd.DataFrame) -> None:
        """Only SDV checks a table against its metadata."""

    def _transformed(self, tables: Tables) -> tuple[Tables, list[Any]]:
        """As the constraints that span tables leave them; and those constraints, fitted."""
        return tables, []

    def _tables_with_choices(self) -> set[str]:
        """Those where the user has named columns, which must then be there to learn."""
        chosen = self._choices["parameters"]
        return {name for name, one in chosen.items() if {"rules", "public_columns"} & set(one)}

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
        tables, labels = self._checked(data)
        self._log("Fit", *tables.values())
        tables, spanning = self._transformed(tables)
        schema, exempt = self._chosen_schema(self._choices), self._tables_with_choices()
        if self.unit is None:
            tables, schema = with_implied_parents(tables, schema, exempt)
        schema = with_echoes(schema, tables, exempt)
        names = [name for name in schema.tables if schema.own_table(name)["columns"]]
        self._learn(
            tables, schema, {name: self._synthesizer_of(name, schema, self._choices) for name in names}
        )
        self._labels, self._choices["fitted"] = labels, spanning

    # Sampling

    def _restored(self, tables: Tables) -> Tables:
        return {
            name: self._labelled(name, tables[name][list(table["columns"])].reset_index(drop=True))
            for name, table in self._described["tables"].items()
        }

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
        return map(self._restored, self._fitted_stream().chunks(checked_scale(scale), self.verbose))


def checked_scale(scale: float) -> float:
    check_between("scale", scale, 0, math.inf)
    if not scale:
        raise InputError("scale is 0. Give a number above 0.")
    return scale
