"""What a fit returns, for each shape of data: an object that samples, summarises, and packs itself for saving.

The command uses one directly, and each of SDV's classes holds one.
"""

from collections.abc import Collection, Hashable
from typing import Any, ClassVar, Protocol

from sdv_nogan2.model.data_shapes import DataShape


class FittedModel(Protocol):
    """What all of them can do."""

    shape: ClassVar[DataShape]

    def restart(self, seed: int) -> None:
        """Sample from this seed, starting again from the first rows and the first keys."""

    def configure(self, n_threads: int, verbose: bool) -> None:
        """Say how to sample from now on. The rows do not depend on it."""

    def columns_with_real_labels(self) -> Collection[str]:
        """The columns whose list of labels may stay in saved metadata, since the model holds it anyway."""

    def real_labels(self) -> Collection[Hashable]:
        """Every real label that the model holds, in any column. No other may go into a sample or a saved file."""

    def to_payload(self) -> dict[str, Any]:
        """Plain data, from which the class's `from_payload` builds it again. Wrappers are left to the caller."""
