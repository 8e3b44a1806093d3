"""One way to read a video, a folder of frames or a still."""

import errno
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fer.media.frame import Frame, MediaError
from fer.media.kinds import IMAGE_SUFFIXES, frame_files, is_lfs_stub
from fer.media.limits import check_length
from fer.media.pictures import read_picture
from fer.media.video import ASSUMED_FRAMES_PER_S, read_video
from fer.runtime.files import file_sha256, is_present

# These are about one path. Others, such as too many open files, are about the machine.
_OUT_OF_REACH = {errno.EACCES, errno.ELOOP, errno.ENAMETOOLONG, errno.EPERM}


@dataclass(frozen=True)
class Clip:
    path: Path
    data: bytes | None = None  # an encoded picture, where the pixels live in the table at `path`


def read_frames(clip: Clip) -> Iterator[Frame]:
    """Holds one frame at a time. Damage far into a clip raises MediaError only when reached."""
    try:
        if clip.data is not None:
            yield Frame(0, 0.0, read_picture(clip.path, clip.data))
        elif clip.path.is_dir():
            yield from _read_folder(clip.path)
        elif clip.path.suffix.lower() in IMAGE_SUFFIXES:
            yield Frame(0, 0.0, read_picture(_with_content(clip.path)))
        else:
            yield from read_video(_with_content(clip.path))
    except MediaError:
        raise
    except Exception as error:
        error.add_note(f"while reading {clip.path}")
        raise


def content_hash(clip: Clip) -> str:
    if clip.data is not None:
        return hashlib.sha256(clip.data).hexdigest()
    if clip.path.is_dir():
        frames = "".join(map(file_sha256, frame_files(clip.path)))
        return hashlib.sha256(frames.encode()).hexdigest()
    return file_sha256(clip.path)


def _read_folder(folder: Path) -> Iterator[Frame]:
    with _reaching(folder):
        files = frame_files(folder)
    if not files:
        raise MediaError(f"{folder}: empty, a folder without pictures")
    check_length(folder, len(files))
    for number, file in enumerate(files):
        yield Frame(number, number / ASSUMED_FRAMES_PER_S, read_picture(_with_content(file)))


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
