"""Keep personal values from everything that is fitted: constraints, transformers and the model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.columns.constants import UNIT
from sdv_nogan2.made_up.numbering import secret_generator
from sdv_nogan2.people import People
from sdv_nogan2.people.blurring import blur
from sdv_nogan2.people.protection import MadeUp, Protection, make_up, renewal
from sdv_nogan2.synthesizers.processor import Processor


class Screened:
    """`frame` has a stand-in for each personal column that the metadata does not declare so."""

    def __init__(self, frame: pd.DataFrame, people: People, locales: list[str]) -> None:
        self.people, self.frame = people, frame.copy(deep=False)
        self._locale = None if locales == ["en_US"] else locales[0]
        self._made_up: list[MadeUp] = []
        for name, personal in people.personal.items():
            if not personal.profile.is_declared:
                made_up, self.frame[name] = make_up(personal, people.units, self._locale)
                self._made_up.append(made_up)
        for name in people.quantities:
            if frame[name].dtype == "category":
                self.frame[name] = np.asarray(frame[name])

    def complete(self, processed: pd.DataFrame, processor: Processor, categoricals: list[str]) -> Protection:
        """Add to `processed` what the model needs of the columns that `processor` dropped, and each row's unit."""
        people, made_up = self.people, list(self._made_up)
        own_keys, generated = processor.own_keys, processor.generated
        for name, personal in people.personal.items():
            if personal.profile.is_declared and name in own_keys:
                one, stand_in = make_up(personal, people.units, self._locale)
                made_up.append(one)
                if one.has_stand_in:
                    processed[name] = stand_in
            elif personal.profile.is_declared and name in generated:
                made_up.append(MadeUp(name, personal.reason, renewal=renewal(personal, people.units)))
        descriptions: Mapping[str, Any] = processor.untouched | people.quantities
        for groups, names in people.others:
            for name in (name for name in names if name in descriptions and name not in people.personal):
                rng = secret_generator(pd.Index(processed[name]))
                processed[name] = blur(processed[name], descriptions[name], groups, rng)
        if people.units.repeat:
            processed[UNIT] = people.units.of_rows
        categoricals = [name for name in categoricals if name in people.personal or name in people.quantities]
        return Protection(
            made_up,
            people.quantities,
            people.unit_columns,
            people.unit_reason,
            len(people.units),
            people.things,
            categoricals,
        )
