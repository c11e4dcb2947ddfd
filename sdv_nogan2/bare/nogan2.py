"""`NoGAN2Synthesizer` without SDV."""

from collections.abc import Hashable, Sequence
from typing import Any

from sdv_nogan2.bare.table import BareTable
from sdv_nogan2.engine.moments import Run, Term, check_settings
from sdv_nogan2.errors import InputError
from sdv_nogan2.model.methods import Method, Moments


class BareNoGAN2(BareTable):
    def __init__(
        self,
        metadata: Any,
        enforce_min_max_values: bool = True,
        enforce_rounding: bool = True,
        locales: list[str] | None = None,
        *,
        loss: str = "counts",
        privacy: float = 0.5,
        unit: Any = None,
        public_columns: Sequence[Any] | None = None,
        rules: Sequence[str] | None = None,
        terms: Sequence[Term] | None = None,
        runs: Sequence[Run] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
        **network_arguments: Any,
    ) -> None:
        if loss not in ("counts", "moments"):
            raise InputError(f"loss is {loss!r}. Give 'counts' or 'moments'.")
        if loss == "counts" and (terms is not None or runs is not None):
            raise InputError(
                "terms and runs belong to the paper's loss. Add loss='moments', or leave them out."
            )
        check_settings(terms, runs)
        self.loss, self.terms, self.runs = loss, terms, runs
        self.privacy, self.unit, self.public_columns, self.rules = privacy, unit, public_columns, rules
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose
        super().__init__(metadata, enforce_min_max_values, enforce_rounding, locales, network_arguments)

    def _method(self, labels: dict[str, Hashable]) -> Method:
        return Moments(self.terms, self.runs) if self.loss == "moments" else Method()
