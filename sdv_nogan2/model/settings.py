"""How a table is to be fitted, whichever method fits it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sdv_nogan2.checks.analyses import Analysis
from sdv_nogan2.columns.codecs import Formatting
from sdv_nogan2.engine.counts.chain_fit import regularisation_for
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.struck_out import StruckOut

DEFAULT_PRIVACY = 0.5


@dataclass(frozen=True)
class Settings:
    privacy: float = DEFAULT_PRIVACY
    unit: Any = None  # the columns that tell whom a row is about, or `Units`; False for none, None to detect
    whole_units: bool = True  # samples have units of several rows where the table does
    time: str | None = None  # the column that puts a unit's rows in order; by default it is detected
    public: Sequence[str] = ()
    given: Sequence[str] = ()  # columns that `complete` will be given, and that therefore lead the chain
    locales: Sequence[str] = ("en_US",)
    rounding: bool = True
    within_range: bool = True
    seed: int = 0
    n_threads: int = 1
    verbose: bool = False
    rules: Sequence[Declared] = ()  # the user's, which every row must keep
    ignored_rules: Sequence[str] = ()  # found ones that the user does not want, as `get_rules` words them
    struck_out: StruckOut = field(default_factory=StruckOut)
    preserve: Sequence[Analysis] = ()
    weight: str | None = None  # the column of survey weights, by which users will weigh samples too
    transformed: Sequence[str] = ()  # columns that the user gave a transformer, and needs no advice on

    @property
    def regularisation(self) -> float:
        return regularisation_for(self.privacy)

    @property
    def formatting(self) -> Formatting:
        relative_regularisation = self.regularisation / regularisation_for(DEFAULT_PRIVACY)
        return Formatting(self.rounding, self.within_range, relative_regularisation)
