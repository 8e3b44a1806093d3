"""One way to read a video, a folder of frames or a still."""

import errno
import hashlib
import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached

from fer.media.frame import ASSUMED_FRAMES_PER_S, Frame, MediaError, Timed, check_length
from fer.media.kinds import (
    ANIMATED_SUFFIXES,
    IMAGE_SUFFIXES,
    frame_files,
    is_lfs_stub,
    is_unsupported_media,
)
from fer.media.pictures import read_picture, read_pictures
from fer.media.video import read_video
from fer.runtime.files import file_sha256, is_present

# These are about one path. Others, such as too many open files, are about the machine.
_OUT_OF_REACH = {errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.EPERM}
_FRAMES_AHEAD = 4
_ROUNDING_S = 0.001  # many containers count in milliseconds
_OVERHANG_S = 1  # people round a recording's length up to whole seconds


@dataclass(frozen=True)
class Clip:
    path: Path
    data: bytes | None = None  # an encoded picture, where the pixels live in the table at `path`
    start_s: float | None = None  # since the recording's first frame
    end_s: float | None = None  # a frame at just this time belongs to the next span

    @property
    def is_span(self) -> bool:
        return bool(self.start_s) or self.end_s is not None


def read_frames(clip: Clip) -> Iterator[Frame]:
    """Holds one frame at a time. Damage far into a clip raises MediaError only when reached."""
    try:
        timed, origin_s = _span(clip) if clip.is_span else _recording(clip, 0), 0.0
        for number, (time_s, rgb) in enumerate(timed):
            origin_s = origin_s if number else time_s
            yield Frame(number, time_s - origin_s, rgb, origin_s)
    except MediaError:
        raise
    except Exception as error:
        error.add_note(f"while reading {clip.path}")
        raise


def read_ahead(frames: Iterator[Frame]) -> Iterator[Frame]:
    """The same frames, decoded on another core, and any error in its place among them."""
    with ThreadPoolExecutor(1) as thread:
        coming = deque(thread.submit(next, frames, None) for _ in range(_FRAMES_AHEAD))
        while frame := coming.popleft().result():
            coming.append(thread.submit(next, frames, None))
            yield frame


def content_hash(clip: Clip) -> str:
    if not clip.is_span:
        return recording_hash(clip)
    return _sha256(f"{recording_hash(clip)} {_bounds_s(clip)}".encode())


def recording_hash(clip: Clip) -> str:
    """The same for all spans of one recording, which is read once for all of them."""
    if clip.data is not None:
        return _sha256(clip.data)
    if clip.path.is_dir():
        return _sha256("".join(map(_file_hash, frame_files(clip.path))).encode())
    return _file_hash(clip.path)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _version(file: Path) -> tuple[Path, int, int, int, int]:
    status = file.stat()  # copying can keep size and mtime, but not ctime
    return file, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


_file_hash = cached(LRUCache(100_000), _version, Lock())(file_sha256)


def _bounds_s(clip: Clip) -> tuple[float, float]:
    return float(clip.start_s or 0), math.inf if clip.end_s is None else float(clip.end_s)


def _span(clip: Clip) -> Iterator[Timed]:
    start_s, end_s = _bounds_s(clip)
    span = f"the span from {start_s:g} s" + ("" if clip.end_s is None else f" to {end_s:g} s")
    if not 0 <= start_s < end_s:
        raise MediaError(f"{clip.path}: {span} must start at 0 s or later, and end after that")
    first_s, last_s, step_s = None, math.nan, 0.0
    for time_s, rgb in _recording(clip, max(0, start_s - _ROUNDING_S)):
        if time_s >= end_s - _ROUNDING_S:
            break
        step_s, last_s = max(0, time_s - last_s), time_s
        if time_s >= start_s - _ROUNDING_S:
            first_s = time_s if first_s is None else first_s
            yield time_s, rgb
    else:
        if first_s is None or last_s + step_s + _OVERHANG_S < end_s < math.inf:
            raise MediaError(f"{clip.path}: {span} goes past the last frame, at {last_s:.2f} s")
    if first_s is None:
        raise MediaError(f"{clip.path}: {span} lies between two frames")


def _recording(clip: Clip, from_s: float) -> Iterator[Timed]:
    """Starts with a frame no later than `from_s`."""
    path = clip.path
    if clip.data is not None:
        yield 0.0, read_picture(path, clip.data)
    elif path.is_dir():
        yield from _read_folder(path, from_s)
    elif path.suffix.lower() in ANIMATED_SUFFIXES:
        yield from read_pictures(_with_content(path))
    elif path.suffix.lower() in IMAGE_SUFFIXES:
        yield 0.0, read_picture(_with_content(path))
    elif is_unsupported_media(path):
        raise MediaError(f"{path}: {path.suffix} files are not read; save it as PNG, JPEG or MP4")
    else:
        yield from read_video(_with_content(path), from_s)


def _read_folder(folder: Path, from_s: float) -> Iterator[Timed]:
    with _reaching(folder):
        files = frame_files(folder)
    if not files:
        raise MediaError(f"{folder}: empty, a folder without pictures")
    check_length(folder, len(files))
    first = min(int(from_s * ASSUMED_FRAMES_PER_S), len(files) - 1)
    for number, file in enumerate(files[first:], first):
        yield number / ASSUMED_FRAMES_PER_S, read_picture(_with_content(file))


def _with_content(path: Path) -> Path:
    with _reaching(path):
        if not is_present(path) or not path.is_file():
            raise MediaError(f"{path}: missing, there is no such file")
        if path.stat().st_size == 0:
            raise MediaError(f"{path}: empty file")
        if is_lfs_stub(path):
            raise MediaError(
                f"{path}: a Git LFS stub in place of the file; `git lfs pull` fetches it"
            )
    return path


@contextmanager
def _reaching(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _OUT_OF_REACH:
            raise
        raise MediaError(f"{path}: {error.strerror}") from error
