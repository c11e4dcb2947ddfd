"""Keep an exact relation, such as total = a + b, where the parts would add up to more than the total's range."""

import numpy as np

from sdv_nogan2.nogan2.counts.location import Location, ordinary_rows
from sdv_nogan2.nogan2.counts.number_line import NumberLine
from sdv_nogan2.nogan2.counts.sheet import Sheet

_PARTNERS, _ROUNDS = 200, 3
_MAX_ROWS = 200


def bring_into_range(sheet: Sheet, location: Location, parts: list[int], rng: np.random.Generator) -> Sheet:
    """Swap `parts` of each such row with other rows', by the least swaps that leave both in range."""
    regression = location.regression
    axis = NumberLine(sheet.binnings[regression.column], regression.space, with_heaps=True)

    def excess(predictions: np.ndarray) -> np.ndarray:
        return np.maximum(np.maximum(axis.starts[0] - predictions, predictions - axis.ends[-1]), 0)

    outside = np.flatnonzero(excess(regression.predict(sheet)) > 0.01)
    if not len(outside) or not parts or len(outside) > max(_MAX_ROWS * sheet.n_rows // 20_000, 20):
        return sheet
    positions = sheet.positions | {part: sheet.positions[part].copy() for part in parts}
    mended = Sheet(sheet.binnings, sheet.n_rows, positions)
    # Nulls and heaps stay put, since a rule may tie them to other columns.
    ordinary = {part: ordinary_rows(sheet, part) for part in parts}
    for row in np.tile(outside, _ROUNDS):
        before = excess(regression.predict(mended.take(np.array([row]))))[0]
        options = []
        for part in (part for part in parts if before > 0 and row in ordinary[part]):
            partners = rng.choice(ordinary[part], _PARTNERS)
            trial = mended.take(np.r_[np.full(_PARTNERS, row), partners])
            trial.positions[part] = np.roll(trial.positions[part], _PARTNERS)
            levels = sheet.binnings[part].marginal.levels(trial.positions[part]).reshape(2, -1)
            own, partner_excess = excess(regression.predict(trial)).reshape(2, -1)
            costs = own + 10 * partner_excess + 0.001 * np.abs(levels[0] - levels[1])
            options.append((costs.min(), part, partners[costs.argmin()]))
        if options and min(options)[0] < before:
            _, part, partner = min(options)
            positions[part][[row, partner]] = positions[part][[partner, row]]
    return mended
