"""Every private name of SDV's that this package uses.

Each is checked before it is relied on. Were one renamed, an override would be skipped or a real extreme saved,
and nothing would say so.
"""

import datetime
from collections.abc import Iterable
from typing import Any

import pandas as pd
import sdv
from sdv.cag._errors import ConstraintNotMetError as ConstraintNotMetError
from sdv.multi_table.base import BaseMultiTableSynthesizer
from sdv.single_table.base import SYNTHESIZER_LOGGER, BaseSingleTableSynthesizer, BaseSynthesizer

from sdv_nogan2.sdv_versions import IS_SDV_2

_METHODS = ("_sample_with_progress_bar", "_get_all_constraints_list", "_check_input_metadata_updated")
_METHODS_OF_SDV_2 = ("_check_ranges",)
_INFO = (
    *("_synthesizer_id", "_creation_date", "_fitted", "_fitted_date"),
    *("_fitted_sdv_version", "_fitted_sdv_enterprise_version"),
)


def _require(owner: Any, names: Iterable[str]) -> None:
    if missing := [name for name in names if not hasattr(owner, name)]:
        raise RuntimeError(
            f"sdv_nogan2 relies on {missing}, which SDV {sdv.__version__} lacks. "
            "Upgrade sdv_nogan2, or install an earlier SDV."
        )


class Bookkeeping:
    """The private hooks and state that all of SDV's base classes have, under names of our own."""

    _fitted: bool
    _synthesizer_id: str

    def _given_constraints(self) -> list[Any]:
        raise NotImplementedError

    def _get_all_constraints_list(self) -> list[Any]:
        return self._given_constraints()

    @property
    def _is_fitted(self) -> bool:
        return self._fitted

    def _mark_fitted(self, is_fitted: bool) -> None:
        self._fitted = is_fitted
        if is_fitted:
            self._fitted_date = datetime.date.today().isoformat()
            self._fitted_sdv_version = sdv.version.community
            self._fitted_sdv_enterprise_version = sdv.version.enterprise

    def _log(self, event: str, *frames: pd.DataFrame) -> None:
        who = {"SYNTHESIZER CLASS NAME": type(self).__name__, "SYNTHESIZER ID": self._synthesizer_id}
        n_rows, n_columns = (sum(frame.shape[axis] for frame in frames) for axis in (0, 1))
        sizes = {"TABLES": len(frames), "ROWS": n_rows, "COLUMNS": n_columns}
        totals = {f"TOTAL NUMBER OF {name}": size for name, size in sizes.items()}
        SYNTHESIZER_LOGGER.info({"EVENT": event, "TIMESTAMP": datetime.datetime.now(), **who, **totals})


class HookedSequentialSynthesizer(Bookkeeping, BaseSynthesizer):
    def __init__(self, metadata: Any, *arguments: Any) -> None:
        _require(BaseSynthesizer, ["_get_all_constraints_list"])
        super().__init__(metadata, *arguments)
        _require(self, _INFO)


class HookedMultiTableSynthesizer(Bookkeeping, BaseMultiTableSynthesizer):
    def __init__(self, metadata: Any, locales: Any) -> None:
        _require(BaseMultiTableSynthesizer, ["_get_all_constraints_list", "_initialize_models"])
        super().__init__(metadata, locales)
        _require(self, _INFO)

    def _initialize_models(self) -> None:
        """SDV would give each table a Gaussian copula."""


class HookedSynthesizer(Bookkeeping, BaseSingleTableSynthesizer):
    def __init__(self, metadata: Any, *arguments: Any) -> None:
        _require(BaseSingleTableSynthesizer, (*_METHODS, *(_METHODS_OF_SDV_2 if IS_SDV_2 else ())))
        super().__init__(metadata, *arguments)
        _require(self, _INFO)

    def _sample_table(
        self, num_rows: int, max_tries: int, batch_size: Any, path: Any, verbose: bool
    ) -> pd.DataFrame:
        raise NotImplementedError

    def _sample_with_progress_bar(self, *arguments: Any, show_progress_bar: bool) -> pd.DataFrame:
        num_rows, max_tries, batch_size, path = arguments
        return self._sample_table(num_rows, max_tries, batch_size, path, show_progress_bar)

    def _warn_of_metadata(self, covering: dict[str, pd.DataFrame]) -> None:
        """If it was edited since, or has ranges that these rows do not cover."""
        self._check_input_metadata_updated()
        if IS_SDV_2:
            self._check_ranges(covering)


def info_of(attributes: dict[str, Any]) -> list[Any]:
    """What `get_info` shows and SDV's loader checks, from a synthesizer's attributes."""
    return [attributes[name] for name in _INFO]


def set_info(synthesizer: Bookkeeping, info: list[Any]) -> None:
    synthesizer.__dict__.update(zip(_INFO, info, strict=True))


def learnt_formats(constraint: Any, table_name: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """For the columns that a fitted constraint rebuilds: their formatters, and their first and last dates."""
    _require(constraint, ("_formatters", "_datetime_min_max_value"))
    return constraint._formatters[table_name], constraint._datetime_min_max_value[table_name]
