"""The whole hierarchy, P(A) P(B|A) P(C|A,B) and so on, and drawing a block of rows from it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.conditional import ConditionalModel
from sdv_nogan2.nogan2.counts.domains import Domains
from sdv_nogan2.nogan2.counts.exact import bring_into_range
from sdv_nogan2.nogan2.counts.sampler import Sampler
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.counts.swaps import Progress
from sdv_nogan2.nogan2.marginal import Lookup, Positions, Strata

Step = ConditionalModel | Lookup


def column_of(step: Step) -> int:
    return step.dependent if isinstance(step, Lookup) else step.column


@dataclass(frozen=True, eq=False)
class Chain:
    binnings: list[Binning]
    lookups: list[Lookup]
    steps: list[Step]  # in order; a column that is always given has none

    @property
    def order(self) -> list[int]:
        return [column_of(step) for step in self.steps]

    def head(self, n_steps: int) -> "Chain":
        return Chain(self.binnings, self.lookups, self.steps[:n_steps])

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
        sheet = Sheet(self.binnings, strata.n_rows, dict(given))
        history: list[Progress] = []
        for step in self.steps[len(given) :]:
            if isinstance(step, Lookup):
                own = counts.get(step.dependent, self.binnings[step.dependent].marginal.counts)
                sheet.positions[step.dependent] = step.apply(
                    sheet.segments(step.determinant), own, strata, rng
                )
                continue
            sheet = self.made_ready(step, sheet, given, rng)
            sampler = Sampler(step, sheet, rng)
            if domains := self.domains(step.column, sheet.positions):
                sampler.restrict_to_domains(domains)
            sheet.positions[step.column] = sampler.deal(strata, counts=counts.get(step.column))
            history += sampler.history
        return sheet.positions, history

    def made_ready(self, step: Step, sheet: Sheet, fixed: Collection[int], rng: np.random.Generator) -> Sheet:
        """The sheet, mended for an exact relation by swaps in columns other than the `fixed` ones."""
        if isinstance(step, Lookup) or step.location is None or not step.location.is_exact:
            return sheet
        return bring_into_range(
            sheet, step.location, [part for part in self._loose_parts(step) if part not in fixed], rng
        )

    def _loose_parts(self, run: ConditionalModel) -> list[int]:
        """The numbers that `run` is computed from, and that no lookup or other exact relation ties down."""
        tied = {column for lookup in self.lookups for column in (lookup.determinant, lookup.dependent)}
        parts: set[int] = set()
        for step in self.steps[: self.steps.index(run) + 1]:
            if isinstance(step, ConditionalModel) and step.location and step.location.is_exact:
                tied |= parts
                parts = {step.column, *step.location.regression.inputs}
        return sorted(part for part in parts - tied - {run.column} if self.binnings[part].marginal.ordered)

    def determines(self, column: int, other: int) -> bool:
        return any((lookup.determinant, lookup.dependent) == (column, other) for lookup in self.lookups)

    def domains(self, column: int, settled: dict[int, np.ndarray]) -> Domains | None:
        """What the `settled` positions (NaN where open) of the columns that `column` determines leave to it."""
        lookups = [one for one in self.lookups if one.determinant == column and one.dependent in settled]
        if not lookups:
            return None
        values = np.nan_to_num([settled[lookup.dependent] for lookup in lookups], nan=-1).astype(np.intp)
        return Domains.matching(np.array([lookup.segments for lookup in lookups]), values)
