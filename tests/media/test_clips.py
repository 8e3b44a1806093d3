import io
import socket
import struct
import zlib
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import ExifTags, Image

from fer.media import frame as limits
from fer.media import video as videos
from fer.media.clips import Clip, read_frames
from fer.media.frame import MediaError
from fer.media.writer import VideoWriter
from tests.media.encoded import PICTURE, assert_close, encode, read

CONTAINERS = {
    "mp4": "libx264",
    "MOV": "libx264",
    "mkv": "libx264",
    "avi": "mpeg4",
    "flv": "flv",
    "webm": "libvpx",
}


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *CONTAINERS.items(),
        ("mpg", "mpeg2video"),
        ("ts", "libx264"),
        ("wmv", "wmv2"),
        ("avi", "libx264"),
    ],
)
def test_every_container_gives_the_same_frames(tmp_path, suffix, codec):
    frames = read(encode(tmp_path / f"ü 微笑.{suffix}", [PICTURE] * 30, codec))
    assert [frame.number for frame in frames] == list(range(30))
    assert [frame.time_s for frame in frames] == pytest.approx(np.arange(30) / 25)
    assert_close(frames[-1].rgb)


def test_a_variable_frame_rate_keeps_its_times(tmp_path):
    with VideoWriter(tmp_path / "a.mp4") as video:
        for time_s in (0, 0.03, 0.5, 0.51, 3):
            video.write(PICTURE, time_s)
    assert [f.time_s for f in read(tmp_path / "a.mp4")] == pytest.approx([0, 0.03, 0.5, 0.51, 3])


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_a_phones_rotation_tag_is_applied(tmp_path, turns, mirrored):
    stored = np.rot90(PICTURE[:, ::-1] if mirrored else PICTURE, -turns)
    path = encode(
        tmp_path / "a.mp4", [stored], prepare=lambda s: s.set_display_rotation(90 * turns, mirrored)
    )
    assert_close(read(path)[0].rgb)


@pytest.mark.parametrize("suffix", ["mp4", "avi"])
def test_wide_pixels_become_square(tmp_path, suffix):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = encode(tmp_path / f"a.{suffix}", [PICTURE[:, ::2]], CONTAINERS[suffix], widen)
    assert_close(read(path)[0].rgb)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_sound_that_outlasts_the_picture_is_no_truncation(tmp_path, suffix):
    assert len(read(encode(tmp_path / f"a.{suffix}", [PICTURE] * 5, sound_s=3))) == 5


@pytest.mark.parametrize(("suffix", "codec"), CONTAINERS.items())
def test_a_truncated_video_is_refused(tmp_path, suffix, codec):
    noise = np.random.default_rng(0).integers(256, size=(75, 32, 32, 3), dtype=np.uint8)
    path = encode(tmp_path / f"cut.{suffix}", noise, codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match=r"cut\..*truncated"):
        read(path)


