"""A table that was fitted under differential privacy."""

from typing import Any

import pandas as pd

from sdv_nogan2.model.fitted.table import FittedTable
from sdv_nogan2.model.private.budget import Entry
from sdv_nogan2.model.private.private_fit import Account
from sdv_nogan2.model.private.request import PrivateRequest
from sdv_nogan2.model.sampling.finishing import Wrapper


class FittedPrivateTable(FittedTable):
    """It also has the account of how the budget was spent."""

    account: Account

    def private_summary(self, request: PrivateRequest) -> pd.DataFrame:
        """`column_summary`, with how each column was measured, and whom the guarantee is for."""
        table = self.column_summary()
        usual_reasons = zip(self.labels, table["Reason"], strict=True)
        table["Reason"] = [self.account.reasons.get(name, usual) for name, usual in usual_reasons]
        unit = request.unit._replace(bound=self.account.bound)
        table.attrs["unit"] = f"{unit.describe()}, at epsilon {request.epsilon:g} and delta {request.delta:g}"
        return table

    def ledger(self) -> pd.DataFrame:
        """A row for each measurement, with its cost."""
        ledger = pd.DataFrame(self.account.ledger, columns=[name.capitalize() for name in Entry._fields])
        ledger.attrs = {
            "rho": self.account.rho,
            "rows": self.account.n_rows,
            "max_rows_per_unit": self.account.bound,
        }
        return ledger

    def to_payload(self) -> dict[str, Any]:
        return super().to_payload() | {"account": tuple(self.account)}

    @classmethod
    def from_payload(cls, payload: dict[str, Any], wrapper: Wrapper | None = None) -> "FittedPrivateTable":
        fitted = super().from_payload(payload, wrapper)
        fitted.account = Account(*payload["account"])
        return fitted
