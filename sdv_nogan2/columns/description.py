"""What is known of a column before its values are modelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

ColumnMetadata = Mapping[str, Any]
"""A column as SDV's metadata has it. The model reads it once, into a `Description`."""


@dataclass(frozen=True)
class Description:
    sdtype: str | None = None  # None leaves it to the values
    labels: list[Any] | None = None  # in their order, if the user listed them
    datetime_format: str | None = None
    representation: str = "float"  # SDV's computer representation, such as "uint8"
    decimal_mark: str | None = None  # set for numbers that are text, among markers such as "n/a"
    increment: int = 0  # if not 0, every value is a multiple of it
    is_rounded: bool = False  # to its decimal places, whatever `enforce_rounding` says
    is_public: bool = False  # it needs no protection
    names_things: bool = False  # products or places, which belong to nobody
    is_declared: bool = False  # a rule of the user's names it
    is_computed: bool = False  # something gives it already, so no rule that is found may
    is_time_of_day: bool = False  # in seconds
    is_in_utc: bool = False  # its zone is set aside

    @classmethod
    def read(cls, metadata: ColumnMetadata) -> "Description":
        return cls(
            sdtype=metadata.get("sdtype"),
            labels=metadata.get("range_values"),
            datetime_format=metadata.get("datetime_format"),
            representation=metadata.get("computer_representation", "Float").lower(),
            decimal_mark=metadata.get("decimal_mark"),
            is_rounded="decimal_places" in metadata,
        )


def read_descriptions(columns: Mapping[str, ColumnMetadata]) -> dict[str, Description]:
    return {name: Description.read(metadata) for name, metadata in columns.items()}
