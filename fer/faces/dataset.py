"""Whole datasets: aligning in parallel, never the same clip twice, and the frontal table."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fer.faces.detect import load_backend
from fer.faces.jobs import COUNTS, AlignJob, CachedAligner, Outcome
from fer.faces.pose import is_frontal
from fer.faces.settings import AlignSettings, FrontalSettings, Method
from fer.runtime.cache import cache_folder
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.parallel import run_jobs
from fer.runtime.progress import progress
from fer.runtime.provenance import provenance
from fer.runtime.shards import Shards, ShardWriter

_CAUSES_SHOWN = 10
_COLUMNS = {"clip": "str", "frames": int, "faces": int, "duration_s": float, "problem": "str"}


def align_clips(
    jobs: Sequence[AlignJob],
    settings: AlignSettings,
    out: Path,
    cropped: bool = False,
    sideways: bool = False,
) -> None:
    """Writes into `out` the tracks as shards, and `clips.parquet` with a row for every job."""
    code = provenance("align")
    key = (settings.model_dump(), cropped, sideways, code)
    aligner = CachedAligner(cache_folder("align", *key), settings, cropped, sideways)
    shards = ShardWriter(out)
    entries = {job.id: aligner.entry(job) for job in jobs}
    found = {
        clip: Outcome.from_counts(shards.held[entry.key].read(COUNTS))
        for clip, entry in entries.items()
        if entry.key in shards.held
    }
    if new := [job for job in jobs if job.id not in found]:
        load_backend(settings.backend)  # any download happens once, and not in every worker
        aligned = run_jobs(aligner, new, "aligning clips")
        found.update(zip((job.id for job in new), aligned, strict=True))
    outcomes = [found[job.id] for job in jobs]
    _refuse_if_most_failed(jobs, outcomes)

    with_faces = {clip: entry for clip, entry in entries.items() if found[clip].faces}
    shards.write(with_faces, "writing shards")
    rows = [{"clip": job.id, **vars(one)} for job, one in zip(jobs, outcomes, strict=True)]
    with atomic(out / "clips.parquet") as scratch:
        pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS).to_parquet(scratch)


def _refuse_if_most_failed(jobs: Sequence[AlignJob], outcomes: Sequence[Outcome]) -> None:
    failed = [(job, one.problem) for job, one in zip(jobs, outcomes, strict=True) if one.problem]
    if len(failed) <= len(jobs) / 2:
        return
    example = {problem: job.id for job, problem in reversed(failed)}
    causes = Counter(problem for _, problem in failed).most_common(_CAUSES_SHOWN)
    lines = [f"  {count} x {cause} (such as {example[cause]})" for cause, count in causes]
    raise FerError("\n".join([f"{len(failed)} of {len(jobs)} clips are unusable:", *lines]))


def flag_frontal(aligned: Path, method: Method, settings: FrontalSettings, out_file: Path) -> None:
    """Writes `clip`, `frame`, `time_s`, `frontal` and `unclear` for each track's rows, in order."""
    shards = Shards(aligned)
    clips: list[str] = []
    frames, times_s, flags = [np.empty(0, np.int32)], [np.empty(0)], [np.empty(0, bool)]
    unclear = [np.empty(0, np.uint8)]
    for clip, stored in progress(shards.items(), "testing for frontal faces", len(shards)):
        frames.append(stored.read("frames"))
        times_s.append(stored.read("times_s"))
        flags.append(is_frontal(stored.read("points"), method, settings))
        unclear.append(stored.read("unclear"))
        clips += [clip] * len(frames[-1])
    table = {
        "clip": pd.Series(clips, dtype="str"),
        "frame": np.concatenate(frames),
        "time_s": np.concatenate(times_s),
        "frontal": np.concatenate(flags),
        "unclear": np.concatenate(unclear),
    }
    with atomic(out_file) as scratch:
        pd.DataFrame(table).to_parquet(scratch)
