"""Times aligning a dataset from a cold cache, beside only decoding it, and face-alignment.

python -m benchmarks.align path/to/labels.csv
"""

import os
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import typer
from joblib.externals.loky import get_reusable_executor

from fer.faces.dataset import align_clips
from fer.faces.jobs import AlignJob
from fer.faces.settings import AlignSettings
from fer.media.clips import Clip, content_hash, read_frames
from fer.runtime.parallel import run_jobs, worker_count


def count_frames(job: AlignJob) -> int:
    return sum(1 for _ in read_frames(job.clip))


def seconds(work: Callable[[], object]) -> float:
    """With the start of the worker processes."""
    get_reusable_executor().shutdown()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def face_alignment_frames_per_s(clip: Clip) -> float:
    """Its default detector and landmark network alone. Random weights take as long as real ones."""
    import torch
    from face_alignment.detection.sfd.net_s3fd import s3fd
    from face_alignment.models import FAN

    detector, landmarks = s3fd().eval(), FAN(4).eval()
    frame = torch.from_numpy(next(read_frames(clip)).rgb).permute(2, 0, 1)[None].float()
    face = torch.rand(1, 3, 256, 256)
    with torch.inference_mode():
        return 1 / min(timeit.repeat(lambda: (detector(frame), landmarks(face)), number=1))


def main(table: Path) -> None:
    clips = {path: Clip(table.parent / path) for path in pd.read_csv(table)["path"]}
    jobs = [AlignJob(path, clip, content_hash(clip)) for path, clip in clips.items()]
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
    print(f"face-alignment {face_alignment_frames_per_s(jobs[0].clip):16.1f} frames/s")


if __name__ == "__main__":
    typer.run(main)
