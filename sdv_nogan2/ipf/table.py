"""Beta-IPF on an n-dimensional array."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.constraints import as_amounts, indicator_matrix
from sdv_nogan2.ipf.cyclic import fit_cyclically, sum_onto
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


class _AxisMargin(NamedTuple):
    name: str
    axes: Axes  # counted from zero, in the order given
    target: np.ndarray  # in a shape that broadcasts against the seed

    def as_given(self, aligned: np.ndarray) -> np.ndarray:
        """An array of `target`'s shape, in the shape that the user gave the target in."""
        moved = np.moveaxis(aligned, self.axes, range(len(self.axes)))
        return moved.reshape([aligned.shape[axis] for axis in self.axes])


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
    check_between("beta", beta, 0, np.inf)
    margins = list(margins)
    if not margins or not all(isinstance(margin, tuple | list) and len(margin) == 2 for margin in margins):
        raise InputError(
            "Give the margins as a list of (axes, target), such as [(0, [40, 60]), (1, [50, 50])]."
        )
    _check_size(seed, len(margins))
    seed, possible = _read_seed(seed, structural_zeros, beta)
    given = [_read_margin(position, *margin, seed.shape) for position, margin in enumerate(margins)]
    given_totals = tuple(float(margin.target.sum()) for margin in given)
    total = common_total(given_totals, [margin.name for margin in given], total_tolerance)
    scaled = [
        margin._replace(target=margin.target * (total / (own or 1)))
        for margin, own in zip(given, given_totals, strict=True)
    ]
    targets = [margin.target for margin in scaled]

    def as_given(residuals: list[np.ndarray]) -> list[np.ndarray]:
        return list(map(_AxisMargin.as_given, scaled, residuals))

    if beta == 1 and (cyclic := fit_cyclically(seed, targets, tolerance * total, max_iterations)):
        table, residuals, sweeps = cyclic
        return TableFit(table, as_given(residuals), True, (), given_totals, sweeps)

    support = seed > 0 if beta <= 1 else possible
    _require_support(support, possible, scaled)
    options = {"beta": beta, "total": total, "tolerance": tolerance, "max_iterations": max_iterations}
    table, solution, conflicts = _fit_by_newton(support, seed, scaled, options)
    residuals = [sum_onto(table, target.shape) - target for target in targets]
    return TableFit(
        table, as_given(residuals), solution.converged, conflicts, given_totals, solution.iterations
    )


def _check_size(seed: Any, n_margins: int) -> None:
    if getattr(seed, "size", 0) * n_margins > MAX_MATRIX_ENTRIES:
        raise InputError(
            f"The seed has {seed.size:,} cells and {n_margins} margins. The limit on cells times margins "
            f"is {MAX_MATRIX_ENTRIES:,}. Use `sdv_nogan2.ipf.solve` on the cells that can occur."
        )


def _read_seed(seed: Any, structural_zeros: Any, beta: float) -> tuple[np.ndarray, np.ndarray]:
    """The seed with its structural zeros emptied, and a mask of the other cells."""
    seed = np.ascontiguousarray(as_amounts(seed, "The seed"))
    possible = np.broadcast_to(True, seed.shape)
    if structural_zeros is not None:
        possible = ~_as_mask(structural_zeros, seed.shape)
        seed = seed * possible
    if beta == 0 and not seed[possible].all():
        raise InputError(
            "The seed holds zeros, where beta=0 is undefined. Raise beta, or mark them structural."
        )
    return seed, possible


def _as_mask(cells: Any, shape: tuple[int, ...]) -> np.ndarray:
    """Structural zeros as a boolean array of the seed's shape."""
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


def _read_margin(position: int, axes: Any, target: Any, shape: tuple[int, ...]) -> _AxisMargin:
    """One of the user's margins, checked against the seed's shape."""
    name = f"margin {position} (axes {axes})"
    try:
        axes = tuple(range(len(shape))[axis] for axis in np.atleast_1d(axes))
    except (TypeError, IndexError):
        raise InputError(f"The axes of {name} must be whole numbers below {len(shape)}.") from None
    if len(set(axes)) < len(axes):
        raise InputError(f"The axes of {name} repeat. Give each once.")
    target = as_amounts(target, f"The target of {name}")
    wanted = tuple(shape[axis] for axis in axes)
    if target.shape != wanted or not math.prod(shape):
        raise InputError(f"The target of {name} has shape {target.shape}. The seed calls for {wanted}.")
    aligned_shape = [size if axis in axes else 1 for axis, size in enumerate(shape)]
    return _AxisMargin(name, axes, target.transpose(np.argsort(axes)).reshape(aligned_shape))


def _require_support(support: np.ndarray, possible: np.ndarray, margins: list[_AxisMargin]) -> None:
    """Refuse a positive target none of whose cells can hold weight."""
    for margin in margins:
        shape = margin.target.shape
        unreachable = margin.as_given((margin.target > 0) & (sum_onto(support, shape) == 0))
        if not unreachable.any():
            continue
        entry = tuple(np.argwhere(unreachable)[0].tolist())
        if margin.as_given(sum_onto(possible, shape))[entry]:
            reason = "zero in the seed. Use a beta above 1"
        else:
            reason = "a structural zero. Allow one"
        target = margin.as_given(margin.target)[entry]
        raise InputError(
            f"Category {list(entry)} of {margin.name} has a target of {target:.10g}, "
            f"but each of its cells is {reason}, or merge it with another."
        )


def _fit_by_newton(
    support: np.ndarray, seed: np.ndarray, margins: list[_AxisMargin], options: dict[str, Any]
) -> tuple[np.ndarray, Solution, tuple[int, ...]]:
    """The table, the solution that it was made from, and the positions of any margins that conflict."""
    targets = [margin.target for margin in margins]

    def is_infeasible(kept: list[int]) -> bool:
        return _solve_on(support, seed, [targets[k] for k in kept], options).infeasible

    solution = _solve_on(support, seed, targets, options)
    conflicts: tuple[int, ...] = ()
    if solution.infeasible:
        conflicts = conflicting(len(targets), is_infeasible)
    if not solution.converged:
        _warn(float(np.abs(solution.residuals).max()), [margins[position].name for position in conflicts])
    table = np.zeros(seed.shape)
    table[support] = solution.weights
    return table, solution, conflicts


def _solve_on(
    support: np.ndarray, seed: np.ndarray, targets: list[np.ndarray], options: dict[str, Any]
) -> Solution:
    """Give `solve` the cells of `support`, with a constraint for each entry of each target."""
    codes = [
        np.broadcast_to(np.arange(target.size, dtype=np.int32).reshape(target.shape), seed.shape)[support]
        for target in targets
    ]
    matrix = indicator_matrix(codes, [target.size for target in targets])
    return solve(seed[support], matrix, np.concatenate([target.ravel() for target in targets]), **options)


def _warn(residual: float, conflicts: list[str]) -> None:
    cause = "Raise max_iterations or the tolerance, or bring beta nearer to 1."
    if conflicts:
        cause = f"No table on the allowed cells meets {' and '.join(conflicts)} together."
    warn_user(f"Beta-IPF did not converge: a margin is off by {residual:.3g}. {cause}")
