"""What a database declares of its tables, as plain data that needs no driver and can be saved as JSON."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

ColumnKind = Literal[
    "integer",
    "decimal",
    "float",
    "boolean",
    "date",
    "datetime",
    "time",
    "text",
    "uuid",
    "json",
    "binary",
    "other",
]
"""What a DataFrame holds for a column. Numbers, booleans, dates and datetimes have pandas' own dtypes, and binary is
`bytes`. The rest is text: "other" is the database's spelling of a type such as an array, an interval or a point."""


@dataclass(frozen=True)
class ColumnSchema:
    name: str
    kind: ColumnKind = "text"
    not_null: bool = False
    length: int | None = None  # the most characters
    precision: int | None = None  # the most digits of a decimal
    scale: int | None = None  # how many of those follow the point
    bits: int | None = None  # of a signed integer
    labels: tuple[str, ...] = ()  # of an enum
    is_generated: bool = False  # the database computes it, so its values are read but never written
    declared: str = ""  # the type, in the database's words
    spelling: tuple[tuple[str, ...], ...] | None = None  # of dates that are stored as text
    has_infinity: bool = False  # PostgreSQL's dates without end, which are read as the years 1 and 9999


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]  # its primary key, or one of its unique keys


@dataclass(frozen=True)
class UniqueKey:
    """An index on expressions, such as lower(email), lists the columns that they use."""

    columns: tuple[str, ...]
    where: str | None = None  # SQL for the rows that a partial index covers


@dataclass(frozen=True)
class CheckConstraint:
    sql: str  # the condition, in the database's dialect
    name: str | None = None


@dataclass(frozen=True)
class TableSchema:
    name: str  # outside PostgreSQL's "public", it begins with the namespace and a dot
    columns: tuple[ColumnSchema, ...]
    primary_key: tuple[str, ...] = ()
    unique_keys: tuple[UniqueKey, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    checks: tuple[CheckConstraint, ...] = ()
    namespace: str | None = None
    share: float = 1.0  # of its rows that were read, where the database was too large to read whole

    def column(self, name: str) -> ColumnSchema:
        return {column.name: column for column in self.columns}[name]


@dataclass(frozen=True)
class Definition:
    """The statement that creates one table, index, view, trigger or the like."""

    kind: str
    name: str
    sql: str
    follows_rows: bool = False  # it is run after the load, which it would otherwise slow or rewrite


@dataclass(frozen=True)
class DatabaseSchema:
    """The tables, keys and constraints of a database, and the statements that create it. It holds no row.

    `read_database` gives one, and `write_database` takes it.

    Attributes:
        tables: For each table, its `name`, `columns`, `primary_key`, `unique_keys`, `foreign_keys` and `checks`.
        dialect: "sqlite" or "postgresql", in which the checks and definitions are written.
        definitions: The statements that create its tables, indexes, views, triggers and the like.

    Example:
        >>> from sdv_nogan2 import DatabaseSchema
        >>> towns = {"name": "towns", "columns": [{"name": "code", "length": 3}], "primary_key": ["code"]}
        >>> DatabaseSchema.from_dict({"tables": [towns]}).by_name["towns"].primary_key
        ('code',)
    """

    tables: tuple[TableSchema, ...]
    dialect: str | None = None
    definitions: tuple[Definition, ...] = ()

    @property
    def by_name(self) -> dict[str, TableSchema]:
        """Each table under its name.

        :meta private:
        """
        return {table.name: table for table in self.tables}

    def to_dict(self) -> dict[str, Any]:
        """Turn it into data that JSON can hold.

        Returns:
            What `from_dict` takes.

        Example:
            >>> from sdv_nogan2 import DatabaseSchema
            >>> DatabaseSchema((), "sqlite").to_dict()["dialect"]
            'sqlite'
        """
        return asdict(self)

    @classmethod
    def from_dict(cls, content: Mapping[str, Any]) -> "DatabaseSchema":
        """Build one from plain data.

        Args:
            content: As `to_dict` gives it. Fields that have defaults may be left out.

        Returns:
            The schema.

        Example:
            >>> from sdv_nogan2 import DatabaseSchema
            >>> DatabaseSchema.from_dict({"tables": [], "dialect": "sqlite"}).dialect
            'sqlite'
        """
        return _build(cls, content)


_RECORD_OF_FIELD: dict[tuple[type, str], type] = {
    (DatabaseSchema, "tables"): TableSchema,
    (DatabaseSchema, "definitions"): Definition,
    (TableSchema, "columns"): ColumnSchema,
    (TableSchema, "unique_keys"): UniqueKey,
    (TableSchema, "foreign_keys"): ForeignKey,
    (TableSchema, "checks"): CheckConstraint,
}


def _build(record: Any, content: Any) -> Any:
    """JSON's lists as tuples, and its objects as the `record`."""
    if isinstance(content, list | tuple):
        return tuple(_build(record, item) for item in content)
    if not isinstance(content, Mapping):
        return content
    fields = {name: _build(_RECORD_OF_FIELD.get((record, name)), value) for name, value in content.items()}
    return record(**fields)
