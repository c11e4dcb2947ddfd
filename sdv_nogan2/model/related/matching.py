"""Give each child a second parent, so that every parent gets exactly its number of children.

A child is first drawn with a *wish*: a coarse description of the parent that it would have.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sdv_nogan2.engine.labelling import label_columns

_LOYALTIES = (0.15, 0.3, 0.45, 0.6, 0.8, 1.0)
_SWAP_ROUNDS = 60
_SLACK = 0.02


def apportion(weights: np.ndarray, total: int, rng: np.random.Generator) -> np.ndarray:
    """Whole numbers in these proportions that add up to `total`, each within one of its share."""
    order = rng.permutation(len(weights))
    running = np.cumsum(weights[order] if weights.any() else np.ones(len(weights)))
    counts = np.empty(len(weights), np.int64)
    counts[order] = np.diff(np.floor(running / running[-1] * total + rng.uniform(0.001, 0.999)), prepend=0)
    return counts


def apportion_within(
    groups: np.ndarray, weights: np.ndarray, childrens_groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """As `apportion`, for each group of parents and the children of that group. Group -1 gets none."""
    groups = groups + 1
    totals = np.bincount(childrens_groups + 1, minlength=groups.max() + 1)
    order = np.lexsort((rng.random(len(groups)), groups))
    groups = groups[order]
    weights = np.where(np.bincount(groups, weights[order])[groups] > 0, weights[order], 1.0)
    running = pd.Series(weights).groupby(groups).cumsum().to_numpy() / np.bincount(groups, weights)[groups]
    reached = np.floor(running * totals[groups] + rng.uniform(0.001, 0.999, len(totals))[groups])
    counts = np.empty(len(groups), np.int64)
    counts[order] = np.diff(reached + (np.cumsum(totals) - totals)[groups], prepend=0)
    return counts


def repeats(families: np.ndarray, parents: np.ndarray) -> np.ndarray:
    """Whether each row has the same second parent as an earlier row of its family."""
    is_repeat = np.ones(len(families), bool)
    is_repeat[np.unique(families * (parents.max(initial=0) + 1) + parents, return_index=True)[1]] = False
    return is_repeat


def match(
    wishes: Sequence[np.ndarray],
    traits: Sequence[np.ndarray],
    counts: np.ndarray,
    families: np.ndarray,
    repeat_share: float,
    rng: np.random.Generator,
    bounds: np.ndarray | None = None,
) -> np.ndarray:
    """Each child's parent. `counts` add up to the children, and `traits` are the parents' answers to `wishes`.

    Both sides are sorted by the first trait, then within each of its values by the second, and so on: the
    rearrangement of Knothe and Rosenblatt. About `repeat_share` of the rows share their parent with an elder sibling.
    No child is moved between parents that have different `bounds`.
    """
    turns = np.lexsort([rng.random(len(counts)), *traits[::-1]])
    slots = np.repeat(turns, counts[turns])
    by_family = rng.random(families.max(initial=0) + 1)[families]
    by_row, chances = rng.random((2, len(slots)))

    def arrange(loyalty: float) -> tuple[np.ndarray, np.ndarray]:
        """The parents, and the children in the order of their slots. Loyal siblings stand together."""
        ties = np.where(chances < loyalty, by_family, by_row)
        order = np.argsort(ties)
        groups = np.zeros(len(slots), np.intp)
        for depth, wish in enumerate(wishes):
            order = order[np.lexsort((ties[order], wish[order], groups))]
            groups = np.cumsum(np.diff(label_columns(np.array(traits[: depth + 1]))[slots], prepend=0) != 0)
        order = order[np.lexsort((ties[order], groups))]
        parents = np.empty(len(slots), np.intp)
        parents[order] = slots
        return parents, order

    parents, order = arrange(0)
    for loyalty in _LOYALTIES:
        if (shortfall := repeat_share - repeats(families, parents).mean()) < _SLACK:
            break
        loyal = arrange(loyalty)
        if repeats(families, loyal[0]).mean() - repeat_share > shortfall:
            break
        parents, order = loyal
    if bounds is None:
        bounds = np.zeros(len(counts), np.intp)
    parents[order] = _part_siblings(families[order], parents[order], bounds, repeat_share, rng)
    return parents


def _part_siblings(
    families: np.ndarray, parents: np.ndarray, bounds: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Swap the surplus repeats' parents with those of rows ever further along, which keeps every count."""
    width = parents.max(initial=0) + 1
    for reach in np.geomspace(4, len(parents) + 4, _SWAP_ROUNDS).astype(int):
        rows = np.flatnonzero(repeats(families, parents))
        if (surplus := len(rows) - round(share * (1 + _SLACK) * len(parents))) <= 0:
            break
        rows = rng.permutation(rows)[:surplus]
        partners = (rows + rng.integers(-reach, reach + 1, len(rows))) % len(parents)
        pairs = np.array(
            [families[rows] * width + parents[partners], families[partners] * width + parents[rows]]
        )
        fits = np.flatnonzero(~np.isin(pairs, families * width + parents).any(0) & ~np.isin(partners, rows))
        fits = fits[bounds[parents[rows[fits]]] == bounds[parents[partners[fits]]]]
        fits = fits[np.unique(partners[fits], return_index=True)[1]]
        parents[rows[fits]], parents[partners[fits]] = parents[partners[fits]], parents[rows[fits]]
    return parents


def keep_apart(
    parents: np.ndarray, taken: np.ndarray, n_parents: int, rng: np.random.Generator
) -> np.ndarray:
    """`parents`, with none that its row has among the (links, rows) `taken`, as long as there are enough of them.

    Swaps keep every parent's count. A row that finds no partner takes any other parent.
    """
    parents, linked = parents.copy(), np.flatnonzero(parents >= 0)

    def clash(rows: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        return (taken[:, rows] == chosen).any(0)

    for turn in range(2 * _SWAP_ROUNDS):
        if not len(rows := linked[clash(linked, parents[linked])]):
            break
        if turn >= _SWAP_ROUNDS:
            parents[rows] = rng.integers(n_parents, size=len(rows))
            continue
        partners = rng.choice(linked, len(rows), replace=False)
        fits = ~clash(rows, parents[partners]) & ~clash(partners, parents[rows]) & ~np.isin(partners, rows)
        parents[rows[fits]], parents[partners[fits]] = parents[partners[fits]], parents[rows[fits]]
    return parents


def spread_out(
    parents: np.ndarray, families: np.ndarray, bounds: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`parents`, where a row that repeats a sibling's takes that of some other row within its `bounds`.

    Unlike a swap this changes the parents' counts, and so it works where one was due more children than it can have.
    """
    parents = parents.copy()
    linked = np.flatnonzero(parents >= 0)
    for _ in range(_SWAP_ROUNDS // 4):
        rows = linked[repeats(families[linked], parents[linked])]
        if not len(rows):
            break
        offered = parents[rng.choice(linked, len(rows))]
        width = len(bounds)
        is_new = ~np.isin(families[rows] * width + offered, families[linked] * width + parents[linked])
        fits = is_new & (bounds[offered] == bounds[parents[rows]])
        parents[rows[fits]] = offered[fits]
    return parents
