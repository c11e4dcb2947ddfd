"""Units whose rows are no longer alike, as when a patient's weight jumps about from visit to visit."""

from collections.abc import Iterator, Sequence

from sdv_nogan2.checks.faults.contrast import Contrast
from sdv_nogan2.checks.faults.correlations import Paired, weigh_change
from sdv_nogan2.checks.faults.fault import Fault
from sdv_nogan2.checks.faults.features import Feature
from sdv_nogan2.checks.faults.rows import Rows

GROSS_CHANGE = 0.25
"""The correlation of a row with its unit's row before must fall by this much to matter."""

_ADVICE = (
    "Do not follow these columns from row to row of a unit. If the rows are in time, fit them as sequences."
)


def lost_persistence(contrast: Contrast, variables: Sequence[Feature]) -> Iterator[Fault]:
    """None unless units repeat in both tables."""
    if not contrast.real.units.repeat or not contrast.made.units.repeat:
        return
    for variable in variables:
        real = _successive(contrast.real, variable)
        made = _successive(contrast.made, variable)
        change = weigh_change(contrast, real, made, GROSS_CHANGE, len(variables))
        if change.size > contrast.least_size and change.real > max(change.made, GROSS_CHANGE):
            sentence = (
                f"{variable.column!r} changes too much within a unit: its correlation with the row before is "
                f"{change.made:.2f}, and {change.real:.2f} in the real rows."
            )
            yield Fault("persistence", (variable.column,), change.size, sentence, _ADVICE)


def _successive(rows: Rows, variable: Feature) -> Paired:
    """Each row's value, beside that of its unit's row before."""
    order = rows.units.by_unit
    units = rows.units.of_rows
    are_siblings = units[order[1:]] == units[order[:-1]]
    later = order[1:][are_siblings]
    earlier = order[:-1][are_siblings]
    values = variable.values(rows)
    return Paired.known(values[later], values[earlier], rows.weights[later], units[later])
