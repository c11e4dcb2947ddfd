"""From decoded rows to finished ones: made-up values, whatever the caller undoes, and new tries for invalid rows."""

import warnings
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.errors import InputError

DEFAULT_TRIES = 100
_RETRY_ROWS, _MOST_COPIES = 50_000, 256


class Wrapper:
    """Whatever a caller did to a table before fitting it. This one did nothing."""

    @property
    def replaced(self) -> Mapping[str, ColumnMetadata]:
        """The finished columns that the model does not have as they are."""
        return {}

    def restore(self, frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
        """Undo it. Rows may drop out of the index."""
        return frame

    def keep_valid(self, frame: pd.DataFrame, is_edited: bool) -> pd.DataFrame:
        """The rows that pass its checks. They are as `restore` left them unless `is_edited`."""
        return frame


def reveal(
    frame: pd.DataFrame, protection: Protection, fresh: pd.DataFrame, are_declared: bool
) -> pd.DataFrame:
    """Replace stand-ins by `fresh` values, for the columns that the metadata declared personal or for the others."""
    revealed = {}
    for one in protection.made_up:
        if one.is_declared == are_declared and (are_declared or one.name in frame):
            values = fresh[one.name].take(frame.index) if len(frame) < len(fresh) else fresh[one.name]
            revealed[one.name] = (
                one.reveal(frame[one.name], values.to_numpy()) if one.name in frame else values
            )
    return pd.DataFrame(dict(frame.items()) | revealed, index=frame.index, copy=False) if revealed else frame


def finish(
    frame: pd.DataFrame,
    columns: list[str],
    protection: Protection,
    fresh: pd.DataFrame,
    wrapper: Wrapper,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Decoded rows as the user is to have them. Those that are not valid drop out of the index."""
    frame = reveal(frame, protection, fresh, are_declared=True)
    frame = wrapper.keep_valid(wrapper.restore(frame[columns], rng), is_edited=False)
    return reveal(frame, protection, fresh, are_declared=False)


def until_valid(
    n_rows: int, attempt: Callable[[np.ndarray, int], pd.DataFrame], max_tries: int
) -> pd.DataFrame:
    """Ask `attempt` again for the rows that it leaves out, ever more times each. The index is the row."""
    parts = [attempt(np.arange(n_rows), 0)]
    is_pending = np.ones(n_rows, bool)
    is_pending[parts[0].index] = False
    for tried in range(1, max_tries):
        pending = np.flatnonzero(is_pending)
        if len(pending) == 0:
            break
        rows = np.repeat(pending, min(2**tried, _MOST_COPIES, max(_RETRY_ROWS // len(pending), 1)))
        valid = attempt(rows, tried)
        valid.index = pd.Index(rows[valid.index])
        parts.append(valid[~valid.index.duplicated()])
        is_pending[valid.index] = False
    if is_pending.any():
        advice = f"in {max_tries} tries. Loosen the conditions or constraints, or raise max_tries_per_batch."
        if is_pending.all():
            raise InputError(f"Unable to sample any rows for the given conditions and constraints {advice}")
        warnings.warn(
            f"Only able to sample {n_rows - is_pending.sum()} of {n_rows} rows {advice}", stacklevel=2
        )
    return pd.concat([part for part in parts if len(part)]).sort_index() if len(parts) > 1 else parts[0]
