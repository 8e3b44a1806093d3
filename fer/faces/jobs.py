"""What a worker process does with one clip. It imports no table library, to start quickly."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

from fer.faces.clip import align_clip
from fer.faces.settings import AlignSettings
from fer.media.clips import Clip, content_hash
from fer.media.frame import MediaError
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, is_present
from fer.runtime.npz import Arrays

COUNTS = "counts"  # stored beside the track: frames read, faces, duration in seconds


@dataclass(frozen=True)
class AlignJob:
    id: str
    clip: Clip
    sha256: str  # of the clip's content

    def __str__(self) -> str:
        return str(self.clip.path) if self.clip.data is None else f"{self.clip.path}, {self.id}"


@dataclass(frozen=True)
class Outcome:
    frames: int = 0
    faces: int = 0
    duration_s: float = 0.0
    problem: str | None = None

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> Self:
        frames, faces, duration_s = counts.tolist()
        return cls(int(frames), int(faces), duration_s, None if faces else "no face")


@dataclass(frozen=True)
class CachedClip:
    folder: Path
    key: str

    @property
    def file(self) -> Path:
        return self.folder / f"{self.key}.npz"

    def arrays(self) -> Arrays:
        with np.load(self.file) as saved:
            return dict(saved)


@dataclass(frozen=True)
class CachedAligner:
    folder: Path  # named after all that shapes a track, but for the clip
    settings: AlignSettings
    cropped: bool
    sideways: bool

    def __call__(self, job: AlignJob) -> Outcome:
        cv2.setNumThreads(1)  # the other cores have clips of their own
        try:
            return Outcome.from_counts((self._cached(job) or self._align(job))[COUNTS])
        except MediaError as error:
            return Outcome(problem=_cause(error, job.clip))

    def entry(self, job: AlignJob) -> CachedClip:
        return CachedClip(self.folder, digest(job.sha256, self.folder.name))

    def _cached(self, job: AlignJob) -> Arrays | None:
        try:
            return self.entry(job).arrays()
        except OSError, EOFError, ValueError, RuntimeError, zipfile.BadZipFile:
            return None  # absent or damaged

    def _align(self, job: AlignJob) -> Arrays:
        try:
            aligned = align_clip(job.clip, self.settings, self.cropped, self.sideways)
        finally:  # DVC would never run the stage again for a file that is back as it was
            _check_unchanged(job)
        counts = np.array([aligned.frames, len(aligned.track), aligned.duration_s])
        arrays = aligned.track.to_arrays() | {COUNTS: counts}
        with atomic(self.entry(job).file) as scratch:
            np.savez(scratch, allow_pickle=False, **arrays)
        return arrays


def _check_unchanged(job: AlignJob) -> None:
    if job.clip.data is None and not is_present(job.clip.path):
        raise FerError(f"{job}: gone since `ingest` listed it; put it back, or run `dvc repro`")
    if content_hash(job.clip) != job.sha256:
        raise FerError(f"{job}: changed since `ingest` listed it; run `dvc repro`")


def _cause(error: MediaError, clip: Clip) -> str:
    """Without the clip's path, which differs between machines."""
    message = str(error).replace(str(clip.path.absolute()), "")
    return message.removeprefix(str(clip.path)).lstrip(":/\\ ")
