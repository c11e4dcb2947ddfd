"""The options that say how large a sample is and where it goes, which `synthesize` and `sample` share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sdv_nogan2.cli import options
from sdv_nogan2.cli.messages import say
from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.model.data_shapes import DataShape

if TYPE_CHECKING:
    import pandas as pd

    from sdv_nogan2.cli.layout import FileLayout
    from sdv_nogan2.model.fitted.sequences import FittedSequences

_OPTIONS = (
    click.option(
        "-o",
        "--output",
        required=True,
        type=options.NEW_PLACE,
        help="File to write, such as .csv, .csv.gz, .parquet, .xlsx or .dta; - for CSV on standard output. "
        "For related tables, a new folder or an .xlsx. For a new or empty database, a .sqlite file or a "
        "postgresql:// URL.",
    ),
    click.option("--rows", type=click.IntRange(0), metavar="N", help="Rows to make, of one table."),
    click.option("--sequences", type=click.IntRange(1), metavar="N", help="Sequences to make."),
    click.option(
        "--scale",
        type=click.FloatRange(0, min_open=True),
        metavar="X",
        help="Size of related tables or sequences, as a multiple of the real ones.  [default: 1]",
    ),
    click.option(
        "--plain", is_flag=True, help="Write commas, decimal points and ISO dates, not the input's spelling."
    ),
)
_SIZES = {
    DataShape.TABLE: ["rows"],
    DataShape.SEQUENCES: ["sequences", "scale", "rows"],
    DataShape.RELATED: ["scale"],
}


@dataclass(frozen=True)
class SampleRequest:
    output: options.Place
    rows: int | None
    sequences: int | None
    scale: float | None
    plain: bool

    def check(self, shape: DataShape, layout: FileLayout, inputs: Iterable[Path | None] = ()) -> None:
        """Cheap, so call it before long work."""
        from sdv_nogan2.files import check_output, check_set_output, check_table_output
        from sdv_nogan2.files.databases.dialects import check_target

        given = [name for name in _SIZES[DataShape.SEQUENCES] if getattr(self, name) is not None]
        allowed = " or ".join(f"--{name}" for name in _SIZES[shape])
        for name in given:
            if name not in _SIZES[shape]:
                raise click.UsageError(f"--{name} does not apply to {shape.value}. Give {allowed}.")
        if len(given) > 1:
            raise click.UsageError(f"--{given[0]} and --{given[1]} both set the size. Give one of them.")
        if not math.isfinite(self.scale or 1):
            raise click.UsageError(f"--scale is {self.scale}. Give a finite number.")
        if isinstance(self.output, DatabaseAddress):
            if self.output.path is not None:
                check_output(self.output.path, inputs)
            check_target(self.output)
        elif _is_set(shape, layout, self.output):
            check_set_output(self.output, layout.endings, inputs)
        else:
            check_table_output(self.output, inputs, self.rows or 0)

    def write(self, fitted: Any, layout: FileLayout, watch: Callable[[Any], None] | None = None) -> None:
        """`fitted` is the result of a fit, of any shape. `watch` is shown each part on its way to the file."""
        from sdv_nogan2.files import write_chunks, write_set

        self.check(fitted.shape, layout)
        spellings = {} if self.plain else layout.spellings
        if isinstance(self.output, DatabaseAddress):
            from sdv_nogan2.cli.database_output import load_sample

            chunks = _watched(self._sets(fitted, layout.endings or [Path(self.output.name).stem]), watch)
            self._say_counts(load_sample(chunks, self.output, fitted))
        elif _is_set(fitted.shape, layout, self.output):
            chunks = _watched(self._sets(fitted, layout.endings), watch)
            self._say_counts(write_set(chunks, self.output, layout.endings, spellings))
        else:
            spelling = next(iter(spellings.values()), None)
            n_rows = write_chunks(_watched(self._frames(fitted), watch), self.output, spelling=spelling)
            say(f"Wrote {n_rows:,} rows to {self.output}")

    def _say_counts(self, counts: dict[str, int]) -> None:
        sizes = ", ".join(f"{n_rows:,} rows of {name}" for name, n_rows in counts.items())
        say(f"Wrote {self.output}: {sizes}")

    def _sets(self, fitted: Any, names: Iterable[str]) -> Iterator[dict[str, pd.DataFrame]]:
        """The sample a part at a time, as tables by name. A lone table takes the one of `names`."""
        from sdv_nogan2.model.related.folders import kept_once

        if fitted.shape is DataShape.RELATED:
            return kept_once(fitted.chunks(self.scale or 1.0), fitted.kept)
        return (dict.fromkeys(names, frame) for frame in self._frames(fitted))

    def _frames(self, fitted: Any) -> Iterator[pd.DataFrame]:
        """The sample of a lone table, a part at a time."""
        if fitted.shape is DataShape.TABLE:
            return fitted.chunks(self.rows)
        if self.rows is not None:
            return _first_rows(fitted, self.rows)
        n_scaled = max(round((self.scale or 1) * fitted.n_sequences), 1)
        return fitted.chunks(self.sequences or n_scaled)


def _is_set(shape: DataShape, layout: FileLayout, output: Path) -> bool:
    """A folder of one table gives a folder too, unless the output names a format."""
    from sdv_nogan2.files import ending_of

    return shape is DataShape.RELATED or bool(layout.endings and not ending_of(output))


def _watched(parts: Iterator[Any], watch: Callable[[Any], None] | None) -> Iterator[Any]:
    for part in parts:
        if watch is not None:
            watch(part)
        yield part


def _first_rows(fitted: FittedSequences, n_rows: int) -> Iterator[pd.DataFrame]:
    """Whole sequences, but for the last."""
    n_left = n_rows
    while True:
        for frame in fitted.chunks(int(n_left / fitted.mean_length) + 1):
            yield frame.head(n_left)
            n_left -= len(frame)
            if n_left <= 0:
                return


def sample_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add every option of sampling. The command gets them as one `SampleRequest`, `wanted`."""

    @wraps(command)
    def with_request(**values: Any) -> Any:
        wanted = SampleRequest(**{field.name: values.pop(field.name) for field in fields(SampleRequest)})
        return command(wanted=wanted, **values)

    for option in reversed(_OPTIONS):
        option(with_request)
    return with_request
