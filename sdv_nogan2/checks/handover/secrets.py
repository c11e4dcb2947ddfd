"""The facts of a party that came back, by the test that a fit puts to its own trial sample."""

from collections.abc import Iterator, Mapping, Sequence

import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.handover.copies import DO_NOT_SHARE, CodedColumn, recur_as_in_fresh_rows
from sdv_nogan2.checks.leaks import Secret
from sdv_nogan2.common.wording import listed
from sdv_nogan2.engine.units import Units

_FEWEST_FOUND = 3
"""Among a table's many secrets, one or two values come back by luck. A fit withholds them anyway, at little cost."""

_MOST_NAMED = 5


def returned_secrets(
    secrets: Sequence[Secret], made: pd.DataFrame, coded: Mapping[str, CodedColumn], units: Units
) -> Iterator[Fault]:
    """What may be no one's, as the weight of a survey's stratum, is allowed to recur as it would in fresh rows."""
    advice = (
        f"{DO_NOT_SHARE} Name the unit, and fit again. If they belong to nobody, name them in public_columns."
    )
    for secret in secrets:
        for leak in secret.leaks(made):
            if not leak.is_beyond_chance or leak.excess < _FEWEST_FOUND:
                continue
            columns = [coded[name] for name in leak.columns]
            if secret.is_surely_personal or not recur_as_in_fresh_rows(columns, units):
                names = listed(list(map(repr, leak.columns)), _MOST_NAMED)
                sentence = (
                    f"Real values of {names} that few parties hold came back: "
                    f"{leak.n_found:,} of {leak.n_at_risk:,}, where chance gives {leak.by_chance:,.0f}."
                )
                yield Fault("leak", tuple(leak.columns), leak.excess / leak.limit, sentence, advice)
