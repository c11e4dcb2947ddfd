"""Keep personal values from everything that is fitted: constraints, transformers and the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people import People, find_people
from sdv_nogan2.columns.people.facts import is_nested
from sdv_nogan2.columns.people.findings import Personal
from sdv_nogan2.columns.people.makers import Maker
from sdv_nogan2.columns.people.protection import UNIT, MadeUp, Protection, make_up, renewal
from sdv_nogan2.columns.sdtypes import MODELLED_SDTYPES
from sdv_nogan2.common.frames import select
from sdv_nogan2.engine.units import Units


class Screened:
    """In two steps, since a constraint may need the real values of a column that the metadata declares personal.

    `frame` has a stand-in for each personal column that the metadata does not declare so.
    """

    def __init__(
        self, frame: pd.DataFrame, columns: Mapping[str, Any], people: People, locales: list[str]
    ) -> None:
        self.people = people
        self.columns = columns
        self.frame = frame.copy(deep=False)
        self._locales = locales
        # A category dtype would carry every real name or number into the saved file.
        kept_apart = {*people.personal, *people.quantities}
        kept_apart |= {name for name, one in columns.items() if one["sdtype"] in ("numerical", "datetime")}
        self._categories = [
            name for name in columns if name in kept_apart and frame[name].dtype == "category"
        ]
        for name in self._categories:
            self.frame[name] = np.asarray(frame[name])
        self._made_up: list[MadeUp] = []
        for name, personal in people.personal.items():
            if not personal.profile.is_declared:
                made_up, self.frame[name] = make_up(personal, people.units, locales)
                self._made_up.append(made_up)

    def inner_groups(self) -> pd.Series | None:
        """A number for each row's group within its unit, as an order is within its customer's rows."""
        units = self.people.units
        personal = self.people.personal
        renewals = {name: renewal(one, units) for name, one in personal.items() if one.is_whole}
        names = [name for name, share in renewals.items() if 0 < share < 1]
        codes = {name: personal[name].profile.codes for name in sorted(names, key=renewals.__getitem__)}
        nested = (name for name in codes if is_nested(Units.labelled(codes[name]).of_rows, units.of_rows))
        return None if (name := next(nested, None)) is None else pd.Series(codes[name], name=name)

    def complete(
        self, frame: pd.DataFrame, columns: Mapping[str, Any], makers: Mapping[str, Maker] | None = None
    ) -> tuple[pd.DataFrame, Protection]:
        """Take the declared columns out of `frame` too, and number each row's unit if units repeat.

        `frame` is `self.frame` or what became of it, and `columns` describes it. `makers` are the user's own.
        """
        people = self.people
        frame = frame.copy(deep=False)
        makers = makers or {}
        made_up = [one for one in self._made_up if one.name not in makers]
        personal = self._declared(frame, columns, makers)
        for name, one in personal.items():
            if name in frame and (
                one.profile.is_key or columns[name]["sdtype"] not in MODELLED_SDTYPES or name in makers
            ):
                declared, frame[name] = make_up(one, people.units, self._locales, makers.get(name))
                made_up.append(declared)
        unseen_by_model = {one.name for one in made_up if one.is_declared and not one.has_stand_in}
        frame = select(frame, (name for name in frame if name not in unseen_by_model))
        if people.units.repeat:
            frame = pd.DataFrame({**dict(frame.items()), UNIT: people.units.of_rows}, frame.index, copy=False)
        return frame, Protection(
            made_up,
            people.quantities,
            people.unit_columns,
            people.unit_reason,
            len(people.units),
            people.things,
            self._categories,
        )

    def _declared(
        self, frame: pd.DataFrame, columns: Mapping[str, Any], makers: Mapping[str, Maker]
    ) -> dict[str, Personal]:
        """The columns that are personal by the metadata, also if a constraint added them, or have a user's maker."""
        personal = {name: one for name, one in self.people.personal.items() if one.profile.is_declared}
        added = {name: columns[name] for name in frame if name not in self.frame}
        unseen = {name: one for name, one in added.items() if one["sdtype"] not in MODELLED_SDTYPES}
        unseen |= {name: {"sdtype": "id"} for name in makers if name not in personal}
        if unseen:
            personal |= find_people(frame[list(unseen)], {"columns": unseen}, unit=False).personal
        return personal
