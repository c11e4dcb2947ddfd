"""Real values and real people that come back in a sample, beyond what the holdout shows to be chance.

`checks.leaks` asks the same with no holdout, so it sees only what stands out by its values. Both weigh what they
find as a `Leak`.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks import Leak
from sdv_nogan2.common.fingerprints import cell_fingerprints
from sdv_nogan2.evaluation.inputs.identity import value_codes
from sdv_nogan2.evaluation.inputs.rows import EncodedRows

# Every combination of two or more of this many columns is tried, 26 in all.
_MAX_COLUMNS = 5


def replayed(name: str, train: np.ndarray, holdout: np.ndarray, synthetic: np.ndarray) -> Leak:
    """One column's values that only training rows hold, against those that only the holdout does.

    A made-up value is as likely to hit one kind as the other. The arrays hold codes, and NaN for no value.
    """
    seen = _distinct(train)
    unseen = _distinct(holdout)
    made = _distinct(synthetic)
    only_seen = seen[~seen.isin(unseen)]
    only_unseen = unseen[~unseen.isin(seen)]
    return Leak.weigh([name], only_seen.isin(made), [only_unseen.isin(made)])


def finest(values: np.ndarray, columns: list[int]) -> list[int]:
    """The few of `columns` on which two rows agree least often, in the table's order."""
    agreements = [np.square(np.bincount(value_codes(values[:, column]))).sum() for column in columns]
    least = np.argsort(agreements, kind="stable")[:_MAX_COLUMNS]
    return sorted(columns[place] for place in least)


def rebuilt(
    names: list[str], columns: list[int], real: EncodedRows, n_train: int, synthetic: np.ndarray, seed: int
) -> Iterator[Leak]:
    """For each two or more `columns`, the units whose values in them no other unit has, and a synthetic row does.

    `real` is `n_train` training rows and then the holdout, and `names` names all its columns. Besides the holdout,
    the sample with its columns shuffled is a control: facts that meet there too have come back, but not together.
    """
    real_hashes = cell_fingerprints(real.values[:, columns].T)
    made_hashes = cell_fingerprints(synthetic[:, columns].T)
    shuffled_hashes = np.random.default_rng(seed).permuted(made_hashes, axis=1)
    is_member = real.units.first_rows < n_train

    def has_marked_row(is_marked: np.ndarray) -> np.ndarray:
        return np.bincount(real.units.of_rows[is_marked], minlength=len(real.units)) > 0

    for size in range(len(columns), 1, -1):
        for group in map(list, combinations(range(len(columns)), size)):
            codes, distinct = pd.factorize(real_hashes[group].sum(axis=0))
            keys = pd.Index(distinct)
            is_of_one_unit = real.units.count(codes) == 1
            is_in_sample = is_of_one_unit & keys.isin(made_hashes[group].sum(axis=0))
            is_in_shuffled = is_of_one_unit & keys.isin(shuffled_hashes[group].sum(axis=0))
            found = has_marked_row(is_in_sample[codes])
            found_apart = has_marked_row(is_in_shuffled[codes])
            group_names = [names[columns[place]] for place in group]
            yield Leak.weigh(group_names, found[is_member], [found[~is_member], found_apart[is_member]])


def _distinct(codes: np.ndarray) -> pd.Index:
    return pd.Index(codes).dropna().unique()
