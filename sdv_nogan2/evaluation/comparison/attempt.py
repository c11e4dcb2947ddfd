"""One synthesizer's fit and sample, timed, with an optional limit on the time."""

import threading
import time
from concurrent.futures import TimeoutError as WaitExpired
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Protocol

import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from tqdm import tqdm

from sdv_nogan2.evaluation.comparison.entrants import Entrant
from sdv_nogan2.evaluation.foreign_code import contained

OK, FAILED, TIMED_OUT = "ok", "failed", "timed out"


class Task(Protocol):
    """What to fit a synthesizer to, and how to ask it for as much again."""

    @property
    def metadata(self) -> Any: ...

    def data_for(self, synthesizer: Any) -> Any: ...

    def sample(self, synthesizer: Any) -> Any: ...


@dataclass(frozen=True)
class Attempt:
    """What came of it. `error` may quote the data, so it stays out of reports; `status` never does."""

    synthetic: Any = None  # a DataFrame, or a dict of related ones
    status: str = OK
    error: str = ""
    seconds: dict[str, float] = field(default_factory=dict)
    losses: pd.DataFrame | None = None

    @classmethod
    def failed(cls, error: Exception) -> "Attempt":
        return cls(status=FAILED, error=f"{type(error).__name__}: {error}".strip())


class Runner:
    """Runs attempts in this process or, under a time limit, in a worker process that can be killed.

    The worker is reused until it has to be killed, since starting one costs an import of SDV.
    """

    def __init__(self, time_limit: float | None) -> None:
        self._time_limit = time_limit
        self._worker: ProcessPoolExecutor | None = None

    def run(self, entrant: Entrant, task: Task, seed: int) -> Attempt:
        try:
            if self._time_limit is None:
                return _fit_and_sample(entrant, task, seed)
            if self._worker is None:
                # No pools inside the worker: killing it would strand their locks and shared memory.
                self._worker = ProcessPoolExecutor(1, env={"JOBLIB_MULTIPROCESSING": "0"})
                self._worker.submit(_prepare_worker).result()  # before the clock starts
            return self._worker.submit(_fit_and_sample, entrant, task, seed).result(self._time_limit)
        except WaitExpired:
            self.close()
            return Attempt(status=TIMED_OUT, error=f"Stopped at the time limit of {self._time_limit:g} s.")
        except Exception as error:  # the worker died, or the synthesizer could not be sent to it
            self.close()
            return Attempt.failed(error)

    def close(self) -> None:
        if self._worker is not None:
            self._worker.shutdown(kill_workers=True)
            self._worker = None


def _prepare_worker() -> None:
    tqdm.set_lock(threading.RLock())  # its default lock is a semaphore, which a kill would also strand
    import_module("sdv.single_table")


def _fit_and_sample(entrant: Entrant, task: Task, seed: int) -> Attempt:
    with contained(seed):
        try:
            synthesizer = entrant.build(task.metadata, seed)
            seconds: dict[str, float] = {}
            _timed(seconds, "fit", synthesizer.fit, task.data_for(synthesizer))
            synthetic = _timed(seconds, "sample", task.sample, synthesizer)
        except Exception as error:  # whatever goes wrong with one synthesizer, the others still run
            return Attempt.failed(error)
        losses = None
        with suppress(Exception):  # most synthesizers have no losses, and each says so in its own way
            losses = pd.DataFrame(synthesizer.get_loss_values())
    return Attempt(synthetic, seconds=seconds, losses=losses)


def _timed(seconds: dict[str, float], step: str, call: Any, argument: Any) -> Any:
    wall, cpu = time.perf_counter(), time.process_time()
    result = call(argument)
    seconds[f"{step}_seconds"] = time.perf_counter() - wall
    seconds[f"{step}_cpu_seconds"] = time.process_time() - cpu
    return result
