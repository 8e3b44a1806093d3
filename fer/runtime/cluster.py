"""Jobs on a Dask cluster whose workers see the same files as this process."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fer.runtime.cache import code_digest, workspace_root
from fer.runtime.errors import FerError


def on_cluster(address: str, function: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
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
        here = partial(_as_if_here, function, Path.cwd(), workspace_root(), code_digest("."))
        futures = deque(client.map(here, jobs, pure=False))
        try:
            while futures:
                yield futures.popleft().result()
        except KilledWorker as error:
            raise FerError(
                f"a job took down several workers of {address}; see their logs"
            ) from error


def _as_if_here(function: Callable[[Any], Any], cwd: Path, root: Path, code: str, job: Any) -> Any:
    if code_digest(".") != code:
        raise FerError(f"a Dask worker runs other fer code; restart it with PYTHONPATH={root}")
    os.chdir(cwd)
    os.environ["DVC_ROOT"] = str(root)
    return function(job)
