"""The choices that settle a file which can be read in more than one way."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from sdv_nogan2.common.arguments import check_whole
from sdv_nogan2.errors import InputError

# Whatever a reader skips or reinterprets is reported here, so that nothing happens unseen.
notes = logging.getLogger("sdv_nogan2.files")


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the command-line option of the same name. None means "as the file shows"."""

    format: str | None = None
    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    date_format: Sequence[str] = ()
    skip_rows: int | None = None
    skip_footer: int | None = None
    header_rows: int | None = None
    sheet: str | None = None
    missing: Sequence[str] = ()
    text: Sequence[str] = ()
    # Not options, but what metadata says. Labels are text, unless all are plain numbers or booleans.
    labels: Sequence[str] = ()
    quantities: Sequence[str] = ()
    # In control totals, 51% and 5+ mean more than their numbers, so a column with such a cell stays text.
    are_totals: bool = False

    def __post_init__(self) -> None:
        for name in ("date_format", "missing", "text", "labels", "quantities"):
            if isinstance(getattr(self, name), str):
                object.__setattr__(self, name, (getattr(self, name),))
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator.encode()) != 1 or self.separator in '"\r\n'):
            raise InputError(f"--separator must be one ASCII character, or 'tab', not {self.separator!r}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        for name in ("skip_rows", "skip_footer", "header_rows"):
            check_whole(f"--{name.replace('_', '-')}", getattr(self, name), 0, optional=True)

    @property
    def n_header_rows(self) -> int:
        return 1 if self.header_rows is None else self.header_rows
