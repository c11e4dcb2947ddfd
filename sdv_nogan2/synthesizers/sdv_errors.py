"""Errors that can be caught as an `InputError`, and also as what SDV raises for the same mistake."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from rdt.errors import InvalidConfigError
from sdv.errors import InvalidDataError, SynthesizerInputError, VersionError
from sdv.metadata.errors import InvalidMetadataError

from sdv_nogan2.errors import InputError, LaterFormatError, MetadataError, MismatchError, UnmetConditionsError
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError


class SDVInputError(InputError, SynthesizerInputError):
    """An argument is wrong."""


class SDVDataError(InvalidDataError, InputError):
    """The rows are not as the metadata describes them."""

    def __init__(self, *faults: str) -> None:
        super().__init__(list(faults))


class SDVMetadataError(InputError, InvalidMetadataError):
    """The metadata does not suit the call."""


class SDVConditionsError(InputError, ConstraintNotMetError):
    """No row meets both the conditions and the constraints."""


class SDVVersionError(InputError, VersionError):
    """A file was saved by a later release."""


class SDVTransformerError(SDVInputError, InvalidConfigError):
    """A transformer does not suit its column."""


_COUNTERPARTS: dict[type, type[InputError]] = {
    InputError: SDVInputError,
    MismatchError: SDVDataError,
    MetadataError: SDVMetadataError,
    UnmetConditionsError: SDVConditionsError,
    LaterFormatError: SDVVersionError,
}


def with_sdv_errors(function: Callable[..., Any]) -> Callable[..., Any]:
    """The model imports no SDV, so its errors take on SDV's classes here, on their way out."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except InputError as error:
            if type(error) not in _COUNTERPARTS:
                raise
            counterpart = _COUNTERPARTS[type(error)](*error.args)
            raise counterpart.with_traceback(error.__traceback__) from error.__cause__

    return call
