"""The search for every kind of rule, in the order in which they build on each other."""

from collections.abc import Sequence

from sdv_nogan2.rules.calendar import find_calendar_rules
from sdv_nogan2.rules.circles import find_circles
from sdv_nogan2.rules.declared import Declared
from sdv_nogan2.rules.exclusions import find_exclusions
from sdv_nogan2.rules.formulas.choice import find_formulas
from sdv_nogan2.rules.formulas.recodings import add_recodings, find_recodings
from sdv_nogan2.rules.lookups.bands import find_bands
from sdv_nogan2.rules.lookups.exact import find_exact_lookups
from sdv_nogan2.rules.lookups.near import find_near_lookups
from sdv_nogan2.rules.orders import find_orders
from sdv_nogan2.rules.places import find_places
from sdv_nogan2.rules.times import split_times
from sdv_nogan2.rules.training_table import TrainingTable
from sdv_nogan2.rules.uniqueness import Unique, find_unique_columns


def find_rules(training: TrainingTable, declared: Sequence[Declared]) -> None:
    """Add to `training.rules`. A column is computed by one rule only, so an earlier kind takes precedence."""
    if training.struck_out.is_everything:
        for rule in declared:
            rule.add_to(training)
        return

    # These may give a column another codec, so they come before any rule that holds one.
    times = split_times(training)
    unique = find_unique_columns(training, times.wholes)
    for column in training.days:
        find_calendar_rules(training, column, is_drawn=column not in times.gaps)
    recodings = find_recodings(training)
    find_exact_lookups(training, reserved=list(recodings))

    for rule in declared:
        rule.add_to(training)
    times.add_to(training)
    add_recodings(training, recodings)
    if unique:
        names = [training.names[times.wholes.get(column, column)] for column in unique]
        training.rules.append(Unique(unique, list(dict.fromkeys(names))))
    # Otherwise a time of day would be read as its hour and a remainder.
    find_bands(training, times.clocks)
    find_formulas(training)
    find_bands(training, range(len(training.columns)))
    find_circles(training)
    find_places(training)
    find_near_lookups(training)
    find_orders(training)
    find_exclusions(training)
