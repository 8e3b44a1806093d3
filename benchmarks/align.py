"""Times aligning a dataset from a cold cache, beside only decoding it.

python -m benchmarks.align path/to/labels.csv
"""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import typer
from joblib.externals.loky import get_reusable_executor

from fer.faces.dataset import align_clips
from fer.faces.jobs import AlignJob
from fer.faces.settings import AlignSettings
from fer.media.clips import Clip, read_frames
from fer.runtime.cache import digest
from fer.runtime.parallel import run_jobs, worker_count


def count_frames(job: AlignJob) -> int:
    return sum(1 for _ in read_frames(job.clip))


def seconds(work: Callable[[], object]) -> float:
    """With the start of the worker processes."""
    get_reusable_executor().shutdown()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(table: Path) -> None:
    paths = pd.read_csv(table)["path"]
    jobs = [AlignJob(path, Clip(table.parent / path), digest(path)) for path in paths]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["DVC_ROOT"] = scratch  # an empty cache
        out = Path(scratch) / "aligned"
        timings = {
            "decode only": seconds(lambda: list(run_jobs(count_frames, jobs, "decoding"))),
            "align": seconds(lambda: align_clips(jobs, AlignSettings(), out)),
            "align, cached": seconds(lambda: align_clips(jobs, AlignSettings(), out)),
        }
        frames, faces = pd.read_parquet(out / "clips.parquet")[["frames", "faces"]].sum()
    print(f"{len(jobs)} clips, {frames:,} frames, {faces:,} with a face, {worker_count()} workers")
    for name, elapsed_s in timings.items():
        print(f"{name:14} {elapsed_s:6.1f} s {frames / elapsed_s:7,.0f} frames/s")


if __name__ == "__main__":
    typer.run(main)
