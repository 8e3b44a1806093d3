"""Jobs in single-threaded processes on this machine."""

import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from functools import partial

from joblib.externals.loky import get_reusable_executor

from fer.runtime.errors import FerError

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_IDLE_S = 30  # until a worker ends, also one whose parent was killed
_JOBS_AHEAD = 32  # for each worker, so that one long job holds up nobody

# loky replaces a worker whose memory has grown, which loses nothing.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


def in_processes[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], count: int
) -> Iterator[Result]:
    """Results in order. When a worker dies, the unfinished jobs run one by one, to find out why."""
    # Ctrl-C reaches the workers too, and each would print a traceback.
    deaf = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    pool = partial(get_reusable_executor, count, timeout=_IDLE_S, env=_ONE_THREAD, **deaf)

    def alone(job: Job) -> Result:
        try:
            return pool().submit(function, job).result()
        except BrokenProcessPool as error:
            raise FerError(
                f"the worker process dies on {job!s:.400}, also with nothing else running: "
                "it crashes or runs out of memory"
            ) from error

    waiting = deque(jobs)
    started: deque[tuple[Job, Future[Result]]] = deque()
    try:
        while waiting or started:
            try:
                while waiting and len(started) < _JOBS_AHEAD * count:
                    started.append((waiting[0], pool().submit(function, waiting[0])))
                    waiting.popleft()
                started[0][1].result()
            except BrokenProcessPool:
                while started:
                    job, future = started.popleft()
                    yield alone(job) if future.exception() else future.result()
            else:
                yield started.popleft()[1].result()
    finally:
        if started:  # after an error, nobody waits for these
            executor = pool()
            executor._work_ids.queue.clear()  # or loky trips over them, and prints a traceback
            executor.shutdown(kill_workers=True)
