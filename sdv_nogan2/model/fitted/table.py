"""A fitted table."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from sdv_nogan2.columns.requests import Nulls
from sdv_nogan2.engine.encoded_table import EncodedTable
from sdv_nogan2.engine.marginal import block_rows
from sdv_nogan2.model import summary
from sdv_nogan2.model.data_shapes import DataShape
from sdv_nogan2.model.sampling.completion import complete
from sdv_nogan2.model.sampling.filling import fill
from sdv_nogan2.model.sampling.finishing import DEFAULT_TRIES, Wrapper
from sdv_nogan2.model.sampling.stream import Stream
from sdv_nogan2.model.sampling.to_file import write_sample
from sdv_nogan2.model.settings import Settings
from sdv_nogan2.model.table import TableModel
from sdv_nogan2.model.table_checks import ColumnLabels, check_sample_size

Self = TypeVar("Self", bound="FittedTable")


class FirstSample(NamedTuple):
    """One that the fit drew, and the stream as that left it."""

    frame: pd.DataFrame
    stream: Stream


@dataclass(eq=False)
class FittedTable:
    """A model, where its samples have got to, and the labels that the user knows its columns by."""

    shape: ClassVar[DataShape] = DataShape.TABLE

    stream: Stream
    labels: ColumnLabels
    public: Sequence[str] = ()
    verbose: bool = False
    first_sample: FirstSample | None = None  # never saved

    @classmethod
    def start(
        cls: type[Self], model: TableModel, wrapper: Wrapper, labels: ColumnLabels, settings: Settings
    ) -> Self:
        """One that has given no sample yet."""
        fitted = cls(Stream(model, settings.seed, wrapper), labels, settings.public)
        fitted.configure(settings.n_threads, settings.verbose)
        return fitted

    @property
    def model(self) -> TableModel:
        return self.stream.model

    @property
    def wrapper(self) -> Wrapper:
        return self.stream.wrapper

    def restart(self, seed: int) -> None:
        self.stream.restart(seed)

    def configure(self, n_threads: int, verbose: bool) -> None:
        self.stream.n_threads = n_threads
        self.verbose = verbose

    # Sampling

    def sample(self, n_rows: int, max_tries: int = DEFAULT_TRIES) -> pd.DataFrame:
        """The next rows. One that breaks a constraint is drawn up to `max_tries` times."""
        check_sample_size(n_rows, len(self.labels))
        ready = self.first_sample
        self.first_sample = None
        if ready and self._would_draw(ready, n_rows, max_tries):
            ready.stream.n_threads = self.stream.n_threads
            self.stream = ready.stream
            return self._labelled(ready.frame)
        return self._labelled(self.stream.sample(n_rows, max_tries, self.verbose))

    def _would_draw(self, ready: FirstSample, n_rows: int, max_tries: int) -> bool:
        """Whether a call would give those very rows. One that is to show its progress must do the work."""
        is_at_start = self.stream.n_calls == 0 and self.stream.seed == ready.stream.seed
        return is_at_start and n_rows == len(ready.frame) and max_tries == DEFAULT_TRIES and not self.verbose

    def chunks(self, n_rows: int) -> Iterator[pd.DataFrame]:
        """The next rows, a part at a time."""
        return map(self._labelled, self.stream.chunks(n_rows, verbose=self.verbose))

    def write(self, path: str | Path, n_rows: int, client: Any = None) -> None:
        """Write the next rows to a file, or with a Dask `client` to a folder."""
        write_sample(self.stream, path, n_rows, client, self.verbose)

    def meet_conditions(self, conditions: Sequence[pd.DataFrame], max_tries: int) -> pd.DataFrame:
        """A new row for each row of each table, whose cells are values or `pd.Interval`s."""
        parts = [complete(self.stream, one, Nulls.MUST_BE_KNOWN, max_tries) for one in conditions]
        return self._finished(pd.concat(parts, ignore_index=True))

    def add_columns(self, known: pd.DataFrame, max_tries: int) -> pd.DataFrame:
        """The `known` rows with the columns that they lack. A null counts as a known value."""
        return self._finished(complete(self.stream, known, Nulls.ARE_VALUES, max_tries))

    def fill_nulls(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A copy with a drawn value in place of each null, and with the columns that it lacks."""
        return self._finished(fill(self.stream, frame, DEFAULT_TRIES))

    def _finished(self, frame: pd.DataFrame) -> pd.DataFrame:
        return self._labelled(self.stream.with_categories(frame.copy()))

    def _labelled(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.columns = pd.Index([self.labels[name] for name in frame.columns])
        return frame

    # What was learnt

    def column_summary(self) -> pd.DataFrame:
        """Each Column, its Treatment and the Reason. `attrs["unit"]` says whom the rows were taken to be about."""
        table = summary.summarise(self.model, self.labels, self.wrapper.replaced, self.public)
        table["Column"] = list(self.labels.values())
        return table

    def latest_draw(self) -> EncodedTable:
        """The record of the latest sample's swaps, without its rows. Before any sample, this makes one."""
        stream = self.stream
        if stream.latest_encoded is None:
            n_rows = min(self.model.engine.n_trained, block_rows(len(self.model.codecs)))
            encoded = self.model.engine.sample(max(n_rows, 1), np.random.default_rng(stream.seed))
            stream.latest_encoded = encoded.take(np.arange(0))
        return stream.latest_encoded

    def losses(self) -> pd.DataFrame:
        """How the loss fell during the swaps of the latest sample."""
        return loss_table(self.latest_draw(), self.model.names)

    # Saving

    def columns_with_real_labels(self) -> set[str]:
        protection = self.model.protection
        withheld = {*protection.quantities, *(one.name for one in protection.made_up)}
        return set(self.labels) - withheld

    def real_labels(self) -> set[Hashable]:
        return summary.real_labels(self.model.codecs, self.model.protection)

    def to_payload(self) -> dict[str, Any]:
        return {
            "model": self.model.to_payload(),
            "labels": self.labels,
            "public": list(self.public),
            "seed": self.stream.seed,
            "n_calls": self.stream.n_calls,
            "n_issued": dict(self.stream.n_issued),
        }

    @classmethod
    def from_payload(cls: type[Self], payload: dict[str, Any], wrapper: Wrapper | None = None) -> Self:
        model = TableModel.from_payload(payload["model"])
        stream = Stream(model, payload["seed"], wrapper or Wrapper(), payload["n_calls"], payload["n_issued"])
        return cls(stream, payload["labels"], payload["public"])


def loss_table(encoded: EncodedTable, names: Sequence[str]) -> pd.DataFrame:
    """The history of a draw's swaps. A run has a name of its own, or else the number of the column that it moved."""
    rows = []
    for run, *figures in encoded.history:
        name = run if isinstance(run, str) else names[run]
        rows.append((name, *figures))
    return pd.DataFrame(rows, columns=["Run", "Sweep", "Swaps", "Loss"])
