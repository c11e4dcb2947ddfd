"""What the user sees when something is wrong or worth knowing: plain lines, and no traceback."""

import logging
import os
import re
import signal
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from sdv_nogan2.common.database_address import without_passwords
from sdv_nogan2.errors import InputError

DEBUG_VARIABLE = "SDV_NOGAN2_DEBUG"
INTERRUPTED = 130
_DETAILS = "sdv_nogan2.details"
# SDV's advice to its Python callers, which a command has no way to follow.
_PYTHON_ADVICE = "We strongly recommend saving the metadata"
# The library's remedies name its arguments, some with the option in brackets after them.
_OPTIONS = {
    "keep_tables": "--keep-table",
    "unit=False": "--no-unit",
    "public_columns": "--public",
    "preserve": "--preserve",
    "sdv.utils.drop_unknown_references(data, metadata)": "--drop-orphans",
}


def say(message: str) -> None:
    """Print to standard error, where all progress and notes go."""
    click.echo(message, err=True)


def show_details(are_shown: bool) -> None:
    """Whether the running command prints its long lists. It does unless it is told otherwise."""
    click.get_current_context().meta[_DETAILS] = are_shown


def shows_details() -> bool:
    context = click.get_current_context(silent=True)
    return context is None or context.meta.get(_DETAILS, True)


def say_item(line: str) -> None:
    """An entry of a list under a heading."""
    say(textwrap.fill(line, 100, initial_indent="  ", subsequent_indent="    "))


class PlainErrorGroup(click.Group):
    """A group whose commands end every failure with a message and an exit status."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except SystemExit as stop:
            if stop.code == INTERRUPTED:
                # Partial output is gone by now, and an orderly exit would wait for every busy thread.
                os._exit(INTERRUPTED)
            raise

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _plain_notes(), _termination_as_interrupt():
                return super().invoke(ctx)
        except click.ClickException as error:
            message = error.format_message()
            if message == without_passwords(message):
                raise
            raise click.UsageError(without_passwords(message)) from None
        except (click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if os.environ.get(DEBUG_VARIABLE):
                raise
            # Ctrl-C inside compiled code surfaces as the cause of another error.
            if any(isinstance(cause, KeyboardInterrupt) for cause in _causes(error)):
                say("\nInterrupted.")
                ctx.exit(INTERRUPTED)
            raise click.ClickException(without_passwords(in_options(_describe(error)))) from error


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def in_options(message: str) -> str:
    """With the names of the commands' options in place of the library's arguments."""
    for argument, option in _OPTIONS.items():
        message = re.sub(rf"(?<!\S){re.escape(argument)}(?![\w=])( \({option}\))?", option, message)
    return message


def _describe(error: BaseException) -> str:
    # SDV raises sampling errors again under its own text, which hides ours.
    for cause in _causes(error):
        if isinstance(cause, InputError):
            return str(cause)
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer rows or columns, or give the table as Parquet."
    if isinstance(error, OSError):
        return f"{error.strerror}: {error.filename}" if error.filename else str(error)
    if type(error).__module__.partition(".")[0] in ("sdv", "rdt", "sdmetrics"):
        return str(error).strip()
    return f"Unexpected {type(error).__name__}: {error}\nSet {DEBUG_VARIABLE}=1 to see where it arose."


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(f"Note: {record.getMessage()}")


@contextmanager
def held_back(category: type[Warning]) -> Iterator[list[str]]:
    """Gather the warnings of one kind, to be said later. Others are shown at once."""
    held: list[str] = []
    show_at_once = warnings.showwarning

    def show(message: Warning | str, *others: Any, **options: Any) -> None:
        if isinstance(message, category):
            held.append(in_options(str(message)))
        else:
            show_at_once(message, *others, **options)

    warnings.showwarning = show
    try:
        yield held
    finally:
        warnings.showwarning = show_at_once


@contextmanager
def _plain_notes() -> Iterator[None]:
    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        say(f"Warning: {in_options(str(message))}")

    logger = logging.getLogger("sdv_nogan2")
    handler = _NoteHandler(logging.WARNING)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            warnings.filterwarnings("ignore", _PYTHON_ADVICE)
            warnings.simplefilter("ignore", FutureWarning)
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Unwind on SIGTERM as on Ctrl-C, so that partial output is removed."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