@pytest.mark.parametrize("name", ["a.JPG", "a.png", "a.tif", "a.webp", "a.avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_is_applied(tmp_path, name, orientation):
    stored = [PICTURE, PICTURE[:, ::-1], PICTURE[::-1, ::-1], PICTURE[::-1]]
    stored += [picture.swapaxes(0, 1) for picture in stored]
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored[orientation - 1]).save(tmp_path / name, exif=exif, quality=95)
    assert_close(read(tmp_path / name)[0].rgb)


def test_a_title_in_another_encoding_is_no_damage(tmp_path):
    def name_it(stream):
        stream.container.metadata["title"] = stream.metadata["handler_name"] = "Caf?"

    path = encode(tmp_path / "a.mp4", [PICTURE], prepare=name_it)
    assert path.read_bytes().count(b"Caf?") == 2
    path.write_bytes(path.read_bytes().replace(b"Caf?", "Café".encode("latin-1")))
    assert_close(read(path)[0].rgb)


@pytest.mark.parametrize("name", ["take:1.mp4", "100%d.mp4", "-.mp4"])
def test_a_name_is_never_an_address_or_a_pattern(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with VideoWriter(Path(name)) as video:
        video.write(PICTURE, 0)
    assert_close(read(Path(name))[0].rgb)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_colour_modes_give_the_same_pixels(tmp_path, name):
    colour, gray = Image.fromarray(PICTURE), PICTURE[..., 1]
    for image, expected in [
        (colour.convert("RGBA"), PICTURE),
        (colour.quantize(4), PICTURE),
        (Image.fromarray(gray), np.dstack([gray] * 3)),
        (Image.fromarray(gray.astype(np.uint16) * 257), np.dstack([gray] * 3)),
    ]:
        image.save(tmp_path / name)
        assert np.array_equal(read(tmp_path / name)[0].rgb, expected)


def test_a_picture_may_come_from_a_table():
    assert read(Path("faces.csv"), b"P5 2 1 255\n\x01\x02")[0].rgb.tolist() == [[[1] * 3, [2] * 3]]


def test_a_folder_plays_in_natural_order_without_its_junk(tmp_path):
    for number in (10, 2, 1):
        Image.new("L", (8, 8), number).save(tmp_path / f"{number}.PNG")
    for junk in (".DS_Store", "._2.PNG", "Thumbs.db", "notes.txt"):
        (tmp_path / junk).write_text("junk")
    assert [(f.rgb[0, 0, 0], f.time_s) for f in read(tmp_path)] == [(1, 0), (2, 0.04), (10, 0.08)]


@pytest.mark.parametrize("name", ["a.mp4", "a.png"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "missing"),
        (b"", "empty"),
        (b"<html>Not found</html>", "damaged"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS stub"),
    ],
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=f"{name}: .*{cause}"):
        read(tmp_path / name)


def test_other_causes(tmp_path):
    with pytest.raises(MediaError, match="without pictures"):
        read(tmp_path)
    (tmp_path / "loop.mp4").symlink_to("loop.mp4")
    with pytest.raises(MediaError, match=r"loop\.mp4: Too many levels of symbolic links"):
        read(tmp_path / "loop.mp4")
    Image.fromarray(PICTURE).save(cut := tmp_path / "cut.jpg")
    cut.write_bytes(cut.read_bytes()[:-100])
    with pytest.raises(MediaError, match=r"cut\.jpg: .*truncated"):
        read(cut)
    with av.open(str(tmp_path / "sound.mp4"), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), "f4"), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(stream.encode(silence) + stream.encode(None))
    with pytest.raises(MediaError, match="no video stream"):
        read(tmp_path / "sound.mp4")


@pytest.mark.parametrize("side", [9_000, 60_000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    png = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    path.write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    with pytest.raises(MediaError, match="past the limit"):
        read(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])  # with and without a frame count in the header
@pytest.mark.parametrize(("limit", "value"), [("MAX_FRAMES", 3), ("MAX_PIXELS", 1000)])
def test_a_video_past_a_limit_is_refused_at_once(tmp_path, monkeypatch, suffix, limit, value):
    monkeypatch.setattr(limits, limit, value)
    monkeypatch.setattr(videos, limit, value)
    with pytest.raises(MediaError, match="past the limit"):
        next(read_frames(Clip(encode(tmp_path / f"a.{suffix}", [PICTURE] * 4))))


def test_a_video_at_the_limit_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FRAMES", 4)
    assert len(read(encode(tmp_path / "a.mkv", [PICTURE] * 4))) == 4


def test_the_decoder_refuses_huge_frames_before_it_allocates_them(tmp_path):
    path = tmp_path / "a.mov"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("png", 25, width=9_000, height=9_000, pix_fmt="monob")
        Image.new("1", (9_000, 9_000)).save(png := io.BytesIO(), "PNG")
        packet = av.Packet(png.getvalue())
        packet.stream, packet.pts, packet.dts = stream, 0, 0
        container.mux(packet)
    with pytest.raises(MediaError, match="past the limit"):
        read(path)


def test_a_concat_list_cannot_open_another_file(tmp_path):
    encode(tmp_path / "other.mp4", [PICTURE])
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with av.open(str(path)) as unguarded:
        assert list(unguarded.decode(video=0))
    with pytest.raises(MediaError, match="not a video"):
        read(path)


@pytest.mark.parametrize("name", ["list.m3u", "list.mp4", "list.h264"])
def test_a_playlist_cannot_open_an_address(tmp_path, name):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST\n"
        (tmp_path / name).write_text(playlist)
        with pytest.raises(MediaError, match="not a video"):
            read(tmp_path / name)
        with pytest.raises(BlockingIOError):
            server.accept()


def test_real_files_from_phones_and_editors_are_read_to_the_end(shared_data):
    counts = {path.name: len(read(path)) for path in (shared_data / "videos").iterdir()}
    assert counts == {"face_noface.mov": 169, "no_face.mp4": 95, "single_face.mp4": 72}
