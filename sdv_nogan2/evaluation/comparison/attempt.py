"""One synthesizer's fit and sample, timed, with an optional limit on the time."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import TimeoutError as WaitExpired
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from sdv_nogan2.evaluation.comparison.entrants import Entrant
from sdv_nogan2.evaluation.comparison.splits.tasks import Task
from sdv_nogan2.evaluation.foreign_code import contained

OK = "ok"
FAILED = "failed"
TIMED_OUT = "timed out"


@dataclass(frozen=True)
class EntrantAttempt:
    """What came of it. `error` may quote the data, so it stays out of reports; `status` never does."""

    synthetic: Any = None  # a DataFrame, or a dict of related ones
    status: str = OK
    error: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    losses: pd.DataFrame | None = None

    @classmethod
    def failed(cls, error: Exception) -> "EntrantAttempt":
        """The attempt that ended in this error."""
        return cls(status=FAILED, error=f"{type(error).__name__}: {error}".strip())


class AttemptExecutor:
    """Runs attempts in this process or, under a time limit, in a worker process that can be killed.

    The worker is reused until it has to be killed, since starting one costs an import of SDV.
    """

    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = time_limit
        self._worker: ProcessPoolExecutor | None = None

    def run(self, entrant: Entrant, task: Task, seed: int) -> EntrantAttempt:
        """Fit and sample. A failure is returned, and never raised."""
        try:
            if self._time_limit is None:
                return _fit_and_sample(entrant, task, seed)
            if self._worker is None:
                # No pools inside the worker: killing it would strand their locks and shared memory.
                self._worker = ProcessPoolExecutor(1, env={"JOBLIB_MULTIPROCESSING": "0"})
                self._worker.submit(_prepare_worker).result()  # before the clock starts
            future = self._worker.submit(_fit_and_sample, entrant, task, seed)
            return future.result(self._time_limit)
        except WaitExpired:
            self.close()
            return EntrantAttempt(
                status=TIMED_OUT, error=f"Stopped at the time limit of {self._time_limit:g} s."
            )
        except Exception as error:  # the worker died, or the synthesizer could not be sent to it
            self.close()
            return EntrantAttempt.failed(error)

    def close(self) -> None:
        """Kill the worker, if there is one."""
        if self._worker is not None:
            self._worker.shutdown(kill_workers=True)
            self._worker = None


def _prepare_worker() -> None:
    tqdm.set_lock(threading.RLock())  # its default lock is a semaphore, which a kill would also strand
    import_module("sdv.single_table")


def _fit_and_sample(entrant: Entrant, task: Task, seed: int) -> EntrantAttempt:
    seconds: dict[str, float] = {}
    with contained(seed):
        try:
            synthesizer = entrant.build(task.metadata, seed)
            train = task.data_for(synthesizer)
            with _timed("fit", seconds):
                synthesizer.fit(train)
            with _timed("sample", seconds):
                synthetic = task.sample(synthesizer)
        except Exception as error:  # whatever goes wrong with one synthesizer, the others still run
            return EntrantAttempt.failed(error)
        return EntrantAttempt(synthetic, seconds=seconds, losses=_losses_of(synthesizer))


def _losses_of(synthesizer: Any) -> pd.DataFrame | None:
    try:
        return pd.DataFrame(synthesizer.get_loss_values())
    except Exception:  # most synthesizers have no losses, and each says so in its own way
        return None


@contextmanager
def _timed(step: str, seconds: dict[str, float]) -> Iterator[None]:
    """Add the step's time on the clock, and its CPU time, to `seconds`."""
    wall_start = time.perf_counter()
    cpu_start = time.process_time()
    yield
    seconds[f"{step}_seconds"] = time.perf_counter() - wall_start
    seconds[f"{step}_cpu_seconds"] = time.process_time() - cpu_start
