"""The options that choose a synthesizer, and the fit that `synthesize` and `fit` share."""

from __future__ import annotations

import json
import sys
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.errors import InputError

_DOMAIN_EXAMPLE = '{"age": {"min": 0, "max": 110}, "sex": ["f", "m"]}'
_OPTIONS = (
    click.argument("table", type=options.EXISTING_PATH),
    options.metadata_option,
    click.option(
        "--save-metadata", type=options.NEW_PATH, help="Write the metadata here as JSON, to edit and reuse."
    ),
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
        help=f"With --epsilon: public ranges and labels as JSON, such as {_DOMAIN_EXAMPLE}.  "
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
_OVERRIDES = "--unit, --no-unit or --public"
_ONLY_WITH_EPSILON = {"delta": "--delta", "domain": "--domain", "max_rows_per_unit": "--max-rows-per-unit"}
_NEVER_WITH_EPSILON = {"privacy": "--privacy", "public_columns": "--public", "loss": "--loss"}


@dataclass(frozen=True)
class FitRequest:
    """What the user asked to fit, and how."""

    table: Path
    metadata_path: Path | None
    save_metadata: Path | None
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

    @property
    def inputs(self) -> list[Path | None]:
        return [self.table, self.metadata_path, self.domain, *self.marginals]

    def fit(self, output: Path) -> tuple[Any, int]:
        """The fitted synthesizer, and the number of rows in the table: a noisy one, with --epsilon."""
        import sdv_nogan2
        from sdv_nogan2.cli import metadata as metadata_files
        from sdv_nogan2.files import check_output, count_parquet_rows, is_parquet

        if self.save_metadata is not None:
            check_output(self.save_metadata, self.inputs)
            if self.save_metadata.resolve() == output.resolve():
                raise click.UsageError(
                    f"--save-metadata and --output are both {output}. Give each its own file."
                )
        # Files of totals share the table's spelling, but not its layout.
        spelling = {name: value for name, value in self.reading.items() if name in ("encoding", "decimal")}
        marginals = [options.read_flat(path, spelling) for path in self.marginals]
        if self.is_private:
            frame, metadata = self._read_privately()
        else:
            frame, metadata = options.read_with_metadata(
                self.table, self.metadata_path, self.reading, MOST_CELLS
            )
        n_rows = count_parquet_rows(self.table) if is_parquet(self.table) else len(frame)
        if len(frame) < n_rows:
            say(f"Fitting on {len(frame):,} of the {n_rows:,} rows, drawn at random.")
        if self.save_metadata is not None:
            metadata_files.save(metadata, self.save_metadata)
            say(f"Wrote {self.save_metadata}")

        chosen = {
            "privacy": self.privacy,
            "unit": self.unit,
            "public_columns": self.public_columns,
            "loss": self.loss,
            "marginals": marginals or None,
            "beta": self.beta,
            "epsilon": self.epsilon,
            "delta": self.delta,
            "domain": self.domain and _read_domain(self.domain, frame, metadata),
            "max_rows_per_unit": self.max_rows_per_unit,
            "rules": list(self.rules) or None,
        }
        kind = "DPNoGAN2" if self.is_private else "NoGAN2" if self.method == "nogan2" else "BetaIPF"
        synthesizer = getattr(sdv_nogan2, f"{kind}Synthesizer")(
            metadata,
            random_state=self.seed,
            n_jobs=self.jobs,
            verbose=sys.stderr.isatty(),
            **{name: value for name, value in chosen.items() if value is not None},
        )
        synthesizer.fit(frame)
        _show_summary(
            synthesizer.get_column_summary(), "--unit or --no-unit" if self.is_private else _OVERRIDES
        )
        if self.is_private:
            say("Column names, types and formats count as public. Each run spends the budget anew.")
            if self.metadata_path is None:
                say(
                    "The types were detected from the rows, outside the guarantee. Give --metadata to fix them."
                )
            n_rows = synthesizer.get_privacy_ledger().attrs["rows"]
        return synthesizer, n_rows

    def _read_privately(self) -> tuple[Any, Any]:
        """The table and its metadata. Every row is read, since in a sample one unit would push another out."""
        from sdv_nogan2.cli import metadata as metadata_files
        from sdv_nogan2.files import is_parquet

        # The spelling is learnt from the cells.
        reading = {name: value for name, value in self.reading.items() if name != "spelling"}
        if self.metadata_path is None:
            return options.read_with_metadata(self.table, None, reading)
        if "date_format" in reading:
            raise click.UsageError(
                "--date-format does not go with --epsilon and --metadata. Give each date a datetime_format there."
            )
        metadata = metadata_files.load(self.metadata_path)

        from sdv_nogan2.private import dtypes
        from sdv_nogan2.synthesizers.dp_nogan2 import types_alone

        (table,) = metadata.tables.values()
        frame = options.read_flat(self.table, reading | {"text": list(table.columns)})
        if is_parquet(self.table):
            return dtypes.by_schema(frame), types_alone(metadata)
        return dtypes.by_metadata(frame, table.columns, reading.get("decimal", ".")), types_alone(metadata)


def _read_domain(path: Path, frame: Any, metadata: Any) -> dict[str, Any]:
    """JSON has no tuples, so a range is an object. Where the table's labels are text, so are the domain's."""
    from sdv_nogan2.private.keys import text_of

    try:
        domain = dict(json.loads(path.read_text(encoding="utf-8-sig")).items())
    except (ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is not a JSON object ({error}). Write such as {_DOMAIN_EXAMPLE}."
        ) from error
    (table,) = metadata.tables.values()
    for name, known in domain.items():
        sdtype = table.columns.get(name, {}).get("sdtype")
        if (
            isinstance(known, dict)
            and set(known) == {"min", "max"}
            and sdtype in (None, "numerical", "datetime")
        ):
            domain[name] = known["min"], known["max"]
        elif not isinstance(known, list) or sdtype == "datetime":
            raise InputError(
                f"In {path}, {name!r} has {known!r}. Give a number or a date its min and max, and a category "
                f"its labels, as in {_DOMAIN_EXAMPLE}."
            )
        elif sdtype not in (None, "numerical") and name in frame and frame[name].dtype == object:
            domain[name] = list(map(text_of, known))
    return domain


def _show_summary(summary: Any, overrides: str) -> None:
    """Columns that were treated alike, for one reason, share a line."""
    say(f"Protecting {summary.attrs['unit']}.\nColumns (override with {overrides}):")
    for (treatment, reason), names in summary.groupby(["Treatment", "Reason"])["Column"]:
        line = f"{treatment}: {', '.join(map(str, names))} ({reason})"
        say(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    "))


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
