"""What is known of a column before its values are modelled."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sdv_nogan2.columns.reading import Reading
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES

ColumnMetadata = Mapping[str, Any]
"""A column as SDV's metadata has it. The model reads it once, into a `Description`."""


@dataclass(frozen=True)
class Description:
    """What the metadata, the user's rules and the search for people say of one column."""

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
    is_pii: bool = True  # only an sdtype that is not modelled heeds it
    regex_format: str | None = None  # of ids that are made up

    @classmethod
    def read(cls, metadata: ColumnMetadata) -> "Description":
        """From a column's entry in SDV's metadata."""
        return cls(
            sdtype=metadata.get("sdtype"),
            labels=metadata.get("range_values"),
            datetime_format=metadata.get("datetime_format"),
            representation=metadata.get("computer_representation", "Float").lower(),
            decimal_mark=metadata.get("decimal_mark"),
            is_rounded="decimal_places" in metadata,
            is_pii=metadata.get("pii", True),
            regex_format=metadata.get("regex_format"),
        )

    @classmethod
    def of(cls, reading: Reading) -> "Description":
        """Of a column that is to be modelled as what its values are."""
        decimal_mark = reading.decimal_mark if reading.kind == "amount" else None
        return cls(reading.sdtype, datetime_format=reading.datetime_format, decimal_mark=decimal_mark)

    @property
    def is_made_up(self) -> bool:
        """Whether the metadata has it replaced: as an id, or as personal information."""
        return self.sdtype == "id" or (self.sdtype not in MODELLED_SDTYPES and self.is_pii)


def read_descriptions(columns: Mapping[str, ColumnMetadata]) -> dict[str, Description]:
    return {name: Description.read(metadata) for name, metadata in columns.items()}
