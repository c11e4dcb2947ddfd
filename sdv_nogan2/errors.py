"""The errors that every layer raises for something the user can put right, and the warning of a faulty sample.

A mistake has a class of its own where SDV has one for it. `synthesizers/sdv_errors.py` pairs them.
"""


class InputError(ValueError):
    """The `ValueError` for input that you can put right. Its message names the column, the value and the remedy.

    Example:
        >>> import pandas as pd
        >>> from sdv_nogan2 import InputError, rake
        >>> try:
        ...     rake(pd.DataFrame({"sex": ["F", "M"]}), {})
        ... except InputError as error:
        ...     print(error)
        There are no totals. Give some, such as {'sex': {'F': 510, 'M': 490}}.
    """


class MismatchError(InputError):
    """The rows are not as the metadata describes them. `faults` has a sentence or two for each difference."""

    def __init__(self, *faults: str) -> None:
        super().__init__(*faults)
        self.faults = list(faults)

    def __str__(self) -> str:
        return "\n".join(["The data does not match the metadata:", *self.faults])


class MetadataError(InputError):
    """The metadata lacks a table that a call names, or has more tables than the synthesizer takes."""


class UnmetConditionsError(InputError):
    """No row could be drawn that meets both the conditions and the constraints."""


class LaterFormatError(InputError):
    """A file was saved in a format that this release does not know."""


class SampleWarning(UserWarning):
    """A fit's trial sample differs grossly from the real table."""
