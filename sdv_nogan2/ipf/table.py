"""Beta-IPF on an n-dimensional array."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.constraints import as_amounts, indicator_matrix
from sdv_nogan2.ipf.cyclic import fit_cyclically, sum_onto
from sdv_nogan2.ipf.divergence import BetaDivergence
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE, common_total
from sdv_nogan2.ipf.solver import MAX_MATRIX_ENTRIES, Solution, conflicting, solve

Axes = tuple[int, ...]


@dataclass(frozen=True)
class TableFit:
    """What `beta_ipf` returns.

    Attributes:
        table: The fit, in the seed's shape and on the targets' scale.
        residuals: Fitted minus target, in the shape of each margin, after totals are reconciled.
        converged: Whether every residual is within the tolerance.
        conflicts: The positions of margins that cannot all be met, though without any one of them the rest can.
        given_totals: What each margin summed to before totals were reconciled.
        iterations: The number of sweeps and steps taken.

    Example:
        >>> from sdv_nogan2 import beta_ipf
        >>> fit = beta_ipf([[1, 2], [3, 4]], [(0, [30, 70]), (1, [0.5, 0.5])])
        >>> fit.converged, fit.conflicts, fit.given_totals
        (True, (), (100.0, 1.0))
    """

    table: np.ndarray
    residuals: list[np.ndarray]
    converged: bool
    conflicts: tuple[int, ...]
    given_totals: tuple[float, ...]
    iterations: int


def beta_ipf(
    seed: Any,
    margins: Sequence[tuple[Any, Any]],
    beta: float = 1.0,
    *,
    structural_zeros: Any = None,
    tolerance: float = 1e-10,
    total_tolerance: float = TOTAL_TOLERANCE,
    max_iterations: int = 300,
) -> TableFit:
    """The table nearest to `seed`, in beta divergence, that has the given margins.

    Where no table has them, it warns, names the margins that conflict, and returns a compromise.

    Args:
        seed: An array of counts or shares. It is scaled to the margins' total.
        margins: Pairs of an axis or several, and the target for the sum over all other axes. The target's
            axes are in the order given. Margins may overlap.
        beta: 1 is classical IPF. Above 1, cells that are zero in the seed can fill. 0 needs a positive seed.
        structural_zeros: Cells that must stay empty: a boolean array that broadcasts to the seed's shape, or
            a list of index tuples.
        tolerance: The largest residual that counts as met, as a share of the total.
        total_tolerance: How far, as a share, a margin's total may be from the first margin's.
        max_iterations: The most sweeps, and the most Newton steps, to take.

    Returns:
        A `TableFit`.

    Example:
        >>> from sdv_nogan2 import beta_ipf
        >>> beta_ipf([[1, 1], [1, 1]], [(0, [30, 70]), (1, [40, 60])]).table.round(3).tolist()
        [[12.0, 18.0], [28.0, 42.0]]
    """
    BetaDivergence(beta)
    margins = list(margins)
    if not margins or not all(isinstance(margin, tuple | list) and len(margin) == 2 for margin in margins):
        raise InputError(
            "Give the margins as a list of (axes, target), such as [(0, [40, 60]), (1, [50, 50])]."
        )
    if getattr(seed, "size", 0) * len(margins) > MAX_MATRIX_ENTRIES:
        raise InputError(
            f"The seed has {seed.size:,} cells and {len(margins)} margins. The limit on cells times margins "
            f"is {MAX_MATRIX_ENTRIES:,}. Use `sdv_nogan2.ipf.solve` on the cells that can occur."
        )
    seed = np.ascontiguousarray(as_amounts(seed, "The seed"))
    possible = None if structural_zeros is None else ~_as_mask(structural_zeros, seed.shape)
    if possible is not None:
        seed = seed * possible
    if beta == 0 and not (seed if possible is None else seed[possible]).all():
        raise InputError(
            "The seed holds zeros, where beta=0 is undefined. Raise beta, or mark them structural."
        )

    names = [f"margin {position} (axes {margin[0]})" for position, margin in enumerate(margins)]
    axes, given = zip(
        *(_aligned(margin, seed.shape, name) for margin, name in zip(margins, names, strict=True)),
        strict=True,
    )
    given_totals = tuple(float(target.sum()) for target in given)
    total = common_total(given_totals, names, total_tolerance)
    targets = [target * (total / (own or 1)) for target, own in zip(given, given_totals, strict=True)]

    conflicts: tuple[int, ...] = ()
    if beta == 1 and (cyclic := fit_cyclically(seed, targets, tolerance * total, max_iterations)):
        (table, residuals, iterations), converged = cyclic, True
    else:
        support = seed > 0 if beta <= 1 else np.ones(seed.shape, dtype=bool) if possible is None else possible
        _require_support(support, targets, axes, names, possible)
        options = {"beta": beta, "total": total, "tolerance": tolerance, "max_iterations": max_iterations}
        solution = _solve_on(support, seed, targets, options)
        table = np.zeros(seed.shape)
        table[support] = solution.weights
        residuals = [sum_onto(table, target.shape) - target for target in targets]
        converged, iterations = solution.converged, solution.iterations
        if solution.infeasible:
            conflicts = conflicting(
                len(targets),
                lambda kept: _solve_on(support, seed, [targets[k] for k in kept], options).infeasible,
            )
        if not converged:
            _warn(float(np.abs(solution.residuals).max()), [names[position] for position in conflicts])
    residuals = list(map(_as_given, residuals, axes))
    return TableFit(table, residuals, converged, conflicts, given_totals, iterations)


def _as_mask(cells: Any, shape: tuple[int, ...]) -> np.ndarray:
    mask = np.zeros(shape, dtype=bool)
    try:
        if np.asarray(cells).dtype == bool:
            return np.broadcast_to(cells, shape)
        # An array of zeros and ones could be a mask or a list of indices, so it is taken for neither.
        if isinstance(cells, np.ndarray) and cells.shape == shape:
            raise ValueError(f"it is an array of {cells.dtype}")
        for cell in cells:
            mask.flat[np.ravel_multi_index(tuple(cell), shape)] = True
    except (TypeError, ValueError) as error:
        raise InputError(
            f"structural_zeros does not suit a seed of shape {shape}: {error}. Give a boolean array, or a "
            "list of index tuples."
        ) from None
    return mask


def _aligned(margin: tuple[Any, Any], shape: tuple[int, ...], name: str) -> tuple[Axes, np.ndarray]:
    """The axes counted from zero, and the target in a shape that broadcasts against the seed."""
    axes, target = margin
    try:
        axes = tuple(range(len(shape))[axis] for axis in np.atleast_1d(axes))
    except (TypeError, IndexError):
        raise InputError(f"The axes of {name} must be whole numbers below {len(shape)}.") from None
    if len(set(axes)) < len(axes):
        raise InputError(f"The axes of {name} repeat. Give each once.")
    target = as_amounts(target, f"The target of {name}")
    if target.shape != (wanted := tuple(shape[axis] for axis in axes)) or not math.prod(shape):
        raise InputError(f"The target of {name} has shape {target.shape}. The seed calls for {wanted}.")
    kept = [size if axis in axes else 1 for axis, size in enumerate(shape)]
    return axes, target.transpose(np.argsort(axes)).reshape(kept)


def _as_given(aligned: np.ndarray, axes: Axes) -> np.ndarray:
    return np.moveaxis(aligned, axes, range(len(axes))).reshape([aligned.shape[axis] for axis in axes])


def _require_support(
    support: np.ndarray,
    targets: list[np.ndarray],
    all_axes: Sequence[Axes],
    names: list[str],
    possible: np.ndarray | None,
) -> None:
    for target, axes, name in zip(targets, all_axes, names, strict=True):
        unreachable = _as_given((target > 0) & (sum_onto(support, target.shape) == 0), axes)
        if unreachable.any():
            entry = tuple(np.argwhere(unreachable)[0].tolist())
            forbidden = possible is not None and not _as_given(sum_onto(possible, target.shape), axes)[entry]
            reason = "a structural zero. Allow one" if forbidden else "zero in the seed. Use a beta above 1"
            raise InputError(
                f"Category {list(entry)} of {name} has a target of {_as_given(target, axes)[entry]:.10g}, "
                f"but each of its cells is {reason}, or merge it with another."
            )


def _solve_on(
    support: np.ndarray, seed: np.ndarray, targets: list[np.ndarray], options: dict[str, Any]
) -> Solution:
    codes = [
        np.broadcast_to(np.arange(target.size, dtype=np.int32).reshape(target.shape), seed.shape)[support]
        for target in targets
    ]
    matrix = indicator_matrix(codes, [target.size for target in targets])
    return solve(seed[support], matrix, np.concatenate([target.ravel() for target in targets]), **options)


def _warn(residual: float, conflicts: list[str]) -> None:
    cause = (
        f"No table on the allowed cells meets {' and '.join(conflicts)} together."
        if conflicts
        else "Raise max_iterations or the tolerance, or bring beta nearer to 1."
    )
    warnings.warn(f"Beta-IPF did not converge: a margin is off by {residual:.3g}. {cause}", stacklevel=3)
