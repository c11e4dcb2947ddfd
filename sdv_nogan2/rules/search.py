"""The search for every kind of rule, in the order in which they build on each other."""

from collections.abc import Sequence

from sdv_nogan2.rules.arithmetic import find_formulas
from sdv_nogan2.rules.calendar import find_calendar_rules
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.draft import Draft
from sdv_nogan2.rules.lookups import find_lookups
from sdv_nogan2.rules.orders import find_orders
from sdv_nogan2.rules.times import split_times


def find_rules(draft: Draft, declared: Sequence[Declared]) -> None:
    # These may give a column another codec, so they come before any rule that holds one.
    times = split_times(draft)
    for column in times.days(draft):
        find_calendar_rules(draft, column, is_drawn=column not in times.gaps)
    find_lookups(draft)

    for one in declared:
        one.add_to(draft)
    times.add_to(draft)
    find_formulas(draft)
    find_orders(draft)
