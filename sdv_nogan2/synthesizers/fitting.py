"""The part of both synthesizers that sets up, validates, fits and saves."""

import inspect
import warnings
from collections.abc import Hashable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sdv.errors import NotFittedError, RefitWarning
from sdv.single_table.base import BaseSingleTableSynthesizer

from sdv_nogan2 import sdv_versions
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.errors import InputError
from sdv_nogan2.files import read_table, whole_or_nothing
from sdv_nogan2.nogan2.counts.fitting import regularisation_for
from sdv_nogan2.nogan2.counts.trees import DEFAULT_REGULARISATION
from sdv_nogan2.parallel import count_threads, serial_blas
from sdv_nogan2.people import People, find_people
from sdv_nogan2.people.findings import column_names
from sdv_nogan2.people.protection import Protection
from sdv_nogan2.synthesizers import arguments, migration, storage
from sdv_nogan2.synthesizers.learning import FitOptions
from sdv_nogan2.synthesizers.processor import Processor
from sdv_nogan2.synthesizers.screening import Screened
from sdv_nogan2.synthesizers.scrubbing import protect_constraint, scrub_metadata
from sdv_nogan2.synthesizers.table_model import TableModel
from sdv_nogan2.synthesizers.validation import check_size, validate_table

_UNSAVED = ("_declared_metadata", "_input_metadata", "_scratch")


