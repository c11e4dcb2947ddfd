"""Where a database is. This module needs no driver, so that any input or output can be tested cheaply."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from sdv_nogan2.errors import InputError

SQLITE_SUFFIXES = (".sqlite", ".sqlite3", ".db", ".db3")
_SQLITE_HEADER = b"SQLite format 3\0"
_URL = re.compile(r"([A-Za-z]\w+)(?:\+\w+)?://(.*)", re.DOTALL)
_DIALECTS = {"sqlite": "sqlite", "postgresql": "postgresql", "postgres": "postgresql"}


@dataclass(frozen=True)
class DatabaseAddress:
    """It prints with no password."""

    dialect: str
    location: str = field(repr=False)  # the path of a file, or all that follows "://" in a server's URL

    @property
    def path(self) -> Path | None:
        """Of a database that is a file."""
        return Path(self.location) if self.dialect == "sqlite" else None

    @property
    def name(self) -> str:
        """For a title: it tells nothing of the server or the user."""
        return Path(str(self)).name

    def __str__(self) -> str:
        if self.dialect == "sqlite":
            return self.location
        # Options go too, since one may be the password. They go first, since that may hold an @.
        place = re.sub(r"\?\w+=.*", "", self.location, flags=re.DOTALL)
        if "@" in self.location and "@" not in place:
            place = place.partition(":")[0]
        return f"{self.dialect}://{place.rpartition('@')[2]}"


def without_passwords(message: str) -> str:
    """For a message that may quote a URL which was given in the wrong place."""
    message = re.sub(r"(\w:/+)[^\s/:]*:\S*@", r"\1", message)
    return re.sub(r"(?<=password=)[^\s&]+", "***", message)


def find_database(place: "str | Path | DatabaseAddress") -> DatabaseAddress | None:
    """The database that a URL, a file's suffix or its first bytes stand for. None for any other file or folder."""
    if isinstance(place, DatabaseAddress):
        return place
    if url := _URL.match(str(place)):
        return _from_url(url[1].lower(), url[2])
    path = Path(place)
    if path.is_dir():
        return None
    if path.suffix.lower() in SQLITE_SUFFIXES or _begins_as_sqlite(path):
        return DatabaseAddress("sqlite", str(path))
    return None


def database_at(place: "str | Path | DatabaseAddress") -> DatabaseAddress:
    """`find_database`, where nothing else could be meant."""
    address = find_database(place) or DatabaseAddress("sqlite", str(place))
    # A mistyped URL must not be taken for a file's name, which errors quote.
    if address.path and re.search(r"\bpassword\s*=|\w\w:.*@", address.location):
        raise InputError("That is no database URL. Give one such as postgresql://user@localhost/shop.")
    return address


def _from_url(scheme: str, location: str) -> DatabaseAddress:
    if scheme not in _DIALECTS:
        raise InputError(
            f"A URL that begins {scheme}:// cannot be used. Give a SQLite file, or postgresql://."
        )
    if scheme == "sqlite":
        location = location.removeprefix("/")
    return DatabaseAddress(_DIALECTS[scheme], location)


def _begins_as_sqlite(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
