"""Columns that take only listed combinations of values."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sdv_nogan2.engine.counts.domains import Domains
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.rule import Rule


@dataclass(frozen=True, eq=False)
class Combinations(Rule):
    members: list[int]
    allowed: np.ndarray  # (members, combinations) segments

    @property
    def columns(self) -> Sequence[int]:
        return self.members

    def describe(self, names: Sequence[str]) -> str:
        return f"{', '.join(names[member] for member in self.members)} take only the real combinations"

    def domains(self, column: int, encoded: EncodedTable) -> Domains | None:
        others = [member for member in self.members if member != column and encoded.may_be_settled(member)]
        if not others:
            return None
        allowed = self.allowed[[self.members.index(member) for member in (column, *others)]]
        settled = np.array([encoded.settled(member) for member in others])
        return Domains.matching(allowed, settled, len(encoded.binnings[column].marginal))
