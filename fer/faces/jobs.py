"""What a worker process does with one clip. It imports no table library, to start quickly."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fer.faces.clip import AlignedClip, align_clip
from fer.faces.settings import AlignSettings
from fer.faces.track import Track
from fer.media.clips import Clip
from fer.media.frame import MediaError
from fer.runtime.files import atomic


@dataclass(frozen=True)
class AlignJob:
    id: str
    clip: Clip
    sha256: str  # of the clip's content


@dataclass(frozen=True)
class Outcome:
    frames: int = 0
    faces: int = 0
    duration_s: float = 0.0
    problem: str | None = None


@dataclass(frozen=True)
class CachedAligner:
    folder: Path
    settings: AlignSettings
    cropped: bool
    sideways: bool

    def __call__(self, job: AlignJob) -> Outcome:
        cv2.setNumThreads(1)  # the other cores have clips of their own
        try:
            aligned = self._cached(job) or self._align(job)
        except MediaError as error:  # not cached: the file may be back, or readable, next time
            return Outcome(problem=_cause(error, job.clip))
        faces = len(aligned.track)
        return Outcome(aligned.frames, faces, aligned.duration_s, None if faces else "no face")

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


def _cause(error: MediaError, clip: Clip) -> str:
    """Without the clip's path, which differs between machines."""
    message = str(error).replace(str(clip.path.absolute()), "")
    return message.removeprefix(str(clip.path)).lstrip(":/\\ ")
