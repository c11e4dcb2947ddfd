"""Blocks of zones as tasks on a `dask.distributed` cluster."""

from typing import Any

from sdv_nogan2.errors import InputError
from sdv_nogan2.population.fitting import Block, Setup, ZoneFit, fit_blocks

# Enough to balance the load and to lose little with a worker, and few enough to cost the scheduler nothing.
_TASKS_PER_THREAD = 8
_FEWEST_TASKS = 32


def fit_on_cluster(blocks: list[Block], setup: Setup, client: Any) -> list[ZoneFit]:
    """What `fit_blocks` gives. Each zone has its own random stream, so a task can be run again anywhere."""
    if not hasattr(client, "nthreads"):
        raise InputError(f"The client is {client!r}. Give a dask.distributed.Client.")
    n_tasks = min(len(blocks), max(_FEWEST_TASKS, _TASKS_PER_THREAD * sum(client.nthreads().values())))
    # A task and not `scatter`: scattered data dies with its worker, and a task is run again.
    shared = client.submit(_unpack, _Sealed(setup), pure=False)
    batches = [_Sealed(blocks[start::n_tasks]) for start in range(n_tasks)]
    futures = client.map(_fit_batch, batches, setup=shared, pure=False)
    try:
        return [fit for batch in client.gather(futures) for fit in batch]
    finally:
        client.cancel([shared, *futures])


class _Sealed:
    """Keeps Dask from searching lists and tuples for tasks."""

    def __init__(self, content: Any) -> None:
        self.content = content


def _unpack(sealed: _Sealed) -> Setup:
    return sealed.content


def _fit_batch(blocks: _Sealed, setup: Setup) -> list[ZoneFit]:
    return fit_blocks(blocks.content, setup)
