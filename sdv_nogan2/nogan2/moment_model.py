"""`loss="moments"` on the same marginals as the chain: the paper's step 1, then its step 2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sdv_nogan2.nogan2.counts.scheme import Scheme
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Lookup, Positions, Strata
from sdv_nogan2.nogan2.moments import MomentsModel, Resampled, Run, Term, fit_moments, resample
from sdv_nogan2.nogan2.moments.shrinkage import Shrinkage


@dataclass(frozen=True, eq=False)
class MomentModel:
    schemes: list[Scheme]
    moments: MomentsModel

    @classmethod
    def fit(
        cls,
        sheet: Sheet,
        names: list[str],
        terms: Sequence[Term] | None,
        runs: Sequence[Run] | None,
        privacy: float,
    ) -> "MomentModel":
        is_category = np.array([not scheme.marginal.ordered for scheme in sheet.schemes])
        persistences = np.array([sheet.persistence(column) for column in range(len(names))])
        shrinkage = Shrinkage(privacy, sheet.units.design_effect(np.outer(persistences, persistences)))
        values = _values(sheet.schemes, sheet.positions)
        return cls(sheet.schemes, fit_moments(values, is_category, names, terms, runs, shrinkage))

    @property
    def lookups(self) -> list[Lookup]:
        """The paper's method knows a dependent column only by its correlations."""
        return []

    def sample(
        self, strata: Strata, rng: np.random.Generator, given: Positions | None = None
    ) -> tuple[Positions, Resampled]:
        """One block's positions, and the record of its swaps. The `given` columns do not move."""
        return self._arrange(strata, rng, given or {}, {})

    def sample_units(
        self, strata: Strata, rng: np.random.Generator, given: Positions, counts: dict[int, np.ndarray]
    ) -> Positions:
        """A row for each unit, of the columns that have `counts` of units."""
        positions = self._arrange(strata, rng, given, counts)[0]
        return {column: positions[column] for column in counts}

    def _arrange(
        self, strata: Strata, rng: np.random.Generator, given: Positions, counts: dict[int, np.ndarray]
    ) -> tuple[Positions, Resampled]:
        levels, initial = strata.levels(), dict(given)
        for column, scheme in enumerate(self.schemes):
            if column not in given:
                marginal = replace(scheme.marginal, counts=counts.get(column, scheme.marginal.counts))
                initial[column] = rng.permutation(marginal.quantiles(levels))
        resampled = resample(self.moments, _values(self.schemes, initial), rng, list(given))
        return {j: column[resampled.order[:, j]] for j, column in initial.items()}, resampled


def _values(schemes: list[Scheme], positions: dict[int, np.ndarray]) -> np.ndarray:
    """Numbers as they are, and categories as codes in their labels' order, the rare ones pooled."""
    values = np.empty((len(positions[0]), len(schemes)))
    for j, scheme in enumerate(schemes):
        if scheme.marginal.ordered:
            values[:, j] = scheme.marginal.values(positions[j])
        else:
            _, firsts, codes = np.unique(scheme.codes, return_index=True, return_inverse=True)
            values[:, j] = np.argsort(np.argsort(firsts))[codes][positions[j].astype(np.intp)]
    return values
