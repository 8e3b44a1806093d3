import numpy as np
import pytest

from fer.media.clips import Clip, read_frames
from fer.media.writer import VideoWriter
from tests.open_files import as_on_windows


def write(path, pictures, **options):
    with as_on_windows(path.parent), VideoWriter(path, **options) as video:
        for picture in pictures:
            video.write(picture)
    return path


def test_the_same_frames_give_the_same_bytes(tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(12, 48, 64, 3), dtype=np.uint8)
    first, second = (write(tmp_path / name, noise).read_bytes() for name in ("a.mp4", "b.mp4"))
    assert first == second


def test_odd_sizes_colours_and_the_rate_survive(tmp_path):
    orange = np.full((31, 45, 3), (230, 120, 20), np.uint8)
    frames = list(read_frames(Clip(write(tmp_path / "a.mp4", [orange] * 3, frames_per_s=10))))
    assert [frame.time_s for frame in frames] == pytest.approx([0, 0.1, 0.2])
    assert frames[0].rgb.shape == (32, 46, 3)
    assert np.abs(frames[0].rgb - np.array([230, 120, 20])).max() <= 4


def test_a_failure_leaves_the_old_file_and_no_other(tmp_path):
    def failing():
        yield np.zeros((16, 16, 3), np.uint8)
        raise KeyError

    (path := tmp_path / "a.mp4").write_bytes(b"old")
    with as_on_windows(tmp_path), pytest.raises(KeyError):
        write(path, failing())
    with as_on_windows(tmp_path), pytest.raises(ValueError, match="at least one frame"):
        write(path, [])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]
