"""The facts of a party that came back, by the test that a fit puts to its own trial sample."""

from collections.abc import Iterator, Sequence

import pandas as pd

from sdv_nogan2.checks.faults import Fault
from sdv_nogan2.checks.handover.copies import DO_NOT_SHARE
from sdv_nogan2.checks.leaks import Secret
from sdv_nogan2.common.wording import listed

_FEWEST_FOUND = 3
"""Among a table's many secrets, one or two values come back by luck. A fit withholds them anyway, at little cost."""

_MOST_NAMED = 5


def returned_secrets(secrets: Sequence[Secret], made: pd.DataFrame) -> Iterator[Fault]:
    advice = (
        f"{DO_NOT_SHARE} Name the unit, and fit again. If they belong to nobody, name them in public_columns."
    )
    for secret in secrets:
        for leak in secret.leaks(made):
            if leak.is_beyond_chance and leak.excess >= _FEWEST_FOUND:
                names = listed(list(map(repr, leak.columns)), _MOST_NAMED)
                sentence = (
                    f"Real values of {names} that few parties hold came back: "
                    f"{leak.n_found:,} of {leak.n_at_risk:,}, where chance gives {leak.by_chance:,.0f}."
                )
                yield Fault("leak", tuple(leak.columns), leak.excess / leak.limit, sentence, advice)
