"""Give plain effects their full size.

Trees and tables shrink every step, so a modest effect fades, and an analyst's regression loses it. Here the effects
that a score test confirms are fitted without shrinkage: a multinomial logit on ranks and common categories, over
whatever the probabilities already hold. It adds one number for each effect, which says little of any one row.
"""

from collections.abc import Callable, Collection

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.nogan2 import tuning
from sdv_nogan2.nogan2.counts.binning import Binning
from sdv_nogan2.nogan2.counts.trees import Inputs, Scrutiny
from sdv_nogan2.nogan2.units import MIN_GROUP, Units


def scores_of(codes: np.ndarray, n_codes: int, is_ordered: bool, units: Units) -> np.ndarray:
    """(scores, codes), each with mean 0 and variance 1: the rank of a number, or a mark for each common category."""
    shares, holders = np.bincount(codes, minlength=n_codes) / len(codes), units.count(codes, n_codes)
    if is_ordered:
        scores = (np.cumsum(shares) - shares / 2)[None]
    else:
        common = np.argsort(-shares, kind="stable")[: tuning.EFFECT_CATEGORIES + 1]
        common = common[(shares[common] > tuning.EFFECT_SHARE) & (holders[common] >= 2 * MIN_GROUP)]
        scores = (common[1:, None] == np.arange(n_codes)).astype(float)
    # A category of a few units takes part in no effect.
    is_common = (holders >= MIN_GROUP) | is_ordered
    scores = (scores - (scores @ (shares * is_common) / (shares @ is_common + 1e-12))[:, None]) * is_common
    spreads = np.sqrt(scores**2 @ shares)
    return (scores[spreads > 1e-6] / spreads[spreads > 1e-6, None]).astype(np.float32)


class Effects:
    """`apply(contexts, ratios)` multiplies each row of `probabilities` by its context's ratios."""

    def __init__(
        self,
        binning: Binning,
        bins: np.ndarray,
        probabilities: np.ndarray,
        inputs: Inputs,
        scrutiny: Scrutiny,
        apply: Callable[[np.ndarray, np.ndarray], None],
    ) -> None:
        self._bins, self._probabilities, self._apply = bins, probabilities[:, : binning.n_bins], apply
        self._contrasts = scores_of(bins, binning.n_bins, binning.marginal.ordered, scrutiny.units)
        self._terms = [
            (feature, score)
            for feature, (n_codes, is_ordered) in enumerate(
                zip(np.diff(inputs.starts), inputs.ordered, strict=True)
            )
            for score in scores_of(inputs.codes[:, feature], n_codes, is_ordered, scrutiny.units)
        ]
        self._design = np.array(
            [score[inputs.codes[:, feature]] for feature, score in self._terms], np.float32
        )
        design_effects = scrutiny.design_effects[[feature for feature, _ in self._terms]]
        self._design_effects, self._false_share = design_effects, tuning.FALSE_EFFECTS / scrutiny.strictness
        self._chosen: list[list[int]] = [[] for _ in self._contrasts]
        self._codes = inputs.codes
        self.tables: dict[int, np.ndarray] = {}
        """The (codes, bins) log-weights applied so far, for some of the features."""
        self.gains = np.zeros(len(inputs.ordered))

    def _residuals(self, contrast: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score less its expectation, and its variance."""
        means, squares = (self._probabilities @ np.array([contrast, contrast**2]).T).T
        return contrast[self._bins] - means, np.maximum(squares - means**2, 0)

    def select(self, confirmed: Collection[int]) -> None:
        """Forward selection by Rao's score test, with a limit on false discoveries (Benjamini and Gavrilov, 2009).

        The `confirmed` features need no test: a regression chose them, and smoothing has since blurred its fit.
        """
        if not self._terms:
            return
        is_confirmed = np.array([feature in confirmed for feature, _ in self._terms])
        head = self._design[:, : tuning.SCREEN_ROWS]
        covariance = (head @ head.T / head.shape[1]).astype(float)
        for contrast, chosen in zip(self._contrasts, self._chosen, strict=True):
            residuals, variances = self._residuals(contrast)
            scores, left = (self._design @ residuals).astype(float), covariance.copy()
            noise = max(residuals @ residuals, variances.sum(), tuning.EFFECT_LEAST_VARIANCE * len(residuals))
            while len(chosen) < len(residuals) // tuning.ROWS_FOR_A_TERM:
                tests = np.where(
                    left.diagonal() > 0.02, scores**2 / noise / np.maximum(left.diagonal(), 0.02), 0
                )
                tests, level = (
                    tests / self._design_effects,
                    self._false_share * (len(chosen) + 1) / len(tests),
                )
                is_due = is_confirmed & (tests > 0)
                if not is_due.any() and tests.max() < ndtri(min(level, tuning.EFFECT_LEVEL) / 2) ** 2:
                    break
                chosen.append(best := int(np.argmax(tests * is_due if is_due.any() else tests)))
                self.gains[self._terms[best][0]] += tests[best] / 2 / len(residuals)
                scores -= left[best] * scores[best] / left[best, best]
                left -= np.outer(left[best], left[best] / left[best, best])

    def fit(self) -> None:
        """One step of Newton's method for each contrast."""
        for contrast, chosen in zip(self._contrasts, self._chosen, strict=True):
            if not chosen:
                continue
            residuals, variances = self._residuals(contrast)
            design = np.vstack([self._design[chosen], np.ones(len(residuals), np.float32)])
            curvature = (design * variances) @ design.T + np.eye(len(design))
            steps = np.linalg.solve(curvature, design @ residuals)
            shifts = steps.astype(np.float32) @ design
            # Far from the fit a full step overshoots.
            damping = min(1, tuning.EFFECT_MAX_STEP / (np.abs(shifts).max() * np.ptp(contrast) + 1e-9))
            changes = {self._terms[chosen[0]][0]: steps[-1]}
            for term, step in zip(chosen, steps, strict=False):
                feature, score = self._terms[term]
                changes[feature] = changes.get(feature, 0) + step * score
            for feature, change in changes.items():
                table = np.outer(damping * change, contrast)
                self._apply(self._codes[:, feature].astype(np.intp), np.exp(table))
                self.tables[feature] = self.tables.get(feature, 0) + table
