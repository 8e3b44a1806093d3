"""Jobs on a Dask cluster whose workers see the same files as this process."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from fer.runtime.errors import FerError
from fer.runtime.provenance import code_digest


def on_cluster[Job, Result](
    address: str, function: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[Result]:
    """Results in order. The jobs of a worker that dies go to another."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise FerError("FER_SCHEDULER needs Dask: pip install '.[dask]' in fer's folder") from None
    try:
        client = Client(address, set_as_default=False)
    except OSError as error:
        raise FerError(
            f"FER_SCHEDULER is {address}, but no Dask scheduler answers there"
        ) from error
    with client:
        client.wait_for_workers(1)
        # A job sets the process's random seed and working folder.
        if max(client.nthreads().values()) > 1:
            raise FerError(f"start the workers of {address} with --nthreads 1")
        checked = partial(_with_same_code, function, _installed_code())
        futures = deque(client.map(checked, jobs, pure=False))
        for job in jobs:
            try:
                yield futures.popleft().result()
            except KilledWorker as error:
                raise FerError(f"several workers of {address} died on {job!s:.400}") from error


def _with_same_code[Job, Result](function: Callable[[Job], Result], code: str, job: Job) -> Result:
    if _installed_code() != code:
        raise FerError("a Dask worker runs another version of fer; start it in this environment")
    return function(job)


@cache
def _installed_code() -> str:
    return code_digest(".")
