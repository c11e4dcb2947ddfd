"""The controls of one margin in a table of zones, read as any published table is: with subtotals, and so on."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.ipf.figures import Figures
from sdv_nogan2.ipf.population.geography import Geography
from sdv_nogan2.ipf.population.measures import Measure, Merged, figures_under
from sdv_nogan2.ipf.population.sample import HOUSEHOLDS, PERSONS, HouseholdSample
from sdv_nogan2.ipf.population.zone_tables import MarginHeader
from sdv_nogan2.ipf.totals.amounts import are_percentages
from sdv_nogan2.ipf.totals.conditional import choose_axes, group_name, grouping_axes
from sdv_nogan2.ipf.totals.coverage import read_labels
from sdv_nogan2.ipf.totals.layout import Section, TableLayout
from sdv_nogan2.ipf.totals.merging import find_mergers
from sdv_nogan2.ipf.totals.rounded import to_last_digit

_NULL = -2
"""The entry of a record with a null that the margin does not list."""


def _values(sample: HouseholdSample, columns: tuple[Hashable, ...]) -> tuple[str, list[pd.Series]]:
    """The table that these columns are about, and their values for each of its records."""
    sources = [sample.locate(column) for column in columns]
    table = PERSONS if any(owner == PERSONS for owner, _ in sources) else HOUSEHOLDS
    return table, [sample.column(owner, name, table) for owner, name in sources]


def select_records(sample: HouseholdSample, header: MarginHeader) -> tuple[str, np.ndarray]:
    """The table that a lone combination of labels is about, and a mark on its records."""
    table, columns = _values(sample, header.columns)
    pairs = zip(header.labels, columns, strict=True)
    return table, np.all(
        [read_labels([label], values).index_of(values) == 0 for label, values in pairs], axis=0
    )


class ZoneMargin:
    """`members` has the labels that each header gives to `columns`."""

    def __init__(
        self,
        sample: HouseholdSample,
        geography: Geography,
        columns: tuple[Hashable, ...],
        members: Mapping[Hashable, tuple[Any, ...]],
    ) -> None:
        self.geography = geography
        self.columns = columns
        self.headers = list(members)
        self.table, self.values = _values(sample, columns)
        self.figures = Figures.joined([figures_under(header, geography) for header in members], np.stack)
        self.is_percent = [bool(are_percentages(geography.columns[header]).any()) for header in members]
        labels = [pd.Series(own, dtype=object) for own in zip(*members.values(), strict=True)]
        self.layout = TableLayout(labels, self.values, self.figures.targets)

    def _look_up(self, section: Section, grid: np.ndarray) -> np.ndarray:
        return grid[
            tuple(labels.index_of(values) for labels, values in zip(section.labels, self.values, strict=True))
        ]

    @cached_property
    def _entries(self) -> dict[Section, np.ndarray]:
        return {section: self._look_up(section, section.grid(null=_NULL)) for section in self.layout.sections}

    def records(self) -> dict[Hashable, np.ndarray]:
        """A mark on the records under each header."""
        return {
            self.headers[row]: entries == place
            for section, entries in self._entries.items()
            for place, row in enumerate(section.rows)
        }

    def measures(self) -> dict[Hashable, Measure]:
        """By header. That of an unstated answer, or of a cell that is merged into another, has none."""
        by, whole = self._grouping()
        subject = [axis for axis in range(len(self.columns)) if axis not in by]
        figures, unstated = self.layout.tidied(self.figures, subject)
        measures: dict[Hashable, Measure] = {}
        for number, (section, entries) in enumerate(self._entries.items()):
            own = [
                Measure(
                    str(self.headers[row]),
                    self.geography,
                    figures[row],
                    self.figures.targets[row],
                    self.table,
                    entries == place,
                    entries == _NULL,
                    self.is_percent[row],
                    margin=self.columns,
                    section=number,
                    doubt=unstated[row],
                )
                for place, row in enumerate(section.rows)
            ]
            groups = None
            least = figures[section.rows].least
            if by and section.summed.issuperset(subject):
                if np.isin(least.round(), [0, 1, 99, 100, 101]).all():
                    continue  # the sums of the shares, and no counts of the groups
            elif by and least.max() <= whole:
                groups = pd.factorize(self.layout.keys(by)[section.rows])[0]
                own = self._as_conditional(own, section, groups, by, whole)
            if section is self.layout.grand:
                own = [
                    replace(
                        own[0], amounts=np.ones(len(entries), bool), nulls=own[0].nulls & False, margin=None
                    )
                ]
            merged = _without_empty_cells(own, section, groups)
            measures |= {self.headers[section.rows[place]]: measure for place, measure in merged.items()}
        return measures

    def _grouping(self) -> tuple[tuple[int, ...], float]:
        """If the amounts are conditional shares, the axes of their groups and what each group sums to."""
        cells = self.figures[self.layout.cells.rows].least
        whole = 100 if cells.max() > 1 else 1
        are_whole_numbers = not (cells % 1).any() and not any(self.is_percent)
        candidates = grouping_axes(self.layout, self.figures, whole)
        # In one zone, or in zones of a household or two, counts can sum so by chance.
        if not candidates or (are_whole_numbers and (whole == 1 or len(self.geography.ids) == 1)):
            return (), whole
        if whole == 100:
            warn_user(
                f"In every zone, {self.layout.what} sum to 100 in each group, so they are read as percentages."
            )
        return choose_axes(candidates, self.layout), whole

    def _as_conditional(
        self, measures: list[Measure], section: Section, groups: np.ndarray, by: tuple[int, ...], whole: float
    ) -> list[Measure]:
        """As shares of their groups, each brought to sum to 1."""
        shares = to_last_digit(
            Figures.joined([one.figures for one in measures], np.stack) * (1 / whole), True
        )
        sums = shares.summed(groups, groups.max() + 1).targets[groups]
        if not section.is_nested:
            shares = shares.aimed_at(shares.targets / np.where(sums > 0, sums, 1))
        grid = replace(section, nulls=([],) * len(section.nulls)).grid_of(groups, by)
        in_groups = self._look_up(section, grid)
        conditional = []
        for place, measure in enumerate(measures):
            base = in_groups == groups[place]
            name = group_name(section, by, place)
            conditional.append(
                replace(
                    measure,
                    figures=shares[place],
                    nulls=measure.nulls & base,
                    base=base,
                    base_name=name,
                    doubt=0.0,
                )
            )
        return conditional


def _without_empty_cells(
    measures: list[Measure], section: Section, groups: np.ndarray | None
) -> dict[int, Measure]:
    """By place, once each cell that may hold someone, but has no record, is merged with its neighbour."""
    has_records = np.array([measure.amounts.any() for measure in measures])
    is_empty = ~has_records & [measure.figures.high.any() for measure in measures]
    left = dict(enumerate(measures))
    if not is_empty.any():
        return left
    for thin, neighbour, _ in find_mergers(section.labels, section.grid(), is_empty, has_records, groups):
        empty = left.pop(thin)
        taker = left[neighbour]
        # A suppressed cell adds just its interval, so its neighbour keeps a figure.
        figures = Figures.joined(
            [taker.figures, empty.figures.aimed_at(empty.figures.least)], np.stack
        ).total()[0]
        left[neighbour] = replace(
            taker,
            name=f"{taker.name} + {empty.name}",
            figures=figures,
            given=taker.given + empty.given,
            mergers=(*taker.mergers, Merged(f"{empty.name!r} with {taker.name!r}", empty.figures.high)),
        )
    return left


def with_doubts_shared(measures: list[Measure]) -> list[Measure]:
    """What is merged in one margin may be apart in another over the same column, which must then be able to follow."""
    takers = [measure for measure in measures if measure.mergers and measure.base is None]
    shared = []
    for measure in measures:
        moved = [
            merger.amounts
            for taker in takers
            if set(taker.margin or ()) & set(measure.margin or ())
            and (taker.margin, taker.section) != (measure.margin, measure.section)
            for merger in taker.mergers
        ]
        shared.append(replace(measure, doubt=measure.doubt + sum(moved)))
    return shared
