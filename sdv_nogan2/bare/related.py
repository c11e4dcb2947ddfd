"""What the synthesizers of sequences and of related tables share."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import pandas as pd

from sdv_nogan2.bare import checks
from sdv_nogan2.bare.common import BareSynthesizer
from sdv_nogan2.bare.nogan2 import BareNoGAN2
from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.related.checked_fit import fit_related
from sdv_nogan2.model.related.sampling import RelatedStream
from sdv_nogan2.model.related.schema import Schema, Tables
from sdv_nogan2.model.related.ties import Bound
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.summary import MADE_UP, MODELLED, RARE_MADE_UP, REPLACED

_FEW_ENTITIES = 30


class BareRelated(BareSynthesizer):
    """Each table's settings are those of a synthesizer of that table alone, which is never fitted."""

    unit: bool | None
    _stream: RelatedStream | None = None

    def _begin(self, metadata: Any) -> None:
        if self.unit not in (None, False):
            raise InputError(f"unit is {self.unit!r}. Give None to protect root entities, or False for rows.")
        self._described = self._take_metadata(metadata)
        self._choices: dict[str, Any] = {"constraints": [], "transformers": {}, "parameters": {}}
        # The user's own label for each column of each table.
        self._labels: dict[str, dict[str, Hashable]] = {}

    def _new_synthesizer(self, metadata: dict[str, Any], **parameters: Any) -> Any:
        return BareNoGAN2(metadata, **parameters)

    def _for_table(self, name: str, table: Mapping[str, Any], **parameters: Any) -> Any:
        shared = ("locales", "privacy", "unit", "random_state", "n_jobs", "verbose")
        parameters = {one: getattr(self, one) for one in shared} | parameters
        return self._new_synthesizer({"tables": {name: deepcopy(table)}}, **parameters)

    def _learn(
        self,
        tables: Tables,
        schema: Schema,
        synthesizers: Mapping[str, BareNoGAN2],
        bounds: Mapping[str, Sequence[Bound]] | None = None,
    ) -> None:
        """If this fails, an earlier fit stands. A table that has only foreign keys needs no synthesizer."""
        wrappers: dict[str, Wrapper] = {}

        def wrap(name: str, screened: Screened, settings: Settings) -> tuple[Protected, Wrapper]:
            table, wrapper = synthesizers[name]._wrap(screened, settings)
            if synthesizers[name]._needs_wrapper():
                wrappers[name] = wrapper
            return table, wrapper

        for name, one in synthesizers.items():
            if name not in schema.kept:
                own = schema.own_table(name)
                # A key can have no other sdtype, so a warning about it would have no remedy.
                chosen = [*one._chosen_columns(), own.get("primary_key")]
                checks.warn_of_noise(tables[name][list(own["columns"])], own, chosen)
        seed = int(self.random_state or 0)
        settings = {name: Settings(self.privacy, self.unit, seed=seed) for name in tables}
        settings |= {name: one._settings() for name, one in synthesizers.items()}
        wraps = {name: partial(wrap, name) for name in synthesizers}
        model = fit_related(tables, schema, settings, wraps, bounds)
        for name, part in model.drawn.items():
            is_parent = any(other.owner and other.owner.parent == name for other in model.drawn.values())
            if is_parent and part.owner is None and part.n_rows < _FEW_ENTITIES and self.unit is None:
                warnings.warn(
                    f"All rows belong to just {part.n_rows} {self._few_entities(name)} Each is protected as a "
                    "person would be, so little is learnt. If none is a person, pass unit=False.",
                    stacklevel=3,
                )
        self._keep(RelatedStream(model, seed, wrappers))

    def _few_entities(self, table: str) -> str:
        raise NotImplementedError

    def fit(self, data: Any) -> None:
        raise NotImplementedError

    def _fitted_stream(self, is_sampling: bool = True) -> RelatedStream:
        self._check_fitted(is_sampling)
        assert self._stream is not None
        return self._stream

    def _labelled(self, name: str, frame: pd.DataFrame) -> pd.DataFrame:
        return frame.rename(columns=self._labels[name], copy=False)

    def get_rules(self) -> pd.DataFrame:
        """The rules that tie a table to its parents or its children, or put its rows in order.

        Returns:
            A DataFrame of each Table and Rule, in plain words.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_rules().columns.tolist()
            ['Table', 'Rule']
        """
        return self._fitted_stream(is_sampling=False).model.ties()

    def get_table_summary(self) -> pd.DataFrame:
        """The tables that are drawn, parents first.

        Sequences count as two tables: first "entities", with a row for each sequence, and then "steps".

        Returns:
            A DataFrame of each Table, its number of real Rows, and the parent that it "Belongs to". That is
            null for a root, whose rows are protected along with all that belongs to them.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_table_summary()["Rows"].tolist()
            [60, 180]
        """
        parts = self._fitted_stream(is_sampling=False).model.drawn
        rows = [(name, part.n_rows, part.owner and part.owner.parent) for name, part in parts.items()]
        return pd.DataFrame(rows, columns=["Table", "Rows", "Belongs to"])

    def get_made_up_columns(self) -> pd.DataFrame:
        """The columns whose values are made up.

        Returns:
            A DataFrame of each Table and Column, its Treatment and the Reason. The Treatment is "made up",
            "rare labels made up", or "modelled" for the facts of other parties, which get made-up ones.

        Example:
            >>> import pandas as pd
            >>> from sdv_nogan2 import NoGAN2MultiTableSynthesizer, detect_metadata
            >>> users = pd.DataFrame({"user_id": range(60), "plan": ["free", "paid"] * 30})
            >>> orders = pd.DataFrame({"user_id": [*range(60)] * 3, "price": [5, 10, 25] * 60})
            >>> data = {"users": users, "orders": orders}
            >>> synthesizer = NoGAN2MultiTableSynthesizer(detect_metadata(data))
            >>> synthesizer.fit(data)
            >>> synthesizer.get_made_up_columns()["Column"].tolist()
            ['user_id']
        """
        rows = []
        for name, part in self._fitted_stream(is_sampling=False).model.drawn.items():
            for one in part.protection.made_up:
                rows.append((name, one.name, MADE_UP if one.is_whole else RARE_MADE_UP, one.reason))
            for column, reason in part.protection.replaced.items():
                rows.append((name, column, MODELLED, REPLACED.format(reason)))
        return pd.DataFrame(rows, columns=["Table", "Column", "Treatment", "Reason"])
