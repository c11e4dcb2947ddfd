"""What is the same for every synthesizer, whatever the shape of its data."""

import inspect
from typing import Any

import pandas as pd

from sdv_nogan2.bare.network_arguments import ignore_network_arguments
from sdv_nogan2.common.arguments import check_between, check_whole
from sdv_nogan2.errors import InputError


class BareSynthesizer:
    """A subclass sets its arguments as attributes of the same names."""

    privacy: float
    locales: Any
    random_state: int | None
    n_jobs: int | None
    verbose: bool
    _stream: Any = None

    def _check_arguments(self, network_arguments: dict[str, Any]) -> None:
        if network_arguments:
            ignore_network_arguments(type(self).__name__, network_arguments, self._parameter_names())
        check_between("privacy", self.privacy, 0, 1)
        check_whole("random_state", self.random_state, 0, optional=True)
        check_whole("n_jobs", self.n_jobs, -1, optional=True)
        self._network_arguments = network_arguments

    def _parameter_names(self) -> list[str]:
        parameters = inspect.signature(type(self)).parameters.values()
        return [one.name for one in parameters if one.name != "metadata" and one.kind != one.VAR_KEYWORD]

    def _check_fitted(self, is_sampling: bool = False) -> None:
        if self._stream is None:
            raise self._unfitted_error(is_sampling)("This synthesizer has not been fitted. Call fit first.")

    # Where the adapter adds SDV's part

    def _take_metadata(self, metadata: Any) -> dict[str, Any]:
        """The metadata as a dict."""
        return metadata

    def _log(self, event: str, *frames: pd.DataFrame) -> None:
        """Only SDV keeps a log."""

    def _keep(self, stream: Any) -> None:
        """The last step of a fit."""
        self._stream = stream

    def _unfitted_error(self, is_sampling: bool) -> type[Exception]:
        return InputError
