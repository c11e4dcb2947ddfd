"""`loss="moments"` on the same marginals as the chain: the paper's step 1, then its step 2."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.nogan2.counts.scheme import Scheme
from sdv_nogan2.nogan2.marginal import Lookup, Strata
from sdv_nogan2.nogan2.moments import MomentsModel, Resampled, Run, Term, fit_moments, resample


@dataclass(frozen=True, eq=False)
class MomentModel:
    schemes: list[Scheme]
    moments: MomentsModel

    @classmethod
    def fit(
        cls,
        schemes: list[Scheme],
        positions: dict[int, np.ndarray],
        names: list[str],
        terms: Sequence[Term] | None,
        runs: Sequence[Run] | None,
    ) -> "MomentModel":
        is_category = np.array([not scheme.marginal.ordered for scheme in schemes])
        return cls(schemes, fit_moments(_values(schemes, positions), is_category, names, terms, runs))

    @property
    def lookups(self) -> list[Lookup]:
        """The paper's method knows a dependent column only by its correlations."""
        return []

    def sample(self, strata: Strata, rng: np.random.Generator) -> tuple[dict[int, np.ndarray], Resampled]:
        """One block's positions, and the record of its swaps."""
        levels = strata.levels()
        initial = {
            j: rng.permutation(scheme.marginal.quantiles(levels)) for j, scheme in enumerate(self.schemes)
        }
        resampled = resample(self.moments, _values(self.schemes, initial), rng)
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
