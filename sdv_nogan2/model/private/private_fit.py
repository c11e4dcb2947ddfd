"""From a table to synthetic rows that are differentially private. Any model of those rows is then private too."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.people.protection import FRESH, MadeUp, Protection
from sdv_nogan2.model.encoding import Protected
from sdv_nogan2.model.methods import Unheld
from sdv_nogan2.model.private.budget import Budget
from sdv_nogan2.model.private.curator import Curator
from sdv_nogan2.model.private.fields import learns_labels
from sdv_nogan2.model.private.keeping import keep_rules, within_domain
from sdv_nogan2.model.private.losses import warn_of_losses
from sdv_nogan2.model.private.measuring import measure
from sdv_nogan2.model.private.request import PrivateRequest, choose_treatments
from sdv_nogan2.model.private.writing import redraw_amounts, write_rows
from sdv_nogan2.rules.training_table import TrainingTable


class OnlyDeclared(Unheld):
    """In rows drawn within bins, a search could find no rule but an artefact of the bins."""

    def find_rules(self, training: TrainingTable, table: Protected) -> None:
        for declared in table.declared:
            declared.add_to(training)


class Account(NamedTuple):
    """What a fit spent and did, as plain data."""

    ledger: list[tuple[Any, ...]]
    rho: float
    n_rows: int  # noisy, and after units were bounded
    bound: int
    reasons: dict[str, str]  # for each measured column


def release(frame: pd.DataFrame, request: PrivateRequest) -> tuple[Protected, Account]:
    """Of `frame`, this reads the dtypes. Its rows go to the curator and nowhere else."""
    treatments = choose_treatments(request, dict(frame.dtypes))
    fields = treatments.fields

    label_delta = request.delta / 2 if any(map(learns_labels, fields)) else 0.0
    budget = Budget(request.epsilon, request.delta, label_delta)
    curator = Curator(frame, fields, request.unit.columns, budget)
    rng = np.random.default_rng(0)
    measured = measure(curator, budget, fields, request.unit.bound, rng)

    written = write_rows(fields, measured, request.domain, rng)
    warn_of_losses(fields, measured, written.aliased)
    rows = within_domain(written.frame, request.joined or {}, request.domain)
    draw_again = partial(redraw_amounts, fields, measured, rng)
    rows = keep_rules(rows, draw_again, request.rules, treatments.quantities, request.descriptions)

    makers = [_with_nulls(one) if one.name in written.frame else one for one in treatments.made_up]
    protection = Protection(makers, categoricals=treatments.categoricals)
    table = Protected(rows, request.descriptions, protection, request.rules)
    ledger = list(map(tuple, budget.ledger))
    return table, Account(ledger, budget.rho, measured.n_rows, measured.bound, written.reasons)


def _with_nulls(column: MadeUp) -> MadeUp:
    """Made up only in the rows that the model marks."""
    return replace(column, labels=np.array([FRESH], object))
