"""One function over many jobs, on the cores that are really available or on a cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from joblib import cpu_count

from fer.runtime.cluster import on_cluster
from fer.runtime.errors import FerError
from fer.runtime.layout import workspace_root
from fer.runtime.pool import in_processes
from fer.runtime.progress import progress


def worker_count() -> int:
    """An environment variable and not a param, so that changing it reruns nothing."""
    wanted = os.environ.get("FER_WORKERS", str(cpu_count()))
    if not wanted.isdecimal() or int(wanted) < 1:
        raise FerError(f"FER_WORKERS must be a whole number from 1 up, not {wanted!r}")
    return int(wanted)


def run_jobs[Job, Result](
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    description: str,
    workers: int | None = None,
) -> Iterator[Result]:
    """Results in the order of `jobs`, from single-threaded worker processes.

    With `workers=1`, the jobs run in this process, and may use all its threads.
    Without a `description`, there is no progress bar.
    """
    if not jobs:
        return
    function = partial(_as_if_here, function, Path.cwd(), workspace_root())
    if address := os.environ.get("FER_SCHEDULER"):
        results = on_cluster(address, function, jobs)
    elif workers == 1:
        results = map(function, jobs)
    else:
        results = in_processes(function, jobs, min(workers or worker_count(), len(jobs)))
    yield from progress(results, description, len(jobs)) if description else results


def _as_if_here[Job, Result](
    function: Callable[[Job], Result], cwd: Path, root: Path, job: Job
) -> Result:
    """Workers outlive a call, and were started in some other folder."""
    os.chdir(cwd)
    if workspace_root() != root:
        os.environ["DVC_ROOT"] = str(root)
    return function(job)
