"""Real values and real people that come back in a sample, beyond what the holdout shows to be chance."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from sdv_nogan2.checks.leaks import Leak
from sdv_nogan2.common.fingerprints import cell_fingerprints
from sdv_nogan2.evaluation.rows import EncodedRows

# Every combination of two or more of this many facts is tried, 26 in all.
MAX_FACTS = 5


def replayed(name: str, train: np.ndarray, holdout: np.ndarray, synthetic: np.ndarray) -> Leak:
    """One column's values that only training rows hold, against those that only the holdout does.

    A made-up value is as likely to hit one kind as the other. The arrays hold codes, and NaN for no value.
    """
    seen, unseen, made = (pd.Index(codes).dropna().unique() for codes in (train, holdout, synthetic))
    members, strangers = seen[~seen.isin(unseen)], unseen[~unseen.isin(seen)]
    return Leak.weigh([name], members.isin(made), [strangers.isin(made)])


def rebuilt(
    names: list[str], real: EncodedRows, n_train: int, synthetic: np.ndarray, seed: int
) -> Iterator[Leak]:
    """For each two or more columns, the units whose values in them no other unit has, and a synthetic row does.

    `real` is `n_train` training rows and then the holdout. Besides the holdout, the sample with its columns
    shuffled is a control: facts that meet there too have come back, but not together.
    """
    real_hashes, made_hashes = cell_fingerprints(real.values.T), cell_fingerprints(synthetic.T)
    shuffled_hashes = np.random.default_rng(seed).permuted(made_hashes, axis=1)
    is_member = real.units.first_rows < n_train

    def units_in(keys: pd.Index, is_telling: np.ndarray, codes: np.ndarray, made: np.ndarray) -> np.ndarray:
        is_found = (keys.isin(made) & is_telling)[codes]
        return np.bincount(real.units.of_rows[is_found], minlength=len(real.units)) > 0

    for size in range(len(names), 1, -1):
        for columns in map(list, combinations(range(len(names)), size)):
            codes, keys = pd.factorize(real_hashes[columns].sum(axis=0))
            is_telling = real.units.count(codes) == 1
            found, apart = (
                units_in(pd.Index(keys), is_telling, codes, hashes[columns].sum(axis=0))
                for hashes in (made_hashes, shuffled_hashes)
            )
            chosen = [names[column] for column in columns]
            yield Leak.weigh(chosen, found[is_member], [found[~is_member], apart[is_member]])
