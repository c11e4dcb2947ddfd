"""Find whether a table with no units is a set of series: an even time, and the labels under which it runs."""

from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdv_nogan2.columns.codecs import CategoryCodec, Codec
from sdv_nogan2.columns.hints import names_a_time
from sdv_nogan2.columns.people.public import are_times
from sdv_nogan2.engine.labelling import label_columns
from sdv_nogan2.model.groups.copies import NEARLY_ALL
from sdv_nogan2.model.groups.time_column import EVEN
from sdv_nogan2.model.groups.time_effects_fit import even_step
from sdv_nogan2.model.groups.values import scores, sdtype_of_codec, to_amounts, to_values
from sdv_nogan2.rules.training_table import TrainingTable

_FEWEST_TIMES = 3
_PARTS_OF_A_YEAR = (4, 12, 52, 53)
_MOST_PAIRED = 6
_SIZE_LAGS = 10
_EVIDENCE = 4.0
"""Standard errors by which some column must go with its value in the row before."""


class RealSeries(NamedTuple):
    clocks: list[int]  # the time; or a year, and the month or quarter within it
    times: np.ndarray
    keys: list[int]  # the columns that name a series; none if there is one alone
    of_rows: np.ndarray  # each row's series
    order: np.ndarray  # of the rows: series by series, each in order of time


def find_series(
    training: TrainingTable, shown: Mapping[int, Codec], coded: list[int], chosen_time: str | None
) -> RealSeries | None:
    """`shown` are the columns that samples show as they are, and `coded` those whose numbers may be names."""
    for clocks, times in _times(training, shown, chosen_time):
        dates, ticks = np.unique(times, return_inverse=True)
        if len(dates) < _FEWEST_TIMES or not even_step(dates):
            continue
        for keys, of_rows in _keys(training, shown, coded, clocks, len(dates)):
            order = np.lexsort((ticks, of_rows))
            later = np.flatnonzero(np.diff(of_rows[order]) == 0) + 1
            steps = ticks[order[later]] - ticks[order[later - 1]]
            is_full = len(later) >= len(times) / 2 and np.mean(steps == 1) >= EVEN
            if is_full and np.mean(steps > 0) >= NEARLY_ALL:
                others = {column: codec for column, codec in shown.items() if column not in (*clocks, *keys)}
                if _any_persists(training, others, order):
                    return RealSeries(clocks, times, keys, of_rows, order)
    return None


def _times(
    training: TrainingTable, shown: Mapping[int, Codec], chosen: str | None
) -> Iterator[tuple[list[int], np.ndarray]]:
    """The columns that could be the time, with its values: a year and its part, and then each one, finest first."""
    found = dict(_clocks(training, shown, chosen))
    years = [column for column, times in found.items() if are_times(times) and not (times % 1).any()]
    for year, part in product(years, found):
        if found[part].min() == 1 and found[part].max() in _PARTS_OF_A_YEAR:
            yield [year, part], (found[year] + (found[part] - 1) / found[part].max()).round(6)
    yield from (([column], times) for column, times in found.items())


def _clocks(
    training: TrainingTable, shown: Mapping[int, Codec], chosen: str | None
) -> Iterator[tuple[int, np.ndarray]]:
    for column in sorted(shown, key=lambda column: -training.codes[column].max()):
        codec = shown[column]
        is_unordered = isinstance(codec, CategoryCodec) and not (codec.ordered or codec.is_number)
        if codec.has_null or is_unordered:
            continue
        is_said = codec.name == chosen or sdtype_of_codec(codec) == "datetime" or names_a_time(codec.name)
        if is_said or (codec.is_number and are_times(np.array(codec.extent))):
            values = to_values(codec, training.columns[column].values)
            yield column, to_amounts(codec, values) if codec.is_number else values


def _keys(
    training: TrainingTable, shown: Mapping[int, Codec], coded: list[int], clocks: list[int], n_times: int
) -> Iterator[tuple[list[int], np.ndarray]]:
    """No column, each one and then pairs, where they have enough values to tell the series apart."""
    n_rows = len(training.all_units.of_rows)
    labels = [column for column, codec in shown.items() if isinstance(codec, CategoryCodec)]
    sizes = {
        column: int(training.codes[column].max()) for column in (*coded, *labels) if column not in clocks
    }
    usable = [column for column, size in sizes.items() if size > 1 and not shown[column].has_null]
    finest = sorted(usable, key=lambda column: -sizes[column])[:_MOST_PAIRED]
    for keys in ([], *([column] for column in usable), *map(list, combinations(finest, 2))):
        if np.prod([sizes[column] for column in keys]) * n_times >= NEARLY_ALL * n_rows:
            codes = [pd.factorize(training.columns[column].values)[0] for column in keys]
            yield keys, label_columns(np.array(codes, np.intp).reshape(-1, n_rows))


def _any_persists(training: TrainingTable, columns: Mapping[int, Codec], order: np.ndarray) -> bool:
    """Whether a column goes with its last value or, as a share's returns do, only with the size of its last few."""
    for column, codec in columns.items():
        if sdtype_of_codec(codec) == "datetime":
            continue  # another date merely follows the time
        for ranks in scores(codec, to_values(codec, training.columns[column].values)[order]).T:
            for measure, n_lags in ((ranks, 1), (np.abs(ranks), _SIZE_LAGS)):
                centred = measure - measure.mean()
                products = centred[1:] * np.convolve(centred, np.ones(n_lags))[: len(centred) - 1]
                if abs(products.sum()) > _EVIDENCE * np.sqrt(n_lags * len(products)) * centred.var() + 1e-9:
                    return True
    return False
