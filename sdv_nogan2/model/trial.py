"""The second line of defence: draw a trial sample, and withhold whatever came back in it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import pandas as pd

from sdv_nogan2.leaks import Secret, find_secrets
from sdv_nogan2.people import People

Fitted = TypeVar("Fitted")
TRIAL_ROWS = 5000, 20_000
"""The fewest and the most. A small table is drawn several times over, as its users may draw it."""


class Trial:
    """Of one fit, which may span several tables."""

    def __init__(self) -> None:
        self._people: dict[str, People] = {}
        self._secrets: dict[str, list[Secret]] = {}

    def people(self, table: str, find: Callable[[], People]) -> People:
        """A table's people, with all that has come back so far."""
        if table not in self._people:
            self._people[table] = find()
            self._secrets[table] = find_secrets(self._people[table])
        return self._people[table]

    def run(self, fit: Callable[[], Fitted], draw: Callable[[Fitted], Mapping[str, pd.DataFrame]]) -> Fitted:
        """Fit until nothing more comes back. A table with no secret needs no trial."""
        fitted = fit()
        while any(self._secrets.values()) and self._withhold(draw(fitted)):
            fitted = fit()
        return fitted

    def _withhold(self, made: Mapping[str, pd.DataFrame]) -> bool:
        """Whether anything came back."""
        n_before = sum(map(len, self._secrets.values()))
        for table, secrets in self._secrets.items():
            for secret in [one for one in secrets if one.is_in(made[table])]:
                self._people[table] = secret.withhold(self._people[table])
                secrets.remove(secret)
        return sum(map(len, self._secrets.values())) < n_before
