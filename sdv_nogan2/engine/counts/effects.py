"""Give plain effects their full size.

Trees and tables shrink every step, so a modest effect fades, and an analyst's regression loses it. Here the effects
that a score test confirms are fitted without shrinkage: a multinomial logit on ranks and common categories, over
whatever the probabilities already hold. It adds one number for each effect, which says little of any one row.
"""

import numpy as np
from scipy.special import ndtri

from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.features import Feature
from sdv_nogan2.engine.counts.forecast import Forecast
from sdv_nogan2.engine.counts.selection import FREE, leading, select_forward
from sdv_nogan2.engine.counts.trees import Scrutiny
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import MIN_GROUP, Units

_LEVELS = np.linspace(-1, 1, 255, dtype=np.float32)[:, None]  # to which a row's shift is rounded
_LEAST_NEW_VARIANCE = 0.02  # a term that the chosen ones explain all but this much of does not join them


def scores_of(codes: np.ndarray, n_codes: int, is_ordered: bool, units: Units) -> np.ndarray:
    """(scores, codes), each with mean 0 and variance 1: the rank of a number, or a mark for each common category."""
    shares = np.bincount(codes, minlength=n_codes) / len(codes)
    holders = units.count(codes, n_codes)
    if is_ordered:
        scores = (np.cumsum(shares) - shares / 2)[None]
    else:
        common = np.argsort(-shares, kind="stable")[: tuning.EFFECT_CATEGORIES + 1]
        common = common[(shares[common] > tuning.EFFECT_SHARE) & (holders[common] >= 2 * MIN_GROUP)]
        scores = (common[1:, None] == np.arange(n_codes)).astype(float)
    # A category of a few units takes part in no effect.
    is_common = (holders >= MIN_GROUP) | is_ordered
    means = scores @ (shares * is_common) / (shares @ is_common + 1e-12)
    scores = (scores - means[:, None]) * is_common
    spreads = np.sqrt(scores**2 @ shares)
    varies = spreads > 1e-6
    return (scores[varies] / spreads[varies, None]).astype(np.float32)


def _scored(encoded: EncodedTable, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    """A feature's scores for each code, and for each row."""
    scores = encoded.derive(
        ("scores", feature),
        lambda: scores_of(feature.codes(encoded), *feature.describe(encoded.binnings), encoded.units),
    )
    of_rows = encoded.derive(("scored rows", feature), lambda: scores.take(feature.codes(encoded), axis=1))
    return scores, of_rows


class MainEffects:
    """The effects of `features` on the forecast's column.

    The `confirmed` features need no test: a regression chose them, and smoothing has since blurred its fit.
    """

    def __init__(
        self,
        forecast: Forecast,
        encoded: EncodedTable,
        features: list[Feature],
        confirmed: np.ndarray,
        scrutiny: Scrutiny,
    ) -> None:
        binning = forecast.binning
        own_scores = scores_of(forecast.bins, binning.n_bins, binning.marginal.ordered, encoded.units)
        self._forecast = forecast
        self._contrasts = forecast.pad(own_scores)
        # A term is one score of one feature, which owns it. The last term is the intercept.
        scored = [_scored(encoded, feature) for feature in features]
        self._scores = [score for scores, _ in scored for score in scores]
        n_scores = [len(scores) for scores, _ in scored]
        self._owners = np.repeat(np.arange(len(scored)), n_scores).astype(np.intp)
        intercept = np.ones((1, encoded.n_rows), np.float32)
        self._design = np.concatenate([*(rows for _, rows in scored), intercept])
        self._confirmed = confirmed[self._owners]
        self._design_effects = scrutiny.design_effects[self._owners]
        self._false_share = tuning.FALSE_EFFECTS / scrutiny.strictness
        self._chosen: dict[int, np.ndarray] = {}  # the terms for each contrast that has any
        self._coefficients = np.zeros((len(self._contrasts), len(self._design)))
        self.gains = np.zeros(len(features))

    def _residuals(self, contrast: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's score less its expectation, and its variance."""
        means, squares = self._forecast.expect(np.array([contrast, contrast**2]))
        return contrast.take(self._forecast.bins) - means, np.maximum(squares - means**2, 0)

    def select(self) -> None:
        """Forward selection by Rao's score test, with a limit on false discoveries (Benjamini and Gavrilov, 2009)."""
        design = self._design[:-1]
        n_terms, n_rows = design.shape
        head = design[:, : tuning.SCREEN_ROWS]
        covariance = (head @ head.T / head.shape[1]).astype(float)
        floors = np.full(n_terms, _LEAST_NEW_VARIANCE)
        most = n_rows // tuning.ROWS_FOR_A_TERM
        costs = np.where(self._confirmed, FREE, 1) * self._design_effects
        levels = np.minimum(self._false_share * np.arange(1, n_terms + 1) / n_terms, tuning.EFFECT_LEVEL)
        bars = ndtri(levels / 2) ** 2
        for place, contrast in enumerate(self._contrasts):
            residuals, variances = self._residuals(contrast)
            noise = max(residuals @ residuals, variances.sum(), tuning.EFFECT_LEAST_VARIANCE * n_rows)
            products = (design @ residuals).astype(float)
            terms, gains = select_forward(covariance, products, floors, costs, most)
            tests = gains / noise / self._design_effects[terms]
            n_chosen = leading(self._confirmed[terms] | (tests >= bars[: len(terms)]))
            if n_chosen:
                self._chosen[place] = np.append(terms[:n_chosen], n_terms)
                np.add.at(self.gains, self._owners[terms[:n_chosen]], tests[:n_chosen] / 2 / n_rows)

    def fit(self) -> None:
        """One step of Newton's method for each contrast."""
        for place, chosen in self._chosen.items():
            contrast = self._contrasts[place]
            design = self._design[chosen]
            residuals, variances = self._residuals(contrast)
            head = design[:, : tuning.SCREEN_ROWS]
            curvature = (head * variances[: head.shape[1]]) @ head.T * (len(residuals) / head.shape[1])
            steps = np.linalg.solve(curvature + np.eye(len(design)), design @ residuals)
            shifts = steps.astype(np.float32) @ design
            widest = float(np.abs(shifts).max()) + 1e-9
            # Far from the fit a full step overshoots.
            damping = min(1, tuning.EFFECT_MAX_STEP / (widest * float(contrast.max() - contrast.min())))
            self._coefficients[place, chosen] += damping * steps
            # Rounded to a byte, the rows' shifts serve as contexts, and all the effects take one pass.
            contexts = (shifts * (127 / widest) + 127.5).astype(np.uint8)
            self._forecast.reweigh(contexts, np.exp(_LEVELS * (damping * widest * contrast)))

    def tables(self) -> dict[int, np.ndarray]:
        """The (codes, whole vectors) log-weights applied so far, for some of the features."""
        *weights, intercept = self._coefficients.T @ self._contrasts
        tables: dict[int, np.ndarray] = {}
        for term in np.flatnonzero(self._coefficients[:, :-1].any(0)).tolist():
            feature = int(self._owners[term])
            if not tables:
                # Every row reads one entry of any table, so the first can carry the intercept.
                tables[feature] = intercept
            tables[feature] = tables.get(feature, 0) + self._scores[term][:, None] * weights[term]
        return tables
