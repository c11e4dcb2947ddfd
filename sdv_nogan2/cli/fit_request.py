"""The options that choose a synthesizer, and the fit that `synthesize` and `fit` share."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say, say_item
from sdv_nogan2.cli.private_reading import DOMAIN_EXAMPLE, read_domain, read_privately
from sdv_nogan2.cli.startup import import_quickly
from sdv_nogan2.model.data_shapes import DataShape

if TYPE_CHECKING:
    from sdv_nogan2.cli.layout import Layout
    from sdv_nogan2.cli.source import Source

_OPTIONS = (
    click.argument("table", type=options.EXISTING_PATH),
    options.metadata_option,
    click.option(
        "--save-metadata", type=options.NEW_PATH, help="Write the metadata here as JSON, to edit and reuse."
    ),
    options.keep_table_option,
    options.drop_orphans_option,
    options.seed_option,
    click.option(
        "--method",
        type=click.Choice(["nogan2", "beta-ipf"], case_sensitive=False),
        default="nogan2",
        show_default=True,
        help="beta-ipf also meets given totals.",
    ),
    click.option(
        "--privacy",
        type=click.FloatRange(0, 1),
        help="Higher keeps further from the real rows, at a cost in fidelity.  [default: 0.5]",
    ),
    click.option(
        "--epsilon",
        type=float,
        help="For nogan2: make every output differentially private, with this budget. Column names and types "
        "count as public, and --seed does not fix the noise.",
    ),
    click.option("--delta", type=float, help="With --epsilon.  [default: 1e-9]"),
    click.option(
        "--domain",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help=f"With --epsilon: public ranges and labels as JSON, such as {DOMAIN_EXAMPLE}.  "
        "[default: learnt under the budget]",
    ),
    click.option(
        "--max-rows-per-unit",
        type=click.IntRange(1),
        metavar="N",
        help="With --epsilon.  [default: chosen under the budget]",
    ),
    click.option(
        "--rule",
        "rules",
        metavar="FORMULA",
        multiple=True,
        help="What every row must keep, such as 'total = price * units'. Repeatable.",
    ),
    click.option("--loss", type=click.Choice(["counts", "moments"]), help="For nogan2.  [default: counts]"),
    click.option(
        "--marginals",
        type=options.EXISTING_PATH,
        multiple=True,
        help="For beta-ipf: a file of totals. Repeatable.",
    ),
    click.option("--beta", type=float, help="For beta-ipf.  [default: chosen from the data]"),
    options.jobs_option,
)
# A Parquet table with more is sampled, so that one larger than memory can be fitted.
MOST_CELLS = 20_000_000
_ONLY_FOR = {"loss": "nogan2", "epsilon": "nogan2", "marginals": "beta-ipf", "beta": "beta-ipf"}
_BARE_MODULES = {"NoGAN2": "nogan2", "BetaIPF": "beta_ipf", "NoGAN2MultiTable": "multi_table"}
_OVERRIDES = "--unit, --no-unit or --public"
_ONLY_WITH_EPSILON = {"delta": "--delta", "domain": "--domain", "max_rows_per_unit": "--max-rows-per-unit"}
_NEVER_WITH_EPSILON = {"privacy": "--privacy", "public_columns": "--public", "loss": "--loss"}


@dataclass(frozen=True)
class FitRequest:
    """What the user asked to fit, and how."""

    table: Path
    metadata_path: Path | None
    save_metadata: Path | None
    keep_tables: tuple[str, ...]
    drop_orphans: bool
    seed: int | None
    method: str
    privacy: float | None
    epsilon: float | None
    delta: float | None
    domain: Path | None
    max_rows_per_unit: int | None
    rules: tuple[str, ...]
    unit: Any
    public_columns: list[str] | None
    loss: str | None
    marginals: tuple[Path, ...]
    beta: float | None
    jobs: int | None
    reading: dict[str, Any]

    def __post_init__(self) -> None:
        for name, method in _ONLY_FOR.items():
            if getattr(self, name) not in (None, ()) and self.method != method:
                raise click.UsageError(
                    f"--{name} belongs to --method {method}. Choose that, or leave it out."
                )
        for name, option in (_NEVER_WITH_EPSILON if self.is_private else _ONLY_WITH_EPSILON).items():
            if getattr(self, name) is not None:
                fault = "does not go with" if self.is_private else "needs"
                raise click.UsageError(f"{option} {fault} --epsilon. Leave it out.")

    @property
    def is_private(self) -> bool:
        return self.epsilon is not None

    @cached_property
    def source(self) -> Source:
        return import_quickly("sdv_nogan2.cli.source").Source(
            self.table, self.metadata_path, self.reading, self.drop_orphans
        )

    @cached_property
    def shape(self) -> DataShape:
        """What is fitted. A sequence key calls for sequences, unless an option needs a synthesizer of rows."""
        of_rows = {
            "--method beta-ipf": self.method != "nogan2",
            "--epsilon": self.is_private,
            "--loss": self.loss,
            "--rule": self.rules,
            "--unit": self.unit,
        }
        option = next((option for option, is_given in of_rows.items() if is_given), None)
        if self.source.is_related:
            if option:
                raise click.UsageError(
                    f"{option} does not apply to related tables. Leave it out, or give one table."
                )
            return DataShape.RELATED
        if self.keep_tables:
            raise click.UsageError(
                f"--keep-table is for related tables, and {self.table} is one. Leave it out."
            )
        if self.source.has_sequences and option:
            say(f"Note: With {option}, a row of a sequence does not depend on the row before it.")
        return DataShape.SEQUENCES if self.source.has_sequences and not option else DataShape.TABLE

    @property
    def inputs(self) -> list[Path | None]:
        return [self.table, self.metadata_path, self.domain, *self.marginals]

    @property
    def n_parquet_rows(self) -> int | None:
        """Known without reading, unlike the length of any other table."""
        from sdv_nogan2.files import count_parquet_rows, is_parquet

        (path,) = self.source.paths
        return count_parquet_rows(path) if is_parquet(path) else None

    def fit(self, output: Path, layout: Layout, is_for_saving: bool = False) -> tuple[Any, int | None]:
        """The fitted synthesizer and, for a table of rows, their number: a noisy one, with --epsilon.

        The `layout` learns the input's spelling.
        """
        from sdv_nogan2.cli import metadata as metadata_files
        from sdv_nogan2.files import check_output

        if self.save_metadata is not None:
            check_output(
                self.save_metadata, [*self.source.paths, self.metadata_path, self.domain, *self.marginals]
            )
            if self.save_metadata.resolve().is_relative_to(output.resolve()):
                raise click.UsageError(
                    f"--save-metadata and --output are both {output}. Give each its own file."
                )
        if self.is_private:
            data, metadata = read_privately(self.source)
        else:
            # A sample of rows would leave gaps in sequences, and children without parents.
            data, metadata = self.source.read(layout, MOST_CELLS if self.shape is DataShape.TABLE else None)
        if self.save_metadata is not None:
            metadata_files.save(metadata, self.save_metadata)
            say(f"Wrote {self.save_metadata}")
        # SDV checks rows against metadata that was given, and saves. The private synthesizer has no bare class.
        needs_sdv = bool(self.source.given) or is_for_saving or self.is_private
        build = partial(self._build, metadata, needs_sdv)
        if self.shape is DataShape.TABLE:
            return self._fit_rows(data, metadata, build)
        fit = self._fit_related if self.shape is DataShape.RELATED else self._fit_sequences
        return fit(data, build), None

    def _build(self, metadata: Any, needs_sdv: bool, kind: str, **chosen: Any) -> Any:
        import sdv_nogan2
        from sdv_nogan2.cli.metadata import for_sdv

        if needs_sdv:
            metadata, make = for_sdv(metadata), getattr(sdv_nogan2, f"{kind}Synthesizer")
        else:
            make = getattr(import_quickly(f"sdv_nogan2.bare.{_BARE_MODULES[kind]}"), f"Bare{kind}")
        chosen |= {"privacy": self.privacy, "unit": self.unit}
        return make(
            metadata,
            random_state=self.seed,
            n_jobs=self.jobs,
            verbose=sys.stderr.isatty(),
            **{name: value for name, value in chosen.items() if value is not None},
        )

    def _fit_rows(self, frame: Any, metadata: Any, build: Callable[..., Any]) -> tuple[Any, int]:
        # Files of totals share the table's spelling, but not its layout.
        spelling = {name: value for name, value in self.reading.items() if name in ("encoding", "decimal")}
        marginals = [options.read_flat(path, spelling) for path in self.marginals]
        n_rows = self.n_parquet_rows or len(frame)
        if len(frame) < n_rows:
            say(f"Fitting on {len(frame):,} of the {n_rows:,} rows, drawn at random.")
        synthesizer = build(
            "DPNoGAN2" if self.is_private else "NoGAN2" if self.method == "nogan2" else "BetaIPF",
            public_columns=self.public_columns,
            loss=self.loss,
            marginals=marginals or None,
            beta=self.beta,
            epsilon=self.epsilon,
            delta=self.delta,
            domain=self.domain and read_domain(self.domain, frame, metadata),
            max_rows_per_unit=self.max_rows_per_unit,
            rules=list(self.rules) or None,
        )
        synthesizer.fit(frame)
        _show_summary(
            synthesizer.get_column_summary(), "--unit or --no-unit" if self.is_private else _OVERRIDES
        )
        if self.is_private:
            say("Column names, types and formats count as public. Each run spends the budget anew.")
            if self.unit is None:
                say(
                    "The rows were checked for repeated people, which is not private. To skip that, give --unit "
                    "or --no-unit."
                )
            n_rows = synthesizer.get_privacy_ledger().attrs["rows"]
        return synthesizer, n_rows

    def _fit_sequences(self, frame: Any, build: Callable[..., Any]) -> Any:
        synthesizer = build("NoGAN2Sequential", public_columns=self.public_columns)
        synthesizer.fit(frame)
        context = ", ".join(synthesizer.get_context_columns()) or "none"
        say(f"Fitted as sequences. Columns that stay the same along each: {context}.")
        _show_parts(synthesizer)
        return synthesizer

    def _fit_related(self, tables: Any, build: Callable[..., Any]) -> Any:
        from sdv_nogan2.cli.source import by_table

        synthesizer = build("NoGAN2MultiTable", keep_tables=list(self.keep_tables))
        for name, columns in by_table("--public", self.public_columns or (), tables).items():
            if columns:
                synthesizer.set_table_parameters(name, {"public_columns": columns})
        synthesizer.fit(tables)
        _show_parts(synthesizer)
        if self.keep_tables:
            say(f"Kept as they are, real rows and all: {', '.join(self.keep_tables)}.")
        return synthesizer


def _show_parts(synthesizer: Any) -> None:
    """Whom a model of sequences or of related tables protects, what it makes up, and the rules that it keeps."""
    tables = synthesizer.get_table_summary().set_index("Table")
    sizes = tables["Rows"][tables["Belongs to"].isna()]
    roots = ", ".join(f"{n_rows:,} {name}" for name, n_rows in sizes.items())
    whom = "each row" if synthesizer.unit is False else f"{roots}, each with all its rows"
    say(f"Protecting {whom} (override with --no-unit or --public).")
    for table, column, treatment, reason in synthesizer.get_made_up_columns().itertuples(index=False):
        say_item(f"{treatment}: {table}.{column} ({reason})")
    if len(rules := synthesizer.get_rules()):
        say("Rules that are kept:")
        for table, rule in rules.itertuples(index=False):
            say_item(f"{table}: {rule}")


def _show_summary(summary: Any, overrides: str) -> None:
    """Columns that were treated alike, for one reason, share a line."""
    say(f"Protecting {summary.attrs['unit']}.\nColumns (override with {overrides}):")
    for (treatment, reason), names in summary.groupby(["Treatment", "Reason"])["Column"]:
        say_item(f"{treatment}: {', '.join(map(str, names))} ({reason})")


def fit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add TABLE and every option of fitting. The command gets them as one `FitRequest`, `request`."""

    @wraps(command)
    def with_request(**values: Any) -> Any:
        request = FitRequest(**{field.name: values.pop(field.name) for field in fields(FitRequest)})
        return command(request=request, **values)

    decorated = options.people_options(options.reading_options(with_request))
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
