"""Forward selection of terms for a linear model, from their covariances alone."""

import numpy as np

from sdv_nogan2.compiled import kernel

FREE = 1e-30  # the cost of a term that must join


@kernel
def forward_path(
    covariance: np.ndarray,
    products: np.ndarray,
    floors: np.ndarray,
    costs: np.ndarray,
    chosen: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill `chosen` with the terms in the order that they join, and `gains` with the variance that each explains.

    `products` are the terms' covariances with the target. The best gain for its cost joins next, unless the earlier
    terms leave it less variance than its floor. Returns the length of the path. It is a pivoted Cholesky factor.
    """
    n_terms = len(products)
    factor = np.empty((len(chosen), n_terms))
    # What the terms chosen so far leave of each other's covariance with the target, and of its variance.
    left = np.empty(n_terms)
    variances = np.empty(n_terms)
    for term in range(n_terms):
        left[term] = products[term]
        variances[term] = covariance[term, term]
    for step in range(len(chosen)):
        best = -1
        top = 0.0
        for term in range(n_terms):
            if variances[term] > floors[term] and left[term] ** 2 > top * variances[term] * costs[term]:
                best = term
                top = left[term] ** 2 / variances[term] / costs[term]
        if best < 0:
            return step
        chosen[step] = best
        gains[step] = top * costs[best]
        for term in range(n_terms):
            factor[step, term] = covariance[best, term]
        for earlier in range(step):
            overlap = factor[earlier, best]
            for term in range(n_terms):
                factor[step, term] -= overlap * factor[earlier, term]
        scale = variances[best] ** -0.5
        explained = left[best] * scale
        for term in range(n_terms):
            factor[step, term] *= scale
            variances[term] -= factor[step, term] ** 2
            left[term] -= factor[step, term] * explained
    return len(chosen)


def select_forward(
    covariance: np.ndarray, products: np.ndarray, floors: np.ndarray, costs: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` terms and their gains, as `forward_path` finds them. A cost of FREE brings a term in first."""
    chosen = np.empty(min(most, len(costs)), np.intp)
    gains = np.empty(len(chosen))
    length = forward_path(covariance, products, floors, costs, chosen, gains)
    return chosen[:length], gains[:length]


def leading(passes: np.ndarray) -> int:
    """How many pass before the first that fails."""
    if passes.all():
        return len(passes)
    return int(passes.argmin())
