"""Groups of SDV's sdtypes."""

from typing import Any

MODELLED_SDTYPES = ("categorical", "boolean", "ordinal", "numerical", "datetime")
"""Their values are modelled. A column of any other sdtype is made up."""

PLACE_SDTYPES = ("city", "postcode")
"""Personal to SDV, though many people share each."""

LONG_NUMBER_SDTYPES = ("phone_number", "ssn", "credit_card_number")
"""The personal details that a table may hold as numbers."""


def metadata_for(sdtype: str) -> dict[str, Any]:
    """A column's entry in SDV's metadata."""
    if sdtype in (*MODELLED_SDTYPES, "id"):
        return {"sdtype": sdtype}
    return {"sdtype": sdtype, "pii": True}
