"""The second line of defence: draw a trial sample, and withhold whatever came back in it."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import pandas as pd

from sdv_nogan2.checks.leaks import Leak, Secret, find_secrets
from sdv_nogan2.checks.leaks.secret import worst
from sdv_nogan2.columns.people import People
from sdv_nogan2.common.warning import warn_user

Result = TypeVar("Result")
TRIAL_ROWS = 5000, 20_000
"""The fewest and the most. A small table is drawn several times over, as its users may draw it."""


class Trial:
    """Of one fit, which may span several tables."""

    def __init__(self) -> None:
        self._people: dict[str, People] = {}
        self._secrets: dict[str, list[Secret]] = {}
        self._withheld: set[Secret] = set()
        self._withheld_outright: set[tuple[Secret | str, ...]] = set()

    def people(self, table: str, find: Callable[[], People]) -> People:
        """A table's people, with all that has come back so far."""
        if table not in self._people:
            self._people[table] = find()
            self._secrets[table] = find_secrets(self._people[table])
            for secret in self._secrets[table]:
                if people := secret.withhold_untried(self._people[table]):
                    self._withheld.add(secret)
                    self._people[table] = people
        return self._people[table]

    def run(self, fit: Callable[[], Result], draw: Callable[[Result], Mapping[str, pd.DataFrame]]) -> Result:
        """Fit until nothing more comes back. A table with no secret needs no trial."""
        while True:
            fitted = fit()
            returned = self._returned(draw(fitted)) if any(self._secrets.values()) else {}
            are_withheld = [self._withhold(secret, *found) for secret, found in returned.items()]
            if not any(are_withheld):
                break
        if returned:
            leak = worst(leak for _, leak in returned.values())
            warn_user(
                f"A trial sample still gives back {leak.n_found} of {leak.n_at_risk} real values of {leak.columns}, "
                f"where chance gives {leak.by_chance:.0f}. Name the column that tells whose they are as the unit, "
                "or leave these columns out."
            )
        return fitted

    def _withhold(self, secret: Secret, table: str, leak: Leak) -> bool:
        """First as a party's facts, and then outright. False once both have been tried."""
        people = self._people[table]
        if secret not in self._withheld:
            self._withheld.add(secret)
            self._people[table] = secret.withhold(people)
        elif (secret, *leak.columns) not in self._withheld_outright:
            self._withheld_outright.add((secret, *leak.columns))
            self._people[table] = secret.withhold_outright(people, leak.columns)
        else:
            return False
        return True

    def _returned(self, made: Mapping[str, pd.DataFrame]) -> dict[Secret, tuple[str, Leak]]:
        """The secrets that came back, each with its table."""
        returned = {}
        for table, secrets in self._secrets.items():
            for secret in secrets:
                leak = worst(secret.leaks(made[table]))
                if leak.is_beyond_chance:
                    returned[secret] = table, leak
        return returned
