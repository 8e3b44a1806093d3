"""Labelled parts of long recordings."""

import numpy as np
import pytest
from PIL import Image

from fer.media.clips import Clip, content_hash, read_frames, recording_hash
from fer.media.frame import MediaError
from tests.media.encoded import encode, read

RECORDINGS = {
    "a.mp4": "libx264",
    "a.mkv": "libx264",
    "a.ts": "libx264",
    "a.flv": "libx264",
    "h264.avi": "libx264",
    "a.avi": "mpeg4",
    "a.webm": "libvpx",
    "a.mpg": "mpeg2video",
    "a.wmv": "wmv2",
    "a.h264": "libx264",
    "a.mxf": "mpeg2video",
    "frames": None,
}


def record(folder, name, count=100):
    """Four seconds of a drifting pattern, with a key frame every 12 frames."""
    pattern = np.random.default_rng(0).integers(256, size=(4, 6, 3), dtype=np.uint8)
    pictures = [
        np.roll(pattern.repeat(8, 0).repeat(8, 1), n, 1) // 2 + n % 100 for n in range(count)
    ]
    if codec := RECORDINGS[name]:
        return encode(
            folder / name, pictures, codec, lambda s: setattr(s.codec_context, "gop_size", 12)
        )
    (folder / name).mkdir()
    for number, picture in enumerate(pictures):
        Image.fromarray(picture).save(folder / name / f"{number}.bmp")
    return folder / name


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_span_gives_just_its_frames_counted_from_its_first(tmp_path, name):
    whole = read(path := record(tmp_path, name))
    spans = [(None, 10), (1, 3), (90, None), (99, 100), *((n, n + 5) for n in range(20, 40))]
    for first, end in spans:
        frames = list(read_frames(Clip(path, None, first and first / 25, end and end / 25)))
        expected = whole[first:end]
        assert [frame.number for frame in frames] == list(range(len(expected)))
        assert [frame.time_s for frame in frames] == pytest.approx(np.arange(len(expected)) / 25)
        assert np.array_equal([f.rgb for f in frames], [f.rgb for f in expected])


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_span_that_the_recording_lacks_is_refused(tmp_path, name):
    path = record(tmp_path, name)
    for start_s, end_s, cause in [
        (5, 6, "from 5 s to 6 s goes past the last frame, at 3.96 s"),
        (4, None, "goes past the last frame"),
        (3, 3000, "goes past the last frame"),
        (1.01, 1.02, "between two frames"),
        (2, 1, "end after that"),
        (-1, 1, "0 s or later"),
    ]:
        with pytest.raises(MediaError, match=f"{name}: .*{cause}"):
            list(read_frames(Clip(path, None, start_s, end_s)))
    assert len(list(read_frames(Clip(path, None, 3, 4.5)))) == 25


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.ts", "a.wmv", "a.h264"])
def test_a_late_span_does_not_decode_what_comes_before(tmp_path, monkeypatch, name):
    path, decoded = record(tmp_path, name, 400), []
    monkeypatch.setattr("fer.media.video.check_length", lambda _, count: decoded.append(count))
    assert len(list(read_frames(Clip(path, None, 15, 15.2)))) == 5
    assert 5 <= len(decoded) < 50


def test_spans_differ_in_content_and_share_their_recording(tmp_path):
    (path := tmp_path / "a.mp4").write_bytes(b"one")
    clips = [Clip(path), Clip(path, None, 1), Clip(path, None, None, 1), Clip(path, None, 1, 2)]
    assert len(set(map(content_hash, clips))) == 4
    assert set(map(recording_hash, clips)) == {content_hash(Clip(path))}
    before = content_hash(Clip(path, None, np.float64(1), 2.0))
    assert before == content_hash(clips[-1])
    path.write_bytes(b"another")
    assert content_hash(clips[-1]) != before
