"""The calls that are the same for every synthesizer, whatever the shape of its data."""

import warnings
from pathlib import Path
from typing import Any

from sdv.errors import NotFittedError, RefitWarning, SamplingError

from sdv_nogan2.arguments import check_whole
from sdv_nogan2.bare.common import BareSynthesizer
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import whole_or_nothing
from sdv_nogan2.synthesizers.sdv_private import Bookkeeping


class CommonCalls(Bookkeeping, BareSynthesizer):
    """It comes before a bare synthesizer, which comes before one of SDV's classes."""

    def _start_sdv(self, metadata: Any) -> None:
        """Call the constructor of SDV's class."""
        raise NotImplementedError

    def _take_metadata(self, metadata: Any) -> dict[str, Any]:
        if not hasattr(metadata, "validate"):
            raise InputError(
                f"metadata is a {type(metadata).__name__}. Give sdv_nogan2.detect_metadata(data)."
            )
        self._start_sdv(metadata)
        self._declared = self.get_metadata()  # type: ignore[attr-defined]
        return self._declared.to_dict()

    def _keep(self, stream: Any) -> None:
        super()._keep(stream)
        self._mark_fitted(True)

    def _unfitted_error(self, is_sampling: bool) -> type[Exception]:
        return SamplingError if is_sampling else NotFittedError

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
