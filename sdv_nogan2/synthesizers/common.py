"""The calls that are the same for every synthesizer, whatever the shape of its data."""

import inspect
import warnings
from pathlib import Path
from typing import Any

from sdv.errors import NotFittedError, RefitWarning

from sdv_nogan2.arguments import check_between, check_whole
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.synthesizers.arguments import ignore_network_arguments
from sdv_nogan2.synthesizers.sdv_private import Bookkeeping


class CommonCalls(Bookkeeping):
    """It comes before one of SDV's classes. A subclass sets its arguments as attributes of the same names."""

    privacy: float
    random_state: int | None
    n_jobs: int | None
    verbose: bool
    _stream: Any = None

    def _check_arguments(self, metadata: Any, network_arguments: dict[str, Any]) -> None:
        ignore_network_arguments(type(self).__name__, network_arguments, self._parameter_names())
        if not hasattr(metadata, "validate"):
            raise InputError(
                f"metadata is a {type(metadata).__name__}. Give sdv_nogan2.detect_metadata(data)."
            )
        check_between("privacy", self.privacy, 0, 1)
        check_whole("random_state", self.random_state, 0, optional=True)
        check_whole("n_jobs", self.n_jobs, -1, optional=True)
        self._network_arguments = network_arguments

    def _parameter_names(self) -> list[str]:
        parameters = inspect.signature(type(self)).parameters.values()
        return [one.name for one in parameters if one.name != "metadata" and one.kind != one.VAR_KEYWORD]

    def get_parameters(self) -> dict[str, Any]:
        """The arguments that this synthesizer was made with."""
        return {name: getattr(self, name) for name in self._parameter_names()} | self._network_arguments

    def _require_refit(self) -> None:
        if self._is_fitted:
            warnings.warn(
                "For this change to take effect, fit the synthesizer again.", RefitWarning, stacklevel=3
            )
        self._mark_fitted(False)
        self._stream = None

    def _check_fitted(self, error: type[Exception] = NotFittedError) -> None:
        if self._stream is None:
            raise error("This synthesizer has not been fitted. Call fit first.")

    def reset_sampling(self) -> None:
        """Start again from the first rows, and the first keys, that this synthesizer gave."""
        if self._stream:
            self._stream.restart(int(self.random_state or 0))

    def set_random_state(self, random_state: int | None) -> None:
        """Sample from another seed from now on. The fitted model stays as it is."""
        check_whole("random_state", random_state, 0, optional=True)
        self.random_state = random_state
        self.reset_sampling()

    def save(self, filepath: str | Path) -> None:
        """Write a file for `sdv.utils.load_synthesizer`, whole or not at all."""
        with whole_or_nothing(filepath) as temporary:
            super().save(temporary)  # type: ignore[misc]
