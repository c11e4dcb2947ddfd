"""The search for every kind of rule, in the order in which they build on each other."""

from collections.abc import Sequence

from sdv_nogan2.rules.arithmetic import find_formulas
from sdv_nogan2.rules.bands import find_bands
from sdv_nogan2.rules.calendar import find_calendar_rules
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.lookups import find_lookups
from sdv_nogan2.rules.orders import find_orders
from sdv_nogan2.rules.places import find_places
from sdv_nogan2.rules.tables import find_table_lookups
from sdv_nogan2.rules.times import split_times
from sdv_nogan2.rules.uniqueness import Unique, find_unique_columns


def find_rules(draft: Draft, declared: Sequence[Declared]) -> None:
    # These may give a column another codec, so they come before any rule that holds one.
    times = split_times(draft)
    wholes = {part: column for column, (*parts, _) in times.stamps.items() for part in parts}
    unique = find_unique_columns(draft, wholes)  # type: ignore[arg-type]
    for column in times.days(draft):
        find_calendar_rules(draft, column, is_drawn=column not in times.gaps)
    find_lookups(draft)

    for one in declared:
        one.add_to(draft)
    times.add_to(draft)
    if unique:
        draft.rules.append(Unique(unique, list(dict.fromkeys(draft.names[wholes.get(j, j)] for j in unique))))
    # Otherwise a time of day would be read as its hour and a remainder.
    find_bands(draft, [clock for _, clock, _ in times.stamps.values()])
    find_formulas(draft)
    find_bands(draft, range(len(draft.columns)))
    find_places(draft)
    find_table_lookups(draft)
    find_orders(draft)
