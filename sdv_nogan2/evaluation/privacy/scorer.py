"""The privacy scores of one table, and what each learns once from the real rows."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks import Leak, Secret, find_secrets
from sdv_nogan2.checks.leaks.secret import worst
from sdv_nogan2.evaluation.inputs.halves import RealHalves, Scores, SyntheticTable
from sdv_nogan2.evaluation.inputs.personal import withheld_codes
from sdv_nogan2.evaluation.inputs.rows import EncodedRows, equally_long
from sdv_nogan2.evaluation.privacy import closeness, holdout_leaks
from sdv_nogan2.evaluation.privacy.calibrated import calibrated_membership


class PrivacyScorer:
    """Measures how much more synthetic tables show of the `real` training half than of the holdout."""

    def __init__(self, real: RealHalves, seed: int) -> None:
        self._real = real
        self._is_category = real.encoder.is_category
        self._seed = seed

    def measures(self) -> dict[str, Callable[[SyntheticTable], Scores]]:
        """By the name of each score, the method that yields it."""
        return {
            "nearer_train": self._nearness,
            "membership": self._nearness,
            "calibrated": self._calibrated,
            "copies": self._copies,
            "copies_base": self._copies,
            "replayed": self._replayed,
            "replayed_limit": self._replayed,
            "rebuilt": self._rebuilt,
            "rebuilt_limit": self._rebuilt,
        }

    def _nearness(self, table: SyntheticTable) -> Scores:
        train, holdout = self._equal_halves()
        return closeness.nearness(train, holdout, table.rows.values, self._is_category, self._seed)

    def _calibrated(self, table: SyntheticTable) -> Scores:
        train, holdout = self._equal_halves()
        score = calibrated_membership(
            train, holdout, table.rows.values, self._is_category, self._real.private, self._seed
        )
        return {"calibrated": score}

    def _copies(self, table: SyntheticTable) -> Scores:
        train, holdout = self._equal_halves()
        return closeness.copies(train, holdout, table.rows.values)

    def _equal_halves(self) -> tuple[EncodedRows, EncodedRows]:
        return equally_long(self._real.train, self._real.holdout, self._seed)

    def _replayed(self, table: SyntheticTable) -> Scores:
        leaks = [leak for leak in self._returned_secrets(table.frame) if len(leak.columns) == 1]
        for name, made in withheld_codes(self._real.people, table.frame).items():
            train, holdout = np.split(self._real_withheld[name], [len(self._real.train)])
            leaks.append(holdout_leaks.replayed(name, train, holdout, made))
        leak = worst(leaks)
        n_at_risk = max(leak.n_at_risk, 1)
        return {
            "replayed": leak.excess / n_at_risk,
            "replayed_limit": leak.limit / n_at_risk,
            "replayed_in": ", ".join(leak.columns),
        }

    def _rebuilt(self, table: SyntheticTable) -> Scores:
        leaks = [leak for leak in self._returned_secrets(table.frame) if len(leak.columns) > 1]
        leaks += self._rebuilt_from_facts(table.rows)
        leaks += self._rebuilt_from_names(table.frame)
        leak = worst(leaks)
        return {"rebuilt": leak.excess, "rebuilt_limit": leak.limit, "rebuilt_from": ", ".join(leak.columns)}

    def _returned_secrets(self, frame: pd.DataFrame) -> list[Leak]:
        """The leaks that a fit's own test finds. The holdout is no control for a party with rows in both halves."""
        return [leak for secret in self._secrets for leak in secret.leaks(frame) if leak.is_beyond_chance]

    def _rebuilt_from_facts(self, rows: EncodedRows) -> Iterator[Leak]:
        real = self._real
        for columns in self._identifying_facts:
            yield from holdout_leaks.rebuilt(
                real.encoder.names, columns, real.both, len(real.train), rows.values, self._seed
            )

    def _rebuilt_from_names(self, frame: pd.DataFrame) -> Iterator[Leak]:
        """A given name and a family name may each be common, and yet name one person together."""
        names = list(self._real_withheld)
        if len(names) < 2:
            return
        known = EncodedRows(np.column_stack(list(self._real_withheld.values())), self._real.both.units)
        made = np.column_stack(list(withheld_codes(self._real.people, frame).values()))
        columns = holdout_leaks.finest(known.values, list(range(len(names))))
        yield from holdout_leaks.rebuilt(names, columns, known, len(self._real.train), made, self._seed)

    @cached_property
    def _secrets(self) -> list[Secret]:
        return find_secrets(self._real.people)

    @cached_property
    def _real_withheld(self) -> dict[str, np.ndarray]:
        return withheld_codes(self._real.people, self._real.both_frame)

    @cached_property
    def _identifying_facts(self) -> list[list[int]]:
        """The finest of the private columns that stay the same within a unit, and the finest of them all."""
        private = self._real.private
        constant = [column for column in self._real.identity.constant if column in private]
        groups = [constant]
        if private != constant:
            groups.append(private)
        return [holdout_leaks.finest(self._real.both.values, group) for group in groups if len(group) > 1]
