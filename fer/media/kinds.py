"""What a file is, going by its name where that is enough."""

import os
import re
from pathlib import Path, PurePath

VIDEO_SUFFIXES = frozenset(
    {".3g2", ".3gp", ".f4v", ".m4v", ".mov", ".mp4", ".qt"}
    | {".m2t", ".m2ts", ".mpeg", ".mpg", ".mts", ".ts", ".vob"}
    | {".asf", ".avi", ".divx", ".flv", ".gif", ".mkv", ".mxf", ".ogv", ".webm", ".wmv"}
    | {".264", ".265", ".dv", ".h264", ".h265", ".hevc", ".ivf", ".m2v", ".mjpeg", ".mjpg", ".y4m"}
)
ANIMATED_SUFFIXES = frozenset({".apng", ".avif", ".png", ".tif", ".tiff", ".webp"})  # or still
IMAGE_SUFFIXES = ANIMATED_SUFFIXES.union(
    {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".heic", ".heif", ".hif"},
    {".bmp", ".pbm", ".pgm", ".pnm", ".ppm"},
)
_UNSUPPORTED_SUFFIXES = frozenset(
    {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2", ".srw"}  # camera raw
    | {".dcm", ".exr", ".heics", ".j2k", ".jp2", ".jxl", ".jxr", ".pcx", ".psd", ".tga", ".xcf"}
    | {".braw", ".cine", ".dav", ".m3u8", ".r3d", ".rm", ".rmvb", ".swf", ".wtv", ".yuv"}
)
_JUNK_NAMES = frozenset({"__macosx", "@eadir", "desktop.ini", "thumbs.db"})
_LFS_STUB = b"version https://git-lfs.github.com/spec/"


def is_junk(path: PurePath) -> bool:
    """Hidden files, and what file managers and office programs leave behind."""
    return path.name.startswith((".", "~$")) or path.name.lower() in _JUNK_NAMES


def is_video(path: PurePath) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and not is_junk(path)


def is_image(path: PurePath) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not is_junk(path)


def is_unsupported_media(path: PurePath) -> bool:
    """Plainly a picture or a video, but of a kind that cannot be read."""
    return path.suffix.lower() in _UNSUPPORTED_SUFFIXES and not is_junk(path)


def is_animated(path: Path) -> bool:
    """A picture file that holds a clip. False where it is unreadable: reading it says why."""
    from fer.media.pictures import has_frames  # spares commands that only go by names the decoders

    return path.suffix.lower() in ANIMATED_SUFFIXES and has_frames(path)


def is_lfs_stub(path: Path) -> bool:
    """The few lines of text that stand in for a file in a download without Git LFS."""
    with path.open("rb", buffering=0) as file:
        return file.read(len(_LFS_STUB)) == _LFS_STUB


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `2.png` before `10.png`, whatever the letter case."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def frame_files(folder: Path) -> list[Path]:
    """The pictures directly inside `folder`, in playing order."""
    with os.scandir(folder) as entries:
        names = [entry.name for entry in entries if entry.is_file()]
    return [path for name in sorted(names, key=natural_key) if is_image(path := folder / name)]
