"""Which earlier columns are worth showing to a conditional model, so that wide tables stay cheap."""

import numpy as np
from scipy.linalg import solve_triangular

from sdv_nogan2.compiled import kernel
from sdv_nogan2.engine import tuning
from sdv_nogan2.engine.counts.binning import MAX_CONTEXTS
from sdv_nogan2.engine.counts.effects import scores_of
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.units import Units


@kernel
def chi_squared(contexts: np.ndarray, out: np.ndarray) -> None:
    """Write each pair's excess of chi-squared over chance, in standard deviations. Takes (columns, rows)."""
    n_columns, n_rows = contexts.shape
    table = np.empty((MAX_CONTEXTS, MAX_CONTEXTS), np.int32)
    sizes = np.zeros((n_columns, MAX_CONTEXTS))
    n_used = np.zeros(n_columns)
    for first in range(n_columns):
        for row in range(n_rows):
            n_used[first] += sizes[first, contexts[first, row]] == 0
            sizes[first, contexts[first, row]] += 1
        for second in range(first):
            table[:] = 0
            for row in range(n_rows):
                table[contexts[first, row], contexts[second, row]] += 1
            statistic = -1.0
            for a in range(MAX_CONTEXTS):
                for b in range(MAX_CONTEXTS):
                    if table[a, b]:
                        statistic += table[a, b] / sizes[first, a] * table[a, b] / sizes[second, b]
            freedom = (n_used[first] - 1) * (n_used[second] - 1)
            excess = (statistic * n_rows - freedom) / np.sqrt(2 * freedom + 1)
            out[first, second] = out[second, first] = excess


class Screen:
    """Cheap measures of association, from the leading rows of a shuffled encoded table."""

    def __init__(self, encoded: EncodedTable, columns: list[int]) -> None:
        n_rows = int(np.clip(tuning.SCREEN_WORK / len(columns) ** 2, tuning.GLANCE_ROWS, tuning.SCREEN_ROWS))
        contexts = np.zeros((len(encoded.binnings), min(n_rows, encoded.n_rows)), np.uint8)
        for column in columns:
            contexts[column] = encoded.contexts(column)[:n_rows]
        self.strengths = np.zeros((len(contexts), len(contexts)))
        chi_squared(contexts, self.strengths)
        self.signs = np.array([_halve(row[: tuning.GLANCE_ROWS]) for row in contexts], np.float32)
        self.partials = None
        if len(columns) > tuning.MAX_PARENTS:
            self.partials = _partial_strengths(encoded, contexts, columns)

    def rank(self, column: int, candidates: list[int]) -> list[int]:
        """`candidates`, the most associated with `column` first."""
        ranked = [candidates[i] for i in np.argsort(-self.strengths[column, candidates], kind="stable")]
        if self.partials is None:
            return ranked
        # Many columns that say the same would crowd out one that says something else.
        partials = self.partials[column, candidates]
        by_partial = np.argsort(-partials, kind="stable")
        telling = [candidates[i] for i in by_partial if partials[i] > tuning.PARTIAL_ERRORS]
        strongest = ranked[: tuning.MAX_PARENTS // 2]
        return list(dict.fromkeys([*strongest, *telling, *ranked]))

    def hidden_pairs(self, column: int, candidates: list[int]) -> list[tuple[int, int]]:
        """The few pairs that bear on `column` together far more than singly, as in exclusive or."""
        candidates = candidates[: tuning.MAX_CROSS_COLUMNS]
        signs = self.signs[candidates]
        target = self.signs[column]
        weighted = signs * target
        moments = np.triu(weighted @ signs.T, 1)
        scores = np.abs(moments) / np.sqrt(np.square(weighted) @ np.square(signs).T + len(target) / 10)
        singly = np.abs(weighted.sum(1)) / np.sqrt(len(target))
        scores[scores < tuning.CROSS_RATIO * np.maximum.outer(singly, singly)] = 0
        found = np.argwhere(scores > tuning.CROSS_ERRORS)
        best = found[np.argsort(-scores[found[:, 0], found[:, 1]], kind="stable")[: tuning.MAX_CROSSES]]
        return [(candidates[a], candidates[b]) for a, b in best]


def _partial_strengths(encoded: EncodedTable, contexts: np.ndarray, order: list[int]) -> np.ndarray:
    """The z of each earlier column in a linear model of each later one, from one Cholesky factor."""
    blocks = []
    for column in order:
        codes = contexts[column, : 2 * tuning.GLANCE_ROWS]
        is_ordered = encoded.binnings[column].marginal.ordered
        scores = scores_of(codes, MAX_CONTEXTS, is_ordered, Units.single(len(codes)))
        blocks.append(scores[: max(tuning.MOST_SCORES // len(order), 1), codes])
    scores = np.vstack(blocks)
    owners = np.repeat(order, [len(block) for block in blocks])
    correlations = (scores @ scores.T).astype(float) / scores.shape[1] + 0.01 * np.eye(len(scores))
    inverse = solve_triangular(np.linalg.cholesky(correlations), np.eye(len(scores)), lower=True)
    errors = np.sqrt(np.maximum(np.cumsum(inverse**2, 0) - inverse**2, 1) / scores.shape[1])
    strengths = np.zeros((len(contexts), len(contexts)))
    np.maximum.at(strengths, (owners[:, None], owners), np.abs(inverse) / errors)
    return strengths


def _halve(contexts: np.ndarray) -> np.ndarray:
    """A standardised mark of the contexts that hold about half of the rows."""
    below = np.cumsum(np.bincount(contexts)) / len(contexts)
    marks = contexts <= np.abs(below - 0.5).argmin()
    return (marks - marks.mean()) / (marks.std() + 1e-9)
