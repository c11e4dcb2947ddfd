"""Output that appears whole or not at all, and never over an input."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sdv_nogan2.errors import InputError
from sdv_nogan2.files.packing import STANDARD_STREAM

Inputs = Iterable[str | Path | None]


def check_output(path: str | Path, inputs: Inputs = ()) -> None:
    """Refuse a path that cannot or must not be written. Cheap, so call it before long work."""
    if Path(path) == STANDARD_STREAM:
        return
    target = Path(path).resolve()
    places = list(filter(Path.exists, (target, *target.parents)))
    for source in inputs:
        if source and Path(source).exists() and any(place.samefile(source) for place in places):
            raise InputError(f"Writing {path} would change the input {source}. Choose another output.")
    if not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}, or it is read-only.")
    is_empty_folder = target.is_dir() and not any(target.iterdir())
    if target.exists() and not target.is_file() and not is_empty_folder:
        raise InputError(f"Cannot write {path}: it is not a plain file or an empty folder. Choose another.")


@contextmanager
def whole_or_nothing(path: str | Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block ends well and vanishes otherwise.

    The temporary path has the same name and does not exist yet; make a file or a folder of it. A
    folder that holds anything is never replaced. The path "-" is standard output.
    """
    if Path(path) == STANDARD_STREAM:
        with TemporaryDirectory() as folder:
            temporary = Path(folder) / "output.csv"
            yield temporary
            with temporary.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
        return
    check_output(path, inputs)
    target = Path(path).resolve()
    # Beside the target, because a rename is atomic only within one file system.
    with TemporaryDirectory(prefix=".partial-", dir=target.parent) as folder:
        temporary = Path(folder) / Path(path).name
        yield temporary
        # Otherwise a power cut could keep the new name and lose the content.
        for written in filter(Path.is_file, Path(folder).rglob("*")):
            with written.open("rb+") as content:
                os.fsync(content.fileno())
        if target.is_file():
            temporary.chmod(target.stat().st_mode)
        elif target.is_dir():
            target.rmdir()
        temporary.replace(target)
