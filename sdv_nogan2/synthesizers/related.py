"""What the synthesizers of sequences and of related tables share: SDV's calls, answered by a `RelatedModel`."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sdv.errors import NotFittedError, SamplingError
from sdv.metadata import Metadata

from sdv_nogan2.errors import InputError
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.related.model import RelatedModel
from sdv_nogan2.related.sampling import RelatedStream
from sdv_nogan2.related.schema import Schema, Tables
from sdv_nogan2.related.ties import Bound
from sdv_nogan2.saved import records
from sdv_nogan2.synthesizers import plots, storage, validation
from sdv_nogan2.synthesizers.common import CommonCalls
from sdv_nogan2.synthesizers.nogan2 import NoGAN2Synthesizer
from sdv_nogan2.synthesizers.wrapping import SDVWrapper

_FEW_ENTITIES = 30


class RelatedSynthesizer(CommonCalls):
    """Each table's settings, constraints and transformers are those of a `NoGAN2Synthesizer` that is never fitted."""

    unit: bool | None
    locales: Any
    _stream: RelatedStream | None = None

    def _begin(self, declared: Any) -> None:
        if self.unit not in (None, False):
            raise InputError(f"unit is {self.unit!r}. Give None to protect root entities, or False for rows.")
        self._declared = declared
        self._choices: dict[str, Any] = {"constraints": [], "transformers": {}, "parameters": {}}
        self._labels: dict[
            str, dict[str, Hashable]
        ] = {}  # the user's own label for each column of each table

    def _given_constraints(self) -> list[Any]:
        return deepcopy(self._choices["constraints"])

    def _for_table(self, name: str, table: Mapping[str, Any], **parameters: Any) -> NoGAN2Synthesizer:
        shared = ("locales", "privacy", "unit", "random_state", "n_jobs", "verbose")
        metadata = Metadata.load_from_dict({"tables": {name: deepcopy(table)}})
        return NoGAN2Synthesizer(metadata, **{one: getattr(self, one) for one in shared} | parameters)

    def _learn(
        self,
        tables: Tables,
        schema: Schema,
        synthesizers: Mapping[str, NoGAN2Synthesizer],
        bounds: Mapping[str, Sequence[Bound]] | None = None,
    ) -> None:
        """If this fails, an earlier fit stands. A table that has only foreign keys needs no synthesizer."""
        wrappers: dict[str, SDVWrapper] = {}

        def protect(name: str, frame: pd.DataFrame, settings: Settings) -> Protected:
            one, own = synthesizers[name], schema.own_table(name)
            # A key can have no other sdtype, so a warning about it would have no remedy.
            validation.warn_of_noise(
                frame, own, [*settings.public, *one._transformers, own.get("primary_key")]
            )
            table, wrapper = one._protect(frame, Method(), one._transformers, settings)
            if one._transformers or one.get_constraints():
                wrappers[name] = wrapper
            return table

        seed = int(self.random_state or 0)
        settings = {name: Settings(self.privacy, self.unit, seed=seed) for name in tables}
        settings |= {name: one._settings() for name, one in synthesizers.items()}
        model = RelatedModel.fit(tables, schema, settings, protect, bounds)
        for name, part in model.drawn.items():
            is_parent = any(other.owner and other.owner.parent == name for other in model.drawn.values())
            if is_parent and part.owner is None and part.n_rows < _FEW_ENTITIES and self.unit is None:
                warnings.warn(
                    f"All rows belong to just {part.n_rows} {self._few_entities(name)} Each is protected as a "
                    "person would be, so little is learnt. If none is a person, pass unit=False.",
                    stacklevel=3,
                )
        self._stream = RelatedStream(model, seed, wrappers)
        self._mark_fitted(True)

    def _few_entities(self, table: str) -> str:
        raise NotImplementedError

    def fit(self, data: Any) -> None:
        raise NotImplementedError

    def validate(self, data: Any) -> None:
        raise NotImplementedError

    def auto_assign_transformers(self, data: Any) -> None:
        """Only checks the data: no column needs a transformer."""
        self.validate(data)

    def preprocess(self, data: Any) -> Any:
        """The data, checked. Each table is prepared only once its parents have been learnt."""
        self.validate(data)
        return data

    def fit_processed_data(self, processed_data: Any) -> None:
        """Fit to what `preprocess` returned."""
        self.fit(processed_data)

    def _fitted_stream(self, error: type[Exception] = SamplingError) -> RelatedStream:
        self._check_fitted(error)
        assert self._stream is not None
        return self._stream

    def _labelled(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.rename(columns=self._labels[name], copy=False)

    def get_rules(self) -> pd.DataFrame:
        """Each Rule that ties a Table to its parents or its children, or puts its rows in order."""
        return self._fitted_stream(NotFittedError).model.ties()

    def _loss_values(self, table: str) -> pd.DataFrame:
        """Swaps happen in sampling, so this draws one batch of its own."""
        model = self._fitted_stream(NotFittedError).model.drawn[table].rows.drawers[-1].model
        sheet = model.engine.sample(max(min(model.engine.n_trained, 4096), 1), np.random.default_rng(0))
        return plots.loss_table(sheet.history, model.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return storage.begin_loading, (records.FORMAT_VERSION, type(self)), storage.related_to_payload(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        storage.finish_loading_related(self, state)
