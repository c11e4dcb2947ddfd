"""Each kind of database is a package with a `source` and a `target`, which is imported only when it is needed."""

from contextlib import AbstractContextManager
from importlib import import_module
from types import ModuleType

from sdv_nogan2.common.database_address import DatabaseAddress
from sdv_nogan2.files.databases.load import Load
from sdv_nogan2.files.databases.snapshot import Snapshot


def snapshot_of(address: DatabaseAddress) -> AbstractContextManager[Snapshot]:
    return _module(address, "source").snapshot_of(address)


def check_target(address: DatabaseAddress) -> None:
    """Refuse a database that holds anything, or cannot be written. Cheap, so call it before long work."""
    _module(address, "target").check_target(address)


def load_into(address: DatabaseAddress) -> AbstractContextManager[Load]:
    """The load takes effect if the block ends well, and leaves no trace otherwise."""
    return _module(address, "target").load_into(address)


def _module(address: DatabaseAddress, side: str) -> ModuleType:
    return import_module(f"{__package__}.{address.dialect}.{side}")
