"""The search for every kind of rule, in the order in which they build on each other."""

from collections.abc import Sequence

from sdv_nogan2.rules.bands import find_bands
from sdv_nogan2.rules.calendar import find_calendar_rules
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.formulas.choice import find_formulas
from sdv_nogan2.rules.lookups import find_lookups
from sdv_nogan2.rules.orders import find_orders
from sdv_nogan2.rules.places import find_places
from sdv_nogan2.rules.tables import find_table_lookups
from sdv_nogan2.rules.times import split_times
from sdv_nogan2.rules.training_table import TrainingTable
from sdv_nogan2.rules.uniqueness import Unique, find_unique_columns


def find_rules(training: TrainingTable, declared: Sequence[Declared]) -> None:
    # These may give a column another codec, so they come before any rule that holds one.
    times = split_times(training)
    wholes = times.wholes
    unique = find_unique_columns(training, wholes)
    for column in training.days:
        find_calendar_rules(training, column, is_drawn=column not in times.gaps)
    find_lookups(training)

    for one in declared:
        one.add_to(training)
    times.add_to(training)
    if unique:
        training.rules.append(
            Unique(unique, list(dict.fromkeys(training.names[wholes.get(j, j)] for j in unique)))
        )
    # Otherwise a time of day would be read as its hour and a remainder.
    find_bands(training, times.clocks)
    find_formulas(training)
    find_bands(training, range(len(training.columns)))
    find_places(training)
    find_table_lookups(training)
    find_orders(training)
