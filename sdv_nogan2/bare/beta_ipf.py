"""`BetaIPFSynthesizer` without SDV."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from sdv_nogan2.bare.table import BareTable
from sdv_nogan2.common.arguments import check_between
from sdv_nogan2.errors import InputError
from sdv_nogan2.ipf.reconciling import TOTAL_TOLERANCE
from sdv_nogan2.model.totals.method import Totals


class BareBetaIPF(BareTable):
    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool = True,
        enforce_rounding: bool = True,
        locales: list[str] | None = None,
        *,
        marginals: Any = None,
        beta: float | str = "auto",
        smoothing: float | str = "auto",
        structural_zeros: Sequence[Mapping[Any, Any]] | None = None,
        total_tolerance: float = TOTAL_TOLERANCE,
        privacy: float = 0.5,
        unit: Any = None,
        public_columns: Sequence[Any] | None = None,
        rules: Sequence[str] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **network_arguments: Any,
    ) -> None:
        if beta != "auto":
            check_between("beta", beta, 0, 20, "'auto' or ")
        if smoothing != "auto" and smoothing is not False:
            check_between("smoothing", smoothing, 0, 1, "'auto', False or ")
        if not all(isinstance(zero, Mapping) and zero for zero in structural_zeros or []):
            raise InputError(f"structural_zeros is {structural_zeros!r}. Give a list of {{column: label}}.")
        check_between("total_tolerance", total_tolerance, 0, np.inf)
        self.marginals, self.structural_zeros, self.total_tolerance = (
            marginals,
            structural_zeros,
            total_tolerance,
        )
        self.beta, self.smoothing = beta, smoothing
        self.privacy, self.unit, self.public_columns, self.rules = privacy, unit, public_columns, rules
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose
        super().__init__(metadata, enforce_min_max_values, enforce_rounding, locales, network_arguments)

    def _method(self, labels: dict[str, Hashable]) -> Totals:
        beta, smoothing = (None if value == "auto" else float(value) for value in (self.beta, self.smoothing))
        return Totals(
            self.marginals,
            beta,
            smoothing,
            self.structural_zeros or (),
            None,
            labels,
            (),
            self.total_tolerance,
        )
