"""Threads and clusters whose size never shows in a result."""

import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any, TypeVar

import cloudpickle
from threadpoolctl import ThreadpoolController

from sdv_nogan2.errors import InputError

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


def count_threads(n_jobs: int | None) -> int:
    """`n_jobs`, or else what numba would use: every core, unless NUMBA_NUM_THREADS says otherwise."""
    from numba import config

    return n_jobs if n_jobs and n_jobs > 0 else config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def serial_blas() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread: it sums in an order that depends on its threads, which spin against ours."""
    return _controller().limit(limits=1, user_api="blas")


def in_order(
    submit: Callable[[Item], Future[Result]], items: Iterable[Item], window: int
) -> Iterator[Result]:
    """Results in the order of `items`, with at most `window` in flight so that memory stays flat."""
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) >= window:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def threaded_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Iterator[Result]:
    """`map`, with `n_threads` items at work at a time.

    An executor's threads would keep the interpreter alive after Ctrl-C until their work was done.
    """
    if n_threads <= 1:
        return map(function, items)
    turns = threading.Semaphore(n_threads)

    def work(item: Item, future: Future[Result]) -> None:
        with turns:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(function(item))
                except BaseException as error:
                    future.set_exception(error)

    def submit(item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        threading.Thread(target=work, args=(item, future), daemon=True).start()
        return future

    return in_order(submit, items, 3 * n_threads)


def map_on_cluster(
    function: Callable[[Shared, Item], Result], shared: Shared, items: Iterable[Item], client: Any
) -> Iterator[Result]:
    """`function(shared, item)` for each item in order, on a `dask.distributed` cluster. `shared` is sent once.

    A call is made again if its worker dies, so it must be safe to repeat.
    """
    if not hasattr(client, "nthreads"):
        raise InputError(f"The client is {client!r}. Give a dask.distributed.Client.")
    # A task and not `scatter`, whose data dies with its worker. As bytes, or Dask would search lists for tasks.
    job = client.submit(pickle.loads, cloudpickle.dumps(partial(function, shared)), pure=False)
    window = 3 * max(sum(client.nthreads().values()), 1)
    return in_order(lambda item: client.submit(_run, job, cloudpickle.dumps(item), pure=False), items, window)


def _run(job: Callable[[Any], Result], pickled_item: bytes) -> Result:
    return job(pickle.loads(pickled_item))
