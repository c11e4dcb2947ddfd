"""The whole hierarchy, P(A) P(B|A) P(C|A,B) and so on, and drawing a block of rows from it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.nogan2.counts.dealing import Dealer
from sdv_nogan2.nogan2.counts.exact import bring_into_range
from sdv_nogan2.nogan2.counts.menus import Menus
from sdv_nogan2.nogan2.counts.run import ColumnRun
from sdv_nogan2.nogan2.counts.scheme import Scheme
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.counts.swaps import Progress
from sdv_nogan2.nogan2.marginal import Lookup, Positions, Strata

Step = ColumnRun | Lookup


def column_of(step: Step) -> int:
    return step.dependent if isinstance(step, Lookup) else step.column


@dataclass(frozen=True, eq=False)
class Chain:
    schemes: list[Scheme]
    lookups: list[Lookup]
    steps: list[Step]  # in order; a column that is always given has none

    @property
    def order(self) -> list[int]:
        return [column_of(step) for step in self.steps]

    def head(self, n_steps: int) -> "Chain":
        return Chain(self.schemes, self.lookups, self.steps[:n_steps])

    def sample(
        self, strata: Strata, rng: np.random.Generator, given: Positions | None = None
    ) -> tuple[Positions, list[Progress]]:
        """One block's positions for each column, and the history of its swaps. `given` columns must lead."""
        return self._walk(strata, rng, given or {}, {})

    def sample_units(
        self, strata: Strata, rng: np.random.Generator, given: Positions, counts: dict[int, np.ndarray]
    ) -> Positions:
        """A row for each unit, of the leading columns that have `counts` of units."""
        return self.head(len(counts))._walk(strata, rng, given, counts)[0]

    def _walk(
        self, strata: Strata, rng: np.random.Generator, given: Positions, counts: dict[int, np.ndarray]
    ) -> tuple[Positions, list[Progress]]:
        sheet = Sheet(self.schemes, strata.n_rows, dict(given))
        history: list[Progress] = []
        for step in self.steps[len(given) :]:
            if isinstance(step, Lookup):
                own = counts.get(step.dependent, self.schemes[step.dependent].marginal.counts)
                sheet.positions[step.dependent] = step.apply(
                    sheet.segments(step.determinant), own, strata, rng
                )
                continue
            sheet = self.made_ready(step, sheet, given, rng)
            dealer = Dealer(step, sheet, rng)
            if menus := self.menus(step.column, sheet.positions):
                dealer.restrict_to_menus(menus)
            sheet.positions[step.column] = dealer.deal(strata, counts=counts.get(step.column))
            history += dealer.history
        return sheet.positions, history

    def made_ready(self, step: Step, sheet: Sheet, fixed: Collection[int], rng: np.random.Generator) -> Sheet:
        """The sheet, mended for an exact relation by swaps in columns other than the `fixed` ones."""
        if isinstance(step, Lookup) or step.location is None or not step.location.is_exact:
            return sheet
        return bring_into_range(
            sheet, step.location, [part for part in self._loose_parts(step) if part not in fixed], rng
        )

    def _loose_parts(self, run: ColumnRun) -> list[int]:
        """The numbers that `run` is computed from, and that no lookup or other exact relation ties down."""
        tied = {column for lookup in self.lookups for column in (lookup.determinant, lookup.dependent)}
        parts: set[int] = set()
        for step in self.steps[: self.steps.index(run) + 1]:
            if isinstance(step, ColumnRun) and step.location and step.location.is_exact:
                tied |= parts
                parts = {step.column, *step.location.regression.inputs}
        return sorted(part for part in parts - tied - {run.column} if self.schemes[part].marginal.ordered)

    def determines(self, column: int, other: int) -> bool:
        return any((lookup.determinant, lookup.dependent) == (column, other) for lookup in self.lookups)

    def menus(self, column: int, settled: dict[int, np.ndarray]) -> Menus | None:
        """What the `settled` positions (NaN where open) of the columns that `column` determines leave to it."""
        lookups = [one for one in self.lookups if one.determinant == column and one.dependent in settled]
        if not lookups:
            return None
        values = np.nan_to_num([settled[lookup.dependent] for lookup in lookups], nan=-1).astype(np.intp)
        return Menus.matching(np.array([lookup.segments for lookup in lookups]), values)
