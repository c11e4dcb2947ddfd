"""`NoGAN2MultiTableSynthesizer`."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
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
from sdv_nogan2.arguments import check_between, check_whole
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.finishing import DEFAULT_TRIES
from sdv_nogan2.related.drawing import Request
from sdv_nogan2.related.echoes import with_echoes
from sdv_nogan2.related.folders import file_in, write_folder, write_tables
from sdv_nogan2.related.implied import with_implied_parents
from sdv_nogan2.related.schema import Schema, Tables
from sdv_nogan2.synthesizers import validation
from sdv_nogan2.synthesizers.nogan2 import NoGAN2Synthesizer
from sdv_nogan2.synthesizers.related import RelatedSynthesizer
from sdv_nogan2.synthesizers.scrubbing import scrub_metadata
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError, HookedMultiTableSynthesizer

_TABLE_PARAMETERS = (
    "enforce_min_max_values",
    "enforce_rounding",
    "locales",
    "privacy",
    "public_columns",
    "rules",
)
_COPULA_PARAMETERS = ("default_distribution", "numerical_distributions")


class NoGAN2MultiTableSynthesizer(RelatedSynthesizer, HookedMultiTableSynthesizer):
    """Draws parents with their numbers of children, then each child given its parents and its elder siblings.

    Args:
        metadata: SDV's description of the tables and their relationships.
        locales: For made-up names. By default, ["en_US"], or for names that were detected, their own language.
        verbose: Show progress bars.
        keep_tables: Public reference tables. They pass through as they are, keys and all, and are saved too.
        privacy: From 0 to 1. Higher keeps further from the training rows, at a cost in fidelity.
        unit: By default a row of a root table is protected together with all that belongs to it. False
            protects each row by itself, which suits tables in which no root is a person.
        random_state: Fixes every output. None is the same as 0, since SDV's sampling is repeatable too.
        n_jobs: Threads to fit with; by default, every core. The rows do not depend on it.
    """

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
        self.random_state, self.n_jobs = random_state, n_jobs
        self._check_arguments(metadata, {})
        super().__init__(metadata, locales or ["en_US"])
        self.verbose = verbose
        self._begin(self.get_metadata())
        self._schema(self._declared)

    def _schema(self, metadata: Any) -> Schema:
        return Schema.read(metadata.to_dict(), self.keep_tables or ())

    def _few_entities(self, table: str) -> str:
        return f"rows of {table!r}. If that table is public, name it in keep_tables."

    # Settings of each table

    def _synthesizers(self, schema: Schema, choices: Mapping[str, Any]) -> dict[str, NoGAN2Synthesizer]:
        names = [name for name in schema.tables if schema.own_table(name)["columns"]]
        return {name: self._synthesizer_of(name, schema, choices) for name in names}

    def _synthesizer_of(self, name: str, schema: Schema, choices: Mapping[str, Any]) -> NoGAN2Synthesizer:
        if name not in schema.tables:
            raise InputError(f"There is no table {name!r}. Choose from {list(schema.tables)}.")
        one = self._for_table(name, schema.own_table(name), **choices["parameters"].get(name, {}))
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

    def _table_synthesizer(self, name: str) -> NoGAN2Synthesizer:
        return self._synthesizer_of(name, self._schema(self._spanning(self._choices)[1][-1]), self._choices)

    def _choose(self, tables: Sequence[str], **changes: Any) -> None:
        """Take on these choices, if they suit the tables that they are about."""
        choices = self._choices | changes
        metadata = self._spanning(choices)[1][-1]
        for name in tables:
            self._synthesizer_of(name, self._schema(metadata), choices)
        self._choices, self.metadata = choices, metadata
        self._require_refit()

    def set_table_parameters(self, table_name: str, table_parameters: Mapping[str, Any]) -> None:
        """Give one table some of `NoGAN2Synthesizer`'s arguments. Those of SDV's copulas are ignored."""
        for name in table_parameters.keys() - {*_TABLE_PARAMETERS, *_COPULA_PARAMETERS}:
            raise InputError(f"A table has no parameter {name!r}. Choose from {list(_TABLE_PARAMETERS)}.")
        chosen = {name: value for name, value in table_parameters.items() if name in _TABLE_PARAMETERS}
        earlier = self._choices["parameters"]
        self._choose([table_name], parameters=earlier | {table_name: earlier.get(table_name, {}) | chosen})

    def get_table_parameters(self, table_name: str) -> dict[str, Any]:
        parameters = self._table_synthesizer(table_name).get_parameters()
        chosen = {name: parameters[name] for name in _TABLE_PARAMETERS}
        return {"synthesizer_name": NoGAN2Synthesizer.__name__, "synthesizer_parameters": chosen}

    def add_constraints(self, constraints: list[Any]) -> None:
        """Add `sdv.cag` constraints. Each has a `table_name`, but for a programmable one that spans tables."""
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
        """Raise if any of these rows breaks a constraint."""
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
        """Those given to `update_transformers`, and None for every other column but the foreign keys."""
        return self._table_synthesizer(table_name).get_transformers()

    def update_transformers(self, table_name: str, column_name_to_transformer: Mapping[Any, Any]) -> None:
        """Give a table's columns RDT transformers."""
        earlier = self._choices["transformers"]
        chosen = earlier.get(table_name, {}) | dict(column_name_to_transformer)
        self._choose([table_name], transformers=earlier | {table_name: chosen})

    # Fitting

    def _checked(self, data: Any) -> tuple[Tables, dict[str, dict[str, Hashable]]]:
        """The tables with text labels, sharing the caller's memory; and their own labels."""
        schema, tables, labels = self._schema(self._declared), {}, {}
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
            tables[name], labels[name] = validation.with_text_labels(frame)
            validation.validate_table(tables[name], self._declared.get_table_metadata(name))
        for link in schema.links:
            link.rows(tables)
        return tables, labels

    def _transformed(self, tables: Tables) -> tuple[Tables, Schema, list[Any]]:
        """As the constraints that span tables leave them; and those constraints, fitted."""
        spanning, stages = self._spanning(self._choices)
        for constraint, metadata in zip(spanning, stages, strict=False):
            constraint.fit(tables, metadata)
            tables = constraint.transform(tables)
        return tables, self._schema(stages[-1]), spanning

    def validate(self, data: Any) -> None:
        """Raise if a table breaks the metadata or a constraint, or has a key that its parent lacks."""
        tables, schema, _ = self._transformed(self._checked(data)[0])
        for name in set(filter(None, map(_table_of, self._choices["constraints"]))):
            self._table_synthesizer(name).validate(tables[name][list(schema.own_table(name)["columns"])])

    def _tables_with_choices(self) -> set[str]:
        """Those where the user has named columns, which must then be there to learn."""
        return {
            *filter(None, map(_table_of, self._choices["constraints"])),
            *self._choices["transformers"],
            *(
                name
                for name, one in self._choices["parameters"].items()
                if {"rules", "public_columns"} & set(one)
            ),
        }

    def fit(self, data: Any) -> None:
        """Fit to {table name: DataFrame}. If that fails, an earlier fit stands."""
        tables, labels = self._checked(data)
        self._log("Fit", *tables.values())
        tables, schema, spanning = self._transformed(tables)
        exempt = self._tables_with_choices()
        if self.unit is None:
            tables, schema = with_implied_parents(tables, schema, exempt)
        schema = with_echoes(schema, tables, exempt)
        self._learn(tables, schema, self._synthesizers(schema, self._choices))
        self._labels, self._choices["fitted"] = labels, spanning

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
        return {
            name: self._labelled(name, tables[name][list(table.columns)].reset_index(drop=True))
            for name, table in self._declared.tables.items()
        }

    def _answer(self, request: Request, batch_size: int | None, folder: str | Path | None) -> Tables:
        check_whole("batch_size", batch_size, 1, optional=True)
        check_whole("max_tries_per_batch", request.max_tries, 1)
        stream = self._fitted_stream()
        for part in stream.model.drawn.values():
            validation.check_sample_size(round(part.n_rows * request.scale), len(part.columns))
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
        """Each root table has `scale` times its real rows, and every other about as many."""
        return self._answer(
            Request(_checked_scale(scale), max_tries=max_tries_per_batch), batch_size, output_folder_path
        )

    def _sample_rows(
        self,
        num_rows: int,
        main_table_name: str | None = None,
        batch_size: int | None = None,
        max_tries_per_batch: int = DEFAULT_TRIES,
        output_folder_path: str | Path | None = None,
    ) -> Tables:
        """`num_rows` rows of the main table, by default the first root; and the others in proportion."""
        check_whole("num_rows", num_rows, 1)
        model = self._fitted_stream().model
        parts = {name: part for name, part in model.drawn.items() if name in model.columns}
        if (name := main_table_name or next(iter(parts), None)) not in parts:
            raise InputError(f"main_table_name is {name!r}, which is not drawn. Choose from {list(parts)}.")
        request = Request(num_rows / parts[name].n_rows, {name: num_rows}, max_tries=max_tries_per_batch)
        return self._answer(request, batch_size, output_folder_path)

    sample = _sample_rows if sdv_versions.IS_SDV_2 else sample_scale

    def sample_chunks(self, scale: float = 1.0) -> Iterator[Tables]:
        """A sample of any size in flat memory. Each chunk's keys are valid within it, and kept tables are in all."""
        return map(self._restored, self._fitted_stream().chunks(_checked_scale(scale), self.verbose))

    def sample_to_folder(self, path: str | Path, scale: float = 1.0) -> None:
        """Stream a sample to a new folder, with a CSV file for each table, whole or not at all."""
        write_folder(self.sample_chunks(scale), path, self._schema(self._declared).kept)

    def get_loss_values(self, table_name: str) -> pd.DataFrame:
        """The loss as swaps went on in a batch of this table's rows: for each Run, the Sweep, Swaps and Loss."""
        if table_name not in (parts := self._fitted_stream().model.drawn):
            raise InputError(f"Table {table_name!r} is not drawn. Choose from {list(parts)}.")
        return self._loss_values(table_name)

    def get_learned_distributions(self, table_name: str) -> None:
        raise SynthesizerInputError("No column is given a named distribution here. See get_rules instead.")


def _table_of(constraint: Any) -> str | None:
    return getattr(constraint, "table_name", None)


def _checked_scale(scale: float) -> float:
    check_between("scale", scale, 0, math.inf)
    if not scale:
        raise InputError("scale is 0. Give a number above 0.")
    return scale
