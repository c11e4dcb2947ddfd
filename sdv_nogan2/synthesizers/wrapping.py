"""What a user's constraints and transformers do to a table before the model sees it, and how that is undone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd
from sdv.metadata import Metadata

from sdv_nogan2.columns.description import ColumnMetadata, read_descriptions
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.columns.people.screening import Screened
from sdv_nogan2.common.frames import select
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.fitted.related import FittedRelated
from sdv_nogan2.model.sampling.finishing import Wrapper
from sdv_nogan2.model.saved.records import pack, unpack
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.synthesizers.constraints import Constraints, as_given, columns_of
from sdv_nogan2.synthesizers.sdv_private import ConstraintNotMetError
from sdv_nogan2.synthesizers.transformers import RDT_LOCK, Transformers


@dataclass(eq=False)
class SDVWrapper(Wrapper):
    """The constraints come first, and the transformers take the table that those leave."""

    constraints: Constraints
    transformers: Transformers = field(default_factory=Transformers)
    replaced_names: list[str] = field(default_factory=list)

    def fit_transform(self, screened: Screened, chosen: Mapping[Any, Any], settings: Settings) -> Protected:
        """`chosen` are the user's transformers."""
        units = screened.people.units
        columns = columns_of(self.constraints.modified)
        with RDT_LOCK:
            frame = select(self.constraints.fit_transform(screened.frame, units), columns)
            frame, makers = self.transformers.fit_transform(chosen, frame, columns, units, settings)
        has_chained = self.constraints.modified is not self.constraints.metadata
        if has_chained or self.transformers.sequence:
            originals = screened.frame.items()
            self.replaced_names = [name for name, column in originals if not column.equals(frame.get(name))]
        frame, protection = screened.complete(frame, columns, makers)
        rules = self.constraints.rules(set(frame) - set(self.replaced_names))
        return Protected(frame, read_descriptions(columns), protection, rules, screened.inner_groups())

    @property
    def replaced(self) -> Mapping[str, ColumnMetadata]:
        columns = columns_of(self.constraints.metadata)
        return {name: columns[name] for name in self.replaced_names}

    def restore(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        with RDT_LOCK:
            frame = self.constraints.restore(self.transformers.restore(frame, rng))
        return pd.DataFrame({name: frame[name] for name in columns_of(self.constraints.metadata)}, copy=False)

    def keep_valid(self, frame: pd.DataFrame, is_edited: bool) -> pd.DataFrame:
        with RDT_LOCK:
            for _, rows in self.constraints.breaches(frame, with_chained=is_edited):
                frame = frame.drop(rows, errors="ignore")
        return frame

    def to_payload(self) -> dict[str, Any]:
        return {
            "metadata": self.constraints.metadata.to_dict(),
            "constraints": self.constraints.to_payload(),
            "transformers": pack(vars(self.transformers)),
            "replaced": self.replaced_names,
        }

    @classmethod
    def from_payload(cls, payload: dict[str, Any]) -> "SDVWrapper":
        constraints = Constraints(Metadata.load_from_dict(payload["metadata"]), payload["constraints"])
        return cls(constraints, Transformers(**unpack(payload["transformers"])), payload["replaced"])

    def check(self, frame: pd.DataFrame, protection: Protection) -> None:
        """Raise if any of these finished rows breaks a constraint."""
        undeclared = (one for one in protection.made_up if not one.is_declared)
        frame = frame.assign(**{one.name: one.stand_in_for(frame[one.name]) for one in undeclared})
        for constraint, rows in self.constraints.breaches(frame, with_chained=True):
            kind = type(as_given(constraint)).__name__
            raise ConstraintNotMetError(
                f"The {kind} requirement is not met for row indices: {rows[:5].tolist()}."
            )


def pack_wrappers(fitted: FittedRelated | None) -> dict[str, Any]:
    """The payload of each table's wrapper."""
    if fitted is None:
        return {}
    return {name: cast(SDVWrapper, wrapper).to_payload() for name, wrapper in fitted.wrappers.items()}


def unpack_wrappers(payloads: Mapping[str, Any]) -> dict[str, SDVWrapper]:
    return {name: SDVWrapper.from_payload(payload) for name, payload in payloads.items()}
