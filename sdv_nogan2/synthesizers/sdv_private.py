"""Every private name of SDV's that this package uses.

Each is checked before it is relied on. Were one renamed, an override would be skipped or a real extreme saved,
and nothing would say so.
"""

import datetime
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd
import sdv
from sdv.cag._errors import ConstraintNotMetError as ConstraintNotMetError
from sdv.multi_table.base import BaseMultiTableSynthesizer
from sdv.single_table.base import SYNTHESIZER_LOGGER, BaseSingleTableSynthesizer, BaseSynthesizer

from sdv_nogan2.model.saved.payload import Provenance

_METHODS = {
    BaseSynthesizer: ["_get_all_constraints_list"],
    BaseMultiTableSynthesizer: ["_get_all_constraints_list", "_initialize_models"],
    BaseSingleTableSynthesizer: [
        "_get_all_constraints_list",
        "_sample_with_progress_bar",
        "_check_input_metadata_updated",
    ],
}
"""For each of SDV's base classes, those that `SDVHooks` overrides or calls."""

_PROVENANCE = (
    "_synthesizer_id",
    "_creation_date",
    "_fitted",
    "_fitted_date",
    "_fitted_sdv_version",
    "_fitted_sdv_enterprise_version",
)
"""SDV's attribute for each field of a `Provenance`."""


def _require(owner: Any, names: Iterable[str]) -> None:
    missing = [name for name in names if not hasattr(owner, name)]
    if missing:
        raise RuntimeError(
            f"sdv_nogan2 relies on {missing}, which SDV {sdv.__version__} lacks. "
            "Upgrade sdv_nogan2, or install an earlier SDV."
        )


class SDVHooks:
    """The private hooks and state of SDV's base classes, under names of our own. It comes before one of them."""

    _fitted: bool
    _synthesizer_id: str

    def _start_sdv(self, sdv_class: Any, metadata: Any, *arguments: Any) -> None:
        """Call the constructor of SDV's class."""
        _require(sdv_class, _METHODS[sdv_class])
        sdv_class.__init__(self, metadata, *arguments)
        _require(self, _PROVENANCE)

    # What SDV calls

    def _get_all_constraints_list(self) -> list[Any]:
        return self._given_constraints()

    def _given_constraints(self) -> list[Any]:
        raise NotImplementedError

    def _sample_with_progress_bar(self, *arguments: Any, show_progress_bar: bool) -> pd.DataFrame:
        num_rows, max_tries, batch_size, path = arguments
        return self._sample_table(num_rows, max_tries, batch_size, path, show_progress_bar)

    def _sample_table(
        self, num_rows: int, max_tries: int, batch_size: Any, path: Any, verbose: bool
    ) -> pd.DataFrame:
        """Beneath SDV's `sample` of one table."""
        raise NotImplementedError

    def _initialize_models(self) -> None:
        """SDV would give each of several tables a Gaussian copula."""

    # What SDV keeps

    def _warn_if_metadata_was_edited(self) -> None:
        self._check_input_metadata_updated()  # type: ignore[attr-defined]

    def _mark_fitted(self) -> None:
        self._fitted = True
        self._fitted_date = datetime.date.today().isoformat()
        self._fitted_sdv_version = sdv.version.community
        self._fitted_sdv_enterprise_version = sdv.version.enterprise

    def _mark_unfitted(self) -> None:
        self._fitted = False

    def _set_provenance(self, provenance: Provenance) -> None:
        vars(self).update(zip(_PROVENANCE, provenance, strict=True))

    def _log(self, event: str, *frames: pd.DataFrame) -> None:
        SYNTHESIZER_LOGGER.info(
            {
                "EVENT": event,
                "TIMESTAMP": datetime.datetime.now(),
                "SYNTHESIZER CLASS NAME": type(self).__name__,
                "SYNTHESIZER ID": self._synthesizer_id,
                "TOTAL NUMBER OF TABLES": len(frames),
                "TOTAL NUMBER OF ROWS": sum(len(frame) for frame in frames),
                "TOTAL NUMBER OF COLUMNS": sum(len(frame.columns) for frame in frames),
            }
        )


def provenance_of(attributes: Mapping[str, Any]) -> Provenance:
    """From a synthesizer's attributes."""
    return Provenance(*(attributes[name] for name in _PROVENANCE))


def learnt_formats(constraint: Any, table_name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """For the columns that a fitted constraint rebuilds: their formatters, and their first and last dates."""
    _require(constraint, ("_formatters", "_datetime_min_max_value"))
    return constraint._formatters[table_name], constraint._datetime_min_max_value[table_name]
