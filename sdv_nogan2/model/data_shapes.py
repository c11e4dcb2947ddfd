"""The shapes that data comes in. Each has synthesizers of its own."""

from enum import Enum


class DataShape(Enum):
    """The values are for messages."""

    TABLE = "a table of rows"
    SEQUENCES = "sequences"
    RELATED = "related tables"
