"""`loss="moments"` on the same marginals as the chain: the paper's step 1, then its step 2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.sheet import Sheet
from sdv_nogan2.nogan2.marginal import Lookup, Positions, Strata
from sdv_nogan2.nogan2.moments import Correlations, Resampled, Run, Term, fit_moments, resample
from sdv_nogan2.nogan2.moments.shrinkage import Shrinkage


@dataclass(frozen=True, eq=False)
class MomentsEngine:
    binnings: list[Binning]
    moments: Correlations

    @classmethod
    def fit(
        cls,
        sheet: Sheet,
        names: list[str],
        terms: Sequence[Term] | None,
        runs: Sequence[Run] | None,
        privacy: float,
    ) -> "MomentsEngine":
        is_category = np.array([not binning.marginal.ordered for binning in sheet.binnings])
        persistences = np.array([sheet.persistence(column) for column in range(len(names))])
        shrinkage = Shrinkage(privacy, sheet.units.design_effect(np.outer(persistences, persistences)))
        values = _values(sheet.binnings, sheet.positions)
        return cls(sheet.binnings, fit_moments(values, is_category, names, terms, runs, shrinkage))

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
        for column, binning in enumerate(self.binnings):
            if column not in given:
                marginal = replace(binning.marginal, counts=counts.get(column, binning.marginal.counts))
                initial[column] = rng.permutation(marginal.quantiles(levels))
        resampled = resample(self.moments, _values(self.binnings, initial), rng, list(given))
        return {j: column[resampled.order[:, j]] for j, column in initial.items()}, resampled


def _values(binnings: list[Binning], positions: dict[int, np.ndarray]) -> np.ndarray:
    """Numbers as they are, and categories as codes in their labels' order, the rare ones pooled."""
    values = np.empty((len(positions[0]), len(binnings)))
    for j, binning in enumerate(binnings):
        if binning.marginal.ordered:
            values[:, j] = binning.marginal.values(positions[j])
        else:
            _, firsts, codes = np.unique(binning.codes, return_index=True, return_inverse=True)
            values[:, j] = np.argsort(np.argsort(firsts))[codes][positions[j].astype(np.intp)]
    return values
