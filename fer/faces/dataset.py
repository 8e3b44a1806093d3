"""Aligning a whole dataset: in parallel, and never the same clip twice."""

import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from fer.faces.backends import load_backend
from fer.faces.clip import AlignedClip, align_clip
from fer.faces.settings import AlignSettings
from fer.faces.track import Track
from fer.media.clips import Clip
from fer.media.frame import MediaError
from fer.runtime.cache import cache_folder, code_digest
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.parallel import run_jobs
from fer.runtime.shards import Arrays, write_shards

_COLUMNS = {"clip": "str", "frames": int, "faces": int, "duration_s": float, "problem": "str"}


@dataclass(frozen=True)
class AlignJob:
    id: str
    clip: Clip
    sha256: str  # of the clip's content


@dataclass(frozen=True)
class _Outcome:
    frames: int = 0
    faces: int = 0
    duration_s: float = 0.0
    problem: str | None = None


@dataclass(frozen=True)
class _CachedAligner:
    folder: Path
    settings: AlignSettings
    cropped: bool
    sideways: bool

    def __call__(self, job: AlignJob) -> _Outcome:
        cv2.setNumThreads(1)  # the other cores have clips of their own
        try:
            aligned = self._cached(job) or self._align(job)
        except MediaError as error:  # not cached: the file may be back, or readable, next time
            return _Outcome(problem=_cause(error, job.clip))
        faces = len(aligned.track)
        return _Outcome(aligned.frames, faces, aligned.duration_s, None if faces else "no face")

    def load(self, job: AlignJob) -> AlignedClip:
        with np.load(self._entry(job)) as entry:
            track = Track.from_arrays(entry.__getitem__)
            return AlignedClip(track, int(entry["frames_read"]), float(entry["duration_s"]))

    def _cached(self, job: AlignJob) -> AlignedClip | None:
        try:
            return self.load(job)
        except (OSError, EOFError, KeyError, ValueError, RuntimeError, zipfile.BadZipFile):
            return None  # absent or damaged

    def _align(self, job: AlignJob) -> AlignedClip:
        aligned = align_clip(job.clip, self.settings, self.cropped, self.sideways)
        facts = {"frames_read": aligned.frames, "duration_s": aligned.duration_s}
        with atomic(self._entry(job)) as scratch:
            np.savez(scratch, allow_pickle=False, **(aligned.track.to_arrays() | facts))
        return aligned

    def _entry(self, job: AlignJob) -> Path:
        return self.folder / f"{job.sha256}.npz"


def align_clips(
    jobs: Sequence[AlignJob],
    settings: AlignSettings,
    out: Path,
    cropped: bool = False,
    sideways: bool = False,
) -> None:
    """Writes into `out` the tracks as shards, and `clips.parquet` with a row for every job."""
    load_backend(settings.backend)  # any download happens once, and not in every worker
    key = (settings.model_dump(), cropped, sideways, code_digest("media", "faces"))
    aligner = _CachedAligner(cache_folder("align", *key), settings, cropped, sideways)
    outcomes = list(run_jobs(aligner, jobs, "aligning faces"))
    _refuse_if_most_failed(jobs, outcomes)

    def tracks() -> Iterator[tuple[str, Arrays]]:
        for job, outcome in zip(jobs, outcomes, strict=True):
            if outcome.faces:
                yield job.id, aligner.load(job).track.to_arrays()

    write_shards(out, tracks())
    rows = [{"clip": job.id, **vars(one)} for job, one in zip(jobs, outcomes, strict=True)]
    pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS).to_parquet(out / "clips.parquet")


def _cause(error: MediaError, clip: Clip) -> str:
    """Without the clip's path, which differs between machines."""
    return str(error).replace(str(clip.path), "").lstrip(":/\\ ")


def _refuse_if_most_failed(jobs: Sequence[AlignJob], outcomes: Sequence[_Outcome]) -> None:
    failed = [(job, one.problem) for job, one in zip(jobs, outcomes, strict=True) if one.problem]
    if len(failed) <= len(jobs) / 2:
        return
    example = {problem: job.id for job, problem in reversed(failed)}
    causes = Counter(problem for _, problem in failed).most_common(5)
    lines = [f"  {count} x {cause} (such as {example[cause]})" for cause, count in causes]
    raise FerError("\n".join([f"{len(failed)} of {len(jobs)} clips are unusable:", *lines]))
