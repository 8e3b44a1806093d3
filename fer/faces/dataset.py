"""Aligning a whole dataset: in parallel, and never the same clip twice."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fer.faces.backends import load_backend
from fer.faces.jobs import COUNTS, AlignJob, CachedAligner, Outcome
from fer.faces.settings import AlignSettings
from fer.runtime.cache import cache_folder, code_digest
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.parallel import run_jobs
from fer.runtime.shards import ShardWriter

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
    code = code_digest("media", "faces", "runtime/npz.py")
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
