"""An analysis that a user has named, before it meets a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sdv_nogan2.checks.analyses.design_fit import learn_design
from sdv_nogan2.checks.analyses.estimate import Estimate
from sdv_nogan2.checks.analyses.syntax import Parts, read_analysis, read_factor
from sdv_nogan2.engine.units import Units


@dataclass(frozen=True)
class Analysis:
    """One of:

    - "y ~ x + a * b": least squares, or logistic regression if the outcome has two values.
    - "mean(y)", "sum(y)" or "share(label)", each perhaps followed by "by a, b".

    Rows with a null are left out. Labels that few units hold are one level, "(other)". If even that, or a
    combination of labels, has few units, its rows are left out, since its coefficient would be their values.
    """

    text: str
    parts: Parts
    columns: list[str]  # those that it names, the outcome's first

    @classmethod
    def parse(cls, text: str) -> "Analysis":
        parts = read_analysis(text)
        factors = [parts.outcome, *(factor for term in parts.terms for factor in term)]
        names = [name for factor in factors for name in read_factor(factor)[0].variables]
        return cls(text.strip(), parts, list(dict.fromkeys(names)))

    def fit(
        self,
        real: pd.DataFrame,
        units: Units | None = None,
        weights: np.ndarray | None = None,
        owners: Sequence[Units] = (),
    ) -> Estimate:
        """A shared term rests on several units, and on several of each kind of the `owners` of its columns."""
        units = units or Units.single(len(real))
        design = learn_design(self.text, self.parts, real, units)
        estimate = Estimate.fit(self.text, design, real, units, weights)
        obstacles = estimate.obstacles
        for parties in owners:
            theirs = estimate.refit(real, parties, weights).obstacles
            obstacles = [own or other for own, other in zip(obstacles, theirs, strict=True)]
        return replace(estimate, obstacles=obstacles)
