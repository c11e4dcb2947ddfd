"""From decoded rows to finished ones: made-up values, whatever the caller undoes, and new tries for invalid rows."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from sdv_nogan2.columns.description import ColumnMetadata
from sdv_nogan2.columns.people.protection import Protection
from sdv_nogan2.common.warning import warn_user
from sdv_nogan2.engine.retries import Retries
from sdv_nogan2.errors import UnmetConditionsError

DEFAULT_TRIES = 100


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
    for made_up in protection.made_up:
        name = made_up.name
        if made_up.is_declared != are_declared:
            continue
        values = fresh[name]
        if len(frame) < len(fresh):
            values = values.take(frame.index)
        if name in frame:
            revealed[name] = made_up.reveal(frame[name], values.to_numpy())
        elif are_declared:
            revealed[name] = values
    if not revealed:
        return frame
    return pd.DataFrame(dict(frame.items()) | revealed, index=frame.index, copy=False)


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
    """A valid row for each of `n_rows`, indexed by its number. It warns of any that are missing.

    `attempt(rows, n_tried)` draws these rows, and returns the valid ones, each indexed by its place in `rows`.
    """
    everyone = np.arange(n_rows)
    parts = [attempt(everyone, 0)]
    retries = Retries(np.delete(everyone, parts[0].index), max_tries - 1)
    for rows in retries:
        valid = attempt(rows, retries.n_tried)
        chosen = retries.keep_first(valid.index.to_numpy(np.intp))
        parts.append(valid.loc[chosen].set_axis(rows[chosen]))
    if len(retries.pending):
        _report_shortfall(n_rows - len(retries.pending), n_rows, max_tries)
    if len(parts) == 1:
        return parts[0]
    return pd.concat([part for part in parts if len(part)]).sort_index()


def _report_shortfall(n_valid: int, n_rows: int, max_tries: int) -> None:
    advice = f"in {max_tries} tries. Loosen the conditions or constraints, or raise max_tries_per_batch."
    if n_valid == 0:
        raise UnmetConditionsError(
            f"Unable to sample any rows for the given conditions and constraints {advice}"
        )
    warn_user(f"Only able to sample {n_valid} of {n_rows} rows {advice}")
