"""One real table, read once, and all that is asked of a sample of it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses import Analysis
from sdv_nogan2.checks.analyses.weights import check_weights, weights_in
from sdv_nogan2.checks.faults import Fault, Reference
from sdv_nogan2.checks.faults.columns import category_codes
from sdv_nogan2.checks.faults.fault import worst_of_each
from sdv_nogan2.checks.faults.rows import Rows
from sdv_nogan2.checks.handover import copies, layout
from sdv_nogan2.checks.handover.answers import Answer, RealAnswers
from sdv_nogan2.checks.handover.computed import ComputedColumns
from sdv_nogan2.checks.handover.in_time import Course, Courses
from sdv_nogan2.checks.handover.near_copies import near_copies
from sdv_nogan2.checks.handover.secrets import returned_secrets
from sdv_nogan2.checks.handover.strays import stray_values
from sdv_nogan2.checks.handover.timelines import Timeline, fills_a_calendar
from sdv_nogan2.checks.handover.units import lost_units, units_by_ids, without_placeholders
from sdv_nogan2.checks.leaks import find_secrets
from sdv_nogan2.columns.description import Description, read_descriptions
from sdv_nogan2.columns.people import find_people
from sdv_nogan2.columns.people.findings import column_names
from sdv_nogan2.engine.units import Units
from sdv_nogan2.errors import InputError

MOST_ROWS = 100_000
"""Of a longer table, the columns and their relations are compared in about so many random rows."""

WITHHELD = "(a rare or personal label)"


class Findings(NamedTuple):
    """Of one sample of one table."""

    faults: list[Fault]  # the largest first within a kind
    answers: list[Answer]
    courses: list[Course]


class Checker:
    """It holds the real rows, so it is never saved. Tables must have text for column names.

    `table` is SDV's description of `real`, as a dict. The other arguments are those of `check`.
    """

    def __init__(
        self,
        real: pd.DataFrame,
        table: Mapping[str, Any],
        analyses: Sequence[Analysis] = (),
        weight: str | None = None,
        unit: Any = None,
        public_columns: Collection[Any] | None = None,
    ) -> None:
        self.real = real.reset_index(drop=True)
        self.table = table
        self.weight = weight
        self._public = column_names("public_columns", public_columns, real.columns)
        people = find_people(self.real, table, unit, public_columns)
        self._of_nobody = {people.sample.profiles[column].name for column in people.of_nobody}
        self._secrets = find_secrets(people)
        # The findings are passed on, so they treat every secret as one that came back.
        for secret in self._secrets:
            people = secret.withhold(people)
        self.people = people
        self.made_up = [name for name, personal in people.personal.items() if personal.is_whole]
        self.descriptions = self._describe()

        masked = self.masked(self.real)
        if weight is not None:
            column_names("weight", weight, self.real.columns)
            check_weights(self.real, weight)
        weights = weights_in(self.real, weight)
        self.reference = self._refer_to(masked, None)
        self._computed = ComputedColumns(self.reference, people.personal)
        self._weighted_reference = None if weights is None else self._refer_to(masked, weights)
        self._answers = [self._answer(analysis, masked, weights) for analysis in analyses]
        timeline = Timeline.find(
            masked, self.reference.columns, people.unit_columns, table.get("sequence_index")
        )
        self._courses = Courses(masked, self.reference.columns, timeline, people.units) if timeline else None

    @property
    def omissions(self) -> list[str]:
        """A sentence for each analysis and reason for which terms are left out."""
        return [sentence for answers in self._answers for sentence in answers.omissions]

    def check(self, made: pd.DataFrame) -> Findings:
        faults = [*layout.unusable_columns(self.real, made), *layout.unknown_columns(self.real, made)]
        made = self.usable(made, faults)
        faults += layout.fractions(self.real, made)

        units = self.units_of(made)
        masked = self.masked(made)
        rows = self.reference.read(masked, units)
        faults += self._leaks(made, rows)
        weights = weights_in(made, self.weight)
        if units is not None:
            faults += lost_units(self.people.units, units, self.people.unit_columns)
        faults += self.reference.faults(masked, units)
        faults += self._computed.broken(rows)
        faults += stray_values(self.reference.rows, rows, self.reference.columns)
        faults += self._weighted_faults(masked, units, weights, faults)
        faults = worst_of_each(faults)

        answers: list[Answer] = []
        for real_answers in self._answers:
            if set(real_answers.analysis.columns) <= set(made):
                terms, moved = real_answers.compare(masked, units, weights)
                answers += terms
                faults += moved
        return Findings(faults, answers, self._courses.compare(masked) if self._courses else [])

    def usable(self, made: pd.DataFrame, faults: Sequence[Fault] | None = None) -> pd.DataFrame:
        """The sample's columns that are the real table's, and of their type. `faults` are those of its layout."""
        if faults is None:
            faults = list(layout.unusable_columns(self.real, made))
        unusable = {name for fault in faults for name in fault.columns}
        return made[[name for name in self.real if name not in unusable]].reset_index(drop=True)

    def units_of(self, made: pd.DataFrame) -> Units | None:
        """None unless real units repeat, and the sample has the columns that tell them."""
        names = self.people.unit_columns
        if not names or not set(names) <= set(made):
            return None
        return without_placeholders(units_by_ids(made[names]), self.people.units)

    def masked(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With one label for all those of a column that a careful synthesizer replaces."""
        frame = frame.copy(deep=False)
        for name, personal in self.people.personal.items():
            if name in frame and not personal.is_whole:
                kept = personal.profile.labels[~personal.withheld].tolist()
                is_other = category_codes(frame[name], kept) == len(kept)
                frame[name] = frame[name].astype(object).mask(is_other, WITHHELD)
        return frame

    def _describe(self) -> dict[str, Description]:
        """Of the columns that are compared."""
        descriptions = read_descriptions(self.table["columns"])
        descriptions |= {name: Description.of(reading) for name, reading in self.people.quantities.items()}
        descriptions |= dict.fromkeys(self.people.personal, Description("categorical"))
        for name in self._public:
            if descriptions[name].is_made_up:
                descriptions[name] = Description("categorical")
        return {name: descriptions[name] for name in self.real if name not in self.made_up}

    def _refer_to(self, masked: pd.DataFrame, weights: np.ndarray | None) -> Reference:
        owners = {name: self.people.owners(name) for name in self.descriptions}
        return Reference(
            masked, self.descriptions, self.people.units, weights, most_rows=MOST_ROWS, owners=owners
        )

    def _answer(self, analysis: Analysis, masked: pd.DataFrame, weights: np.ndarray | None) -> RealAnswers:
        for name in analysis.columns:
            if name in self.made_up:
                raise InputError(
                    f"{analysis.text!r} names {name!r}, which a sample makes up "
                    f"({self.people.personal[name].reason}). Leave it out, or name it in public_columns."
                )
        owners = self.people.owners(*analysis.columns)
        return RealAnswers(analysis, masked, self.people.units, weights, owners)

    def _weighted_faults(
        self, masked: pd.DataFrame, units: Units | None, weights: np.ndarray | None, known: Sequence[Fault]
    ) -> list[Fault]:
        """Those that only show with the weights."""
        if self._weighted_reference is None or weights is None:
            return []
        seen = {(fault.kind, fault.columns) for fault in known}
        return [
            fault._replace(sentence=f"{fault.sentence[:-1]}, when weighted by {self.weight!r}.")
            for fault in self._weighted_reference.faults(masked, units, weights)
            if (fault.kind, fault.columns) not in seen
        ]

    def _leaks(self, made: pd.DataFrame, rows: Rows) -> Iterator[Fault]:
        units = self.people.units
        public = {*self._public, *self.people.things, *self._of_nobody}
        coded = {
            name: copies.CodedColumn.of(
                self.real[name], made[name], self.descriptions.get(name, Description())
            )
            for name in made
        }
        yield from returned_secrets(self._secrets, made, coded, units)
        # A copier may give each row a fresh id and name.
        compared = [name for name in made if name not in self.made_up]
        copied: list[Fault] = []
        if not public.issuperset(compared):
            copied += copies.copied_rows([coded[name] for name in compared], units)
            copied = copied or list(near_copies(self.reference.rows, rows, self.reference.columns))
        yield from copied
        for name in made:
            # Copied rows would otherwise be told once more for each column.
            if name in public or (copied and name in compared):
                continue
            if name in compared and fills_a_calendar(self.real[name], self.descriptions[name]):
                continue
            faults = list(copies.copied_values(coded[name], units))
            if faults and not (name in self.made_up and copies.is_serial(self.real[name])):
                yield from faults
