"""What the user asked `synthesize` or `fit` to learn, and which of the fits that calls for."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from sdv_nogan2.cli.messages import say
from sdv_nogan2.cli.options import Place, given_arguments, local_path
from sdv_nogan2.cli.private_reading import read_privately
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.model.data_shapes import DataShape

if TYPE_CHECKING:
    from sdv_nogan2.cli.database_source import DatabaseSource
    from sdv_nogan2.cli.fits import Outcome
    from sdv_nogan2.cli.layout import FileLayout
    from sdv_nogan2.cli.source import Source
    from sdv_nogan2.model.metadata import Described

MOST_CELLS = 20_000_000
"""A Parquet table with more is sampled, so that one larger than memory can be fitted."""

_OF_TOTALS = ("marginals", "beta", "smoothing", "sample_weight", "structural_zero", "total_tolerance")
_ONLY_FOR = {"loss": "nogan2", "epsilon": "nogan2", **dict.fromkeys(_OF_TOTALS, "beta-ipf")}
_ONLY_WITH_EPSILON = {"delta": "--delta", "domain": "--domain", "max_rows_per_unit": "--max-rows-per-unit"}
_NEVER_WITH_EPSILON = {
    "privacy": "--privacy",
    "public_columns": "--public",
    "loss": "--loss",
    "preserve": "--preserve",
    "weight": "--weight",
}


@dataclass(frozen=True)
class FitRequest:
    """What the user asked to fit, and how."""

    table: Place
    metadata_path: Path | None
    save_metadata: Path | None
    keep_tables: tuple[str, ...]
    roles_path: Path | None
    save_roles: Path | None
    drop_orphans: bool
    fit_rows: int | None
    seed: int | None
    method: str
    privacy: float | None
    epsilon: float | None
    delta: float | None
    domain: Path | None
    max_rows_per_unit: int | None
    rules: tuple[str, ...]
    ignore_rules: tuple[str, ...]
    no_rules: bool
    preserve: tuple[str, ...]
    weight: str | None
    unit: Any
    public_columns: list[str] | None
    loss: str | None
    marginals: tuple[Path, ...]
    beta: float | None
    smoothing: float | None
    sample_weight: str | None
    structural_zero: tuple[str, ...]
    total_tolerance: float | None
    jobs: int | None
    reading: dict[str, Any]

    def __post_init__(self) -> None:
        for name, method in _ONLY_FOR.items():
            if getattr(self, name) not in (None, ()) and self.method != method:
                raise click.UsageError(
                    f"--{name.replace('_', '-')} belongs to --method {method}. Choose that, or leave it out."
                )
        if self.no_rules and self.rules:
            raise click.UsageError("--no-rules does not go with --rule. Leave one of them out.")
        if self.ignore_rules and (self.no_rules or self.is_private):
            raise click.UsageError("No rule is found with --no-rules or --epsilon. Leave out --ignore-rule.")
        if self.is_private:
            self._refuse(_NEVER_WITH_EPSILON, "does not go with --epsilon")
        else:
            self._refuse(_ONLY_WITH_EPSILON, "needs --epsilon")

    def _refuse(self, options: dict[str, str], fault: str) -> None:
        for name, option in options.items():
            if getattr(self, name) not in (None, ()):
                raise click.UsageError(f"{option} {fault}. Leave it out.")

    @property
    def is_private(self) -> bool:
        return self.epsilon is not None

    @cached_property
    def roles(self) -> dict[str, str]:
        """Those that the user gave, by either option."""
        from sdv_nogan2.cli.roles import load_roles

        return load_roles(self.roles_path, self.keep_tables)

    @cached_property
    def source(self) -> Source | DatabaseSource:
        return import_quickly("sdv_nogan2.cli.sources").open_source(
            self.table,
            self.metadata_path,
            self.reading,
            drop_orphans=self.drop_orphans,
            roles=self.roles,
            max_rows=self.fit_rows,
        )

    @cached_property
    def shape(self) -> DataShape:
        """What is fitted. A sequence key calls for sequences, unless an option needs a synthesizer of rows."""
        option = self._option_for_rows()
        if self.source.is_related:
            if option:
                raise click.UsageError(
                    f"{option} does not apply to related tables. Leave it out, or give one table."
                )
            return DataShape.RELATED
        for_tables = {
            "--keep-table": self.keep_tables,
            "--roles": self.roles_path,
            "--save-roles": self.save_roles,
        }
        for name in filter(for_tables.get, for_tables):
            raise click.UsageError(f"{name} is for related tables, and {self.table} is one. Leave it out.")
        if not self.source.has_sequences:
            return DataShape.TABLE
        if option:
            say(f"Note: With {option}, a row of a sequence does not depend on the row before it.")
            return DataShape.TABLE
        return DataShape.SEQUENCES

    def _option_for_rows(self) -> str | None:
        """The first given option that only a synthesizer of rows has."""
        given = {
            "--method beta-ipf": self.method != "nogan2",
            "--epsilon": self.is_private,
            "--loss": self.loss,
            "--rule": self.rules and not self.source.is_related,
            "--ignore-rule": self.ignore_rules,
            "--no-rules": self.no_rules,
            "--preserve": self.preserve,
            "--weight": self.weight,
            "--unit": self.unit,
        }
        return next((option for option, is_given in given.items() if is_given), None)

    @property
    def inputs(self) -> list[Path | None]:
        return [local_path(self.table), self.metadata_path, self.roles_path, self.domain, *self.marginals]

    @property
    def n_parquet_rows(self) -> int | None:
        """Known without reading, unlike the length of any other table."""
        from sdv_nogan2.files import count_parquet_rows, is_parquet

        (path,) = self.source.paths
        return count_parquet_rows(path) if is_parquet(path) else None

    def shared_arguments(self) -> dict[str, Any]:
        """The arguments that every synthesizer takes, by their names in Python."""
        return given_arguments(
            privacy=self.privacy,
            unit=self.unit,
            random_state=self.seed,
            n_jobs=self.jobs,
            verbose=sys.stderr.isatty(),
        )

    def fit(self, output: Place, layout: FileLayout) -> Outcome:
        """Read the input, fit it, and say what was found. The `layout` learns the input's spelling."""
        from sdv_nogan2.cli import metadata as metadata_files

        self._check_side_outputs(local_path(output))
        data, metadata = self._read(layout)
        if self.save_metadata is not None:
            metadata_files.save(metadata, self.save_metadata)
            say(f"Wrote {self.save_metadata}")
        outcome = import_quickly(f"sdv_nogan2.cli.fits.{self._fit_module()}").fit(self, data, metadata)
        layout.forget_withheld_labels(outcome.fitted)
        if self.sample_weight is not None:
            data = data.drop(columns=self.sample_weight)
        return outcome._replace(real=data)

    def _check_side_outputs(self, output: Path | None) -> None:
        from sdv_nogan2.files import check_output

        taken = {"--output": output}
        for option, path in {"--save-metadata": self.save_metadata, "--save-roles": self.save_roles}.items():
            if path is None:
                continue
            check_output(
                path, [*self.source.paths, self.metadata_path, self.roles_path, self.domain, *self.marginals]
            )
            for other, place in taken.items():
                if place is not None and path.resolve().is_relative_to(place.resolve()):
                    raise click.UsageError(f"{option} and {other} are both {place}. Give each its own file.")
            taken[option] = path

    def _read(self, layout: FileLayout) -> tuple[Any, Described]:
        if self.is_private and self.shape is DataShape.TABLE:
            return read_privately(cast("Source", self.source))
        if self.shape is DataShape.TABLE:
            return self.source.read(layout, MOST_CELLS)
        # A sample of rows would leave gaps in sequences, and children without parents.
        return self.source.read(layout)

    def _fit_module(self) -> str:
        """The one of `fits/` that serves this request. The others are not imported."""
        if self.is_private:
            return "private"
        modules = {DataShape.TABLE: "table", DataShape.SEQUENCES: "sequences", DataShape.RELATED: "related"}
        return modules[self.shape]
