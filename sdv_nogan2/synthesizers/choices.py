"""The constraints and transformers that a user chose for one table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitting import screen, unchanged
from sdv_nogan2.model.metadata.scrubbing import scrub_metadata
from sdv_nogan2.model.methods import Method
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.synthesizers.constraints import Constraints
from sdv_nogan2.synthesizers.transformers import check_choice, names_in
from sdv_nogan2.synthesizers.wrapping import SDVWrapper


@dataclass(frozen=True)
class TableChoices:
    """Each change is checked, and gives a new object. It is false while nothing is chosen."""

    constraints: Constraints
    transformers: Mapping[Any, Any] = field(default_factory=dict)  # by column, or by tuple of columns

    @classmethod
    def none(cls, table_name: str, table: Mapping[str, Any]) -> "TableChoices":
        """For a table of this name and metadata. Constraints are saved with the metadata, so it is scrubbed."""
        scrubbed = scrub_metadata({"tables": {table_name: table}})
        return cls(Constraints(Metadata.load_from_dict(scrubbed)))

    def __bool__(self) -> bool:
        return bool(self.constraints or self.transformers)

    @property
    def _modified_table(self) -> dict[str, Any]:
        """The table's metadata, as the constraints leave it."""
        (table,) = self.constraints.modified.to_dict()["tables"].values()
        return table

    @property
    def transformed_columns(self) -> list[str]:
        return [name for key in self.transformers for name in names_in(key)]

    def adding_constraints(self, constraints: list[Any]) -> "TableChoices":
        return replace(self, constraints=self.constraints.adding(constraints))

    def updating_transformers(self, changes: Mapping[Any, Any]) -> "TableChoices":
        """None takes a transformer away."""
        table = self._modified_table
        for key, transformer in changes.items():
            check_choice(key, transformer, table)
        merged = {**self.transformers, **changes}
        return replace(self, transformers={key: one for key, one in merged.items() if one is not None})

    def transformers_by_column(self) -> dict[Any, Any]:
        """With None for each column that has none."""
        transformed = self.transformed_columns
        others = [name for name in self._modified_table["columns"] if name not in transformed]
        return {**dict.fromkeys(others), **self.transformers}

    def wrap(self, screened: Screened, settings: Settings) -> tuple[Protected, Wrapper]:
        """The `Wrap` that applies them in a fit."""
        if not self:
            return unchanged(screened, settings)
        wrapper = SDVWrapper(self.constraints.copy())
        return wrapper.fit_transform(screened, self.transformers, settings), wrapper

    def check_rows(
        self, frame: pd.DataFrame, table: Mapping[str, Any], settings: Settings, method: Method
    ) -> None:
        """Raise if a row breaks a constraint. The constraints see the table just as they would in a fit."""
        if self.constraints:
            people = method.find_people(frame, table, settings)
            TableChoices(self.constraints).wrap(screen(frame, table, people, settings), settings)