class FittingSynthesizer(BaseSingleTableSynthesizer):
    _model_sdtype_transformers = dict.fromkeys(MODELLED_SDTYPES)
    _model: TableModel | None

    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool,
        enforce_rounding: bool,
        locales: list[str] | None,
        *,
        privacy: float,
        unit: Any,
        public_columns: Any,
        random_state: int | None,
        n_jobs: int | None,
        verbose: bool,
        network_arguments: dict[str, Any],
    ) -> None:
        arguments.ignore_network_arguments(type(self).__name__, network_arguments, self._parameter_names())
        if not hasattr(metadata, "validate"):
            raise InputError(f"metadata is a {type(metadata).__name__}. Give an sdv.metadata.Metadata.")
        arguments.check_between("privacy", privacy, 0, 1)
        arguments.check_whole("random_state", random_state, 0, optional=True)
        arguments.check_whole("n_jobs", n_jobs, -1, optional=True)
        super().__init__(metadata, enforce_min_max_values, enforce_rounding, locales or ["en_US"])
        self.privacy, self.random_state, self.n_jobs, self.verbose = privacy, random_state, n_jobs, verbose
        self.unit, self.public_columns = unit, public_columns
        columns = list(metadata.tables[self._table_name].columns)
        column_names("unit", unit, columns)
        column_names("public_columns", public_columns, columns)
        # Tables are checked against the metadata as given. Everything that is saved sees a scrubbed copy.
        self._declared_metadata: Any = self._original_metadata  # type: ignore[has-type]
        self.metadata, self._original_metadata = (scrub_metadata(self._declared_metadata) for _ in range(2))
        self._labels: dict[str, Hashable] = {}
        self._protection = Protection()
        self._n_calls = 0
        self._n_issued: dict[str, int] = {}
        self._scratch: dict[Hashable, Any] = {}
        self._install_processor()

    def _install_processor(self) -> None:
        self._data_processor = Processor(
            self.metadata._convert_to_single_table(),
            self._public,
            enforce_rounding=self.enforce_rounding,
            enforce_min_max_values=self.enforce_min_max_values,
            locales=self.locales,
        )

    def _parameter_names(self) -> list[str]:
        parameters = inspect.signature(type(self)).parameters.values()
        return [one.name for one in parameters if one.name != "metadata" and one.kind != one.VAR_KEYWORD]

    def get_parameters(self) -> dict[str, Any]:
        """The arguments that this synthesizer was made with."""
        return {name: getattr(self, name) for name in self._parameter_names()}

    def get_metadata(self, version: str = "original") -> Any:
        """The metadata as given, or with `version="modified"` as the constraints rewrote it."""
        return deepcopy(self._declared_metadata) if version == "original" else super().get_metadata(version)

    def add_constraints(self, constraints: list[Any]) -> None:
        """Add `sdv.cag` constraints. They take effect at the next fit, which must come before sampling."""
        super().add_constraints(constraints)
        self._install_processor()
        self._fitted = False

    def update_transformers(self, *transformers: Any, **named: Any) -> None:
        """Give columns RDT transformers. They take effect at the next fit, which must come before sampling."""
        super().update_transformers(*transformers, **named)
        self._fitted = False

    @property
    def _constraints(self) -> list[Any]:
        return self._chained_constraints + self._reject_sampling_constraints

    @property
    def _columns(self) -> dict[str, dict[str, Any]]:
        return self._original_metadata.tables[self._table_name].columns

    @property
    def _public(self) -> list[str]:
        return column_names("public_columns", self.public_columns, list(self._columns))

    @property
    def _seed(self) -> int:
        return int(self.random_state or 0)

    @property
    def _n_threads(self) -> int:
        return count_threads(self.n_jobs)

    def _tidy(self, data: Any) -> pd.DataFrame:
        """The table as SDV's hooks need it, once checked. It shares the caller's memory, and leaves that unchanged."""
        frame = sdv_versions.unwrap(data)
        if isinstance(data, dict):
            self._validate_name(next(iter(data)))
        check_size(frame)
        frame = frame.copy(deep=False)
        frame.columns, frame.index = frame.columns.map(str), pd.RangeIndex(len(frame))
        for name, column in self._columns.items():
            # A category dtype would carry every real name or key into the saved file.
            if column["sdtype"] not in MODELLED_SDTYPES and name in frame and frame[name].dtype == "category":
                frame[name] = np.asarray(frame[name])
        validate_table(frame, self._declared_metadata, self._table_name)
        return frame

    def _validate_name(self, table_name: str) -> None:
        if table_name != self._table_name:
            raise InputError(
                f"The data's table is {table_name!r}, but the metadata's is {self._table_name!r}. Use one name."
            )

    def _store_and_convert_original_cols(self, data: pd.DataFrame) -> bool:
        """SDV would rename the caller's own columns; `_tidy` renames a copy's."""
        return False

    def _find_people(self, frame: pd.DataFrame, public: list[str]) -> People:
        return find_people(
            frame, self._original_metadata.tables[self._table_name].to_dict(), self.unit, public
        )

    def _screen(self, frame: pd.DataFrame) -> tuple[Screened, pd.DataFrame]:
        """Take out the personal values, and fit the constraints to the rest. Also returns what they make of it."""
        screened = Screened(frame, self._find_people(frame, self._public), self.locales)
        frame, units = screened.frame, screened.people.units
        transformed = self._validate_transform_constraints(frame, enforce_constraint_fitting=True)
        for constraint in self._reject_sampling_constraints:
            protect_constraint(constraint, frame, units)
        for constraint in self._chained_constraints:
            protect_constraint(constraint, frame, units)
            frame = (
                transformed if constraint is self._chained_constraints[-1] else constraint.transform(frame)
            )
        return screened, transformed

    def validate(self, data: Any) -> None:
        """Raise if the table breaks the metadata or a constraint."""
        frame = self._tidy(data)
        if self._constraints:
            self._screen(frame)

    def auto_assign_transformers(self, data: Any) -> None:
        """Choose each column's transformer, so that `update_transformers` can change it."""
        self._data_processor.prepare_for_fitting(self._screen(self._tidy(data))[1])

    def preprocess(self, data: Any) -> Any:
        """The table that the model is fitted to, after constraints and transformers, with no personal value.

        Where units repeat, a last column numbers them.
        """
        frame, dtypes = self._tidy(data), sdv_versions.unwrap(data).dtypes
        self._labels = {str(label): label for label in dtypes.index}
        screened, transformed = self._screen(frame)
        if self._fitted:
            warnings.warn(
                "Call fit_processed_data on the result before sampling again.", RefitWarning, stacklevel=2
            )
        processed = self._preprocess(transformed)
        categoricals = [str(label) for label, dtype in dtypes.items() if dtype == "category"]
        self._protection = screened.complete(processed, self._data_processor, categoricals)
        return sdv_versions.wrap(processed, self._table_name)

    def fit(self, data: Any) -> None:
        """Fit to a DataFrame, or to {table name: DataFrame}. If that fails, an earlier fit stands."""
        earlier = dict(self.__dict__)
        if self._fitted:
            for name in ("_data_processor", "_chained_constraints", "_reject_sampling_constraints"):
                earlier[name] = deepcopy(earlier[name])
        frame = sdv_versions.unwrap(data)
        try:
            super().fit(
                data
                if sdv_versions.IS_SDV_2 and isinstance(data, dict)
                else sdv_versions.wrap(frame, self._table_name)
            )
        except BaseException:
            self.__dict__ = earlier
            raise

    def fit_parquet(self, path: str | Path, most_cells: int = 20_000_000) -> None:
        """Fit to a Parquet file or folder of any size, through a uniform sample of at most `most_cells`."""
        arguments.check_whole("most_cells", most_cells, 1)
        frame = read_table(path, most_cells=most_cells)
        self.fit(frame.filter(self._columns))

    def fit_processed_data(self, processed_data: Any) -> None:
        """Fit to what `preprocess` returned."""
        if not self._data_processor.fitted:
            raise NotFittedError("Call preprocess, and pass what it returns to fit_processed_data.")
        frame = sdv_versions.unwrap(processed_data)
        with serial_blas():
            super().fit_processed_data(sdv_versions.wrap(frame, self._table_name))
        if frame.empty:
            self._model = None
        self._scratch = {}
        self.reset_sampling()

    def _fit_options(self) -> FitOptions:
        regularisation, protection = regularisation_for(self.privacy), self._protection
        formatting = Formatting(
            self.enforce_rounding, self.enforce_min_max_values, regularisation / DEFAULT_REGULARISATION
        )
        descriptions: dict[str, Any] = self._data_processor.untouched | protection.quantities
        for name in descriptions.keys() & self._public:
            is_modelled = descriptions[name]["sdtype"] in (*MODELLED_SDTYPES, "id")
            descriptions[name] = {**(descriptions[name] if is_modelled else {}), "public": True}
        descriptions |= {one.name: {"sdtype": "categorical"} for one in protection.made_up}
        for name in descriptions.keys() & protection.things:
            descriptions[name] = {**descriptions[name], "things": True}
        have_names = any(one.renewal < 1 and one.is_whole for one in protection.made_up)
        return FitOptions(
            descriptions, formatting, regularisation, self._seed, self._n_threads, self.verbose, have_names
        )

    def _fitted_model(self) -> TableModel:
        if not self._fitted:
            raise NotFittedError("This synthesizer has not been fitted. Call fit first.")
        if self._model is None:
            raise InputError("Every column of this table is an id or PII, so there is no model to use.")
        return self._model

    def reset_sampling(self) -> None:
        """Start again from the first rows, and the first keys, that this synthesizer gave."""
        self._n_calls, self._n_issued = 0, {}
        self._data_processor.restart_ids(np.random.SeedSequence([self._seed, 0]))

    def set_random_state(self, random_state: int | None) -> None:
        """Sample from another seed from now on. The fitted model stays as it is."""
        arguments.check_whole("random_state", random_state, 0, optional=True)
        self.random_state = random_state
        self.reset_sampling()

    def _next_seed(self) -> np.random.SeedSequence:
        self._n_calls += 1
        return np.random.SeedSequence([self._seed, self._n_calls])

    def save(self, filepath: str | Path) -> None:
        """Write a file for `sdv.utils.load_synthesizer`, whole or not at all."""
        with whole_or_nothing(filepath) as temporary:
            super().save(temporary)

    def __reduce__(self) -> tuple[Any, ...]:
        state = {name: storage.pack(value) for name, value in self.__dict__.items() if name not in _UNSAVED}
        withheld = {*self._protection.quantities, *(one.name for one in self._protection.made_up)}
        state["_original_metadata"] = scrub_metadata(self._declared_metadata, self._labels.keys() - withheld)
        return storage.begin_loading, (storage.FORMAT_VERSION, type(self)), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {name: storage.unpack(value) for name, value in state.items()}
        self.__dict__ = migration.from_format_1(state) if self.__dict__[storage.LOADING] == 1 else state
        self._declared_metadata = self._input_metadata = self._original_metadata
        self._original_metadata = scrub_metadata(self._declared_metadata)
        self._scratch = {}
