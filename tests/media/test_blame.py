"""A file is called unreadable when that is its own fault, and only then."""

import errno
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from fer.media import pictures, video
from fer.media.frame import MediaError
from tests.media.encoded import PICTURE, encode, read

CODECS = {"mp4": "libx264", "mkv": "libx264", "ts": "libx264", "avi": "mpeg4", "webm": "libvpx"}


def intact(folder, suffix):
    path = folder / f"intact.{suffix}"
    if suffix in CODECS:
        return encode(path, [PICTURE] * 5, CODECS[suffix])
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "A camera"})
    Image.fromarray(PICTURE).save(path, exif=exif)
    return path


def raising(error):
    def call(*_, **__):
        raise error

    return call


@pytest.mark.parametrize(
    "suffix", [*CODECS, "jpg", "png", "tif", "webp", "avif", "gif", "bmp", "heic"]
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, suffix):
    path = intact(tmp_path, suffix)
    whole, rng, refusals = np.fromfile(path, np.uint8), np.random.default_rng(0), []
    for _ in range(40):
        damaged = whole[: rng.choice([len(whole), rng.integers(1, len(whole))])].copy()
        damaged[rng.integers(min(len(damaged), 600), size=3)] = rng.integers(256, size=3)
        damaged.tofile(path)
        try:
            read(path)
        except MediaError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.startswith(f"{path}: ") for refusal in refusals)


@pytest.mark.parametrize(
    ("suffix", "module", "name", "fault"),
    [
        ("mp4", av, "open", TypeError("unexpected keyword argument")),
        ("mp4", av, "open", av.InvalidDataError(av.error.ErrorType.INVALIDDATA, "for any file")),
        ("mp4", video, "VideoReformatter", ValueError("a wrong call")),
        ("png", Image, "open", OSError("decoder zip not available")),
        ("png", Image, "open", ValueError("a wrong call")),
        ("png", pictures, "_as_rgb", ValueError("a fault of ours")),
    ],
)
def test_a_fault_that_any_file_would_meet_is_raised_as_it_is(
    tmp_path, monkeypatch, suffix, module, name, fault
):
    path = intact(tmp_path, suffix)
    monkeypatch.setattr(module, name, raising(fault))
    with pytest.raises(type(fault), match=f"while reading .*{path.name}"):
        read(path)


def test_an_option_that_ffmpeg_refuses_is_no_damage(tmp_path, monkeypatch):
    path = intact(tmp_path, "mp4")
    monkeypatch.setitem(video._DECODER_OPTIONS, "max_pixels", "plenty")
    with pytest.raises(av.FFmpegError):
        read(path)


@pytest.mark.parametrize(("suffix", "module"), [("mp4", av), ("png", Image)])
def test_too_many_open_files_are_no_damage(tmp_path, monkeypatch, suffix, module):
    path, real = intact(tmp_path, suffix), module.open

    def short_once(*_, **__):
        monkeypatch.setattr(module, "open", real)
        if module is av:
            av.error.err_check(-errno.EMFILE)
        raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))

    monkeypatch.setattr(module, "open", short_once)
    with pytest.raises(OSError, match="Too many open files"):
        read(path)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space as Linux does")
def test_running_out_of_memory_is_no_damage(tmp_path):
    path = encode(tmp_path / "large.mp4", [np.zeros((4000, 4000, 3), np.uint8)], "mpeg4")
    code = """if True:
        import resource, sys, pathlib
        from fer.media.video import read_video
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 50_000_000,) * 2)
        list(read_video(pathlib.Path(sys.argv[1])))
    """
    done = subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)
    assert "MemoryError" in done.stderr.splitlines()[-1]


def test_an_encoding_that_ffmpeg_lacks_is_named_as_that(tmp_path):
    def ycgco(stream):
        stream.codec_context.colorspace = 8

    with pytest.raises(MediaError, match="FFmpeg does not support how it is encoded"):
        read(encode(tmp_path / "a.mp4", [PICTURE], prepare=ycgco))
