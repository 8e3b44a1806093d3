"""Whatever a player shows is read, and looks as it does there."""

from fractions import Fraction

import av
import numpy as np
import pytest

from fer.media.clips import Clip, read_frames
from fer.media.frame import MediaError
from fer.media.kinds import is_video
from tests.media.encoded import PICTURE, assert_close, drawn_face, encode, read
from tests.media.hdr import HLG, PQ, as_hdr

FACE = drawn_face()
NOISE = np.random.default_rng(0).integers(256, size=(50, 32, 48, 3), dtype=np.uint8)
TS_PACKET = 188


def setting(**values):
    return lambda stream: [setattr(stream.codec_context, *item) for item in values.items()]


def times_s(frames):
    return [frame.time_s for frame in frames]


@pytest.mark.parametrize(
    ("name", "codec", "rate", "options"),
    [
        ("a.mxf", "mpeg2video", 25, {}),
        ("a.h264", "libx264", 30, {}),
        ("a.hevc", "libx265", 30, {"options": {"x265-params": "log-level=none:pools=none"}}),
        ("a.m2v", "mpeg2video", 30, {}),
        ("a.y4m", "rawvideo", 30, {}),
        ("a.ivf", "libvpx", 30, {}),
        ("a.mjpeg", "mjpeg", 25, {"pix_fmt": "yuvj420p"}),
        ("a.dv", "dvvideo", 25, {"width": 720, "height": 576}),
    ],
)
def test_cameras_and_laboratories_formats_are_read(tmp_path, name, codec, rate, options):
    path = encode(tmp_path / name, [PICTURE] * 8, codec, setting(**options), rate=rate)
    frames = read(path)
    assert is_video(path)
    assert times_s(frames) == pytest.approx(np.arange(8) / rate)
    assert frames[-1].rgb.mean((0, 1)) == pytest.approx(PICTURE.mean((0, 1)), abs=4)


def restamped(path, by_s):
    with av.open(path) as source, av.open(copy := path.with_stem("copy"), "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                shift = int(by_s / packet.time_base)
                packet.pts, packet.dts, packet.stream = (
                    packet.pts + shift,
                    packet.dts + shift,
                    stream,
                )
                target.mux(packet)
    return copy.read_bytes()


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
@pytest.mark.parametrize("clocks_s", [(0, 0, 0), (500, 0, 9000), (0, 100, 50)])
def test_joined_recordings_play_one_after_the_other(tmp_path, codec, clocks_s):
    parts = [[FACE] * 30, [FACE[::-1]] * 45, [255 - FACE] * 10]
    encoded = (encode(tmp_path / "part.ts", part, codec) for part in parts)
    (path := tmp_path / "joined.ts").write_bytes(
        b"".join(map(restamped, encoded, clocks_s, strict=True))
    )
    frames = read(path)
    assert times_s(frames) == pytest.approx(np.arange(85) / 25)
    span = list(read_frames(Clip(path, None, 2.96, 3.04)))
    assert_close(span[0].rgb, FACE[::-1])
    assert_close(span[1].rgb, 255 - FACE)


@pytest.mark.parametrize("codec", ["libx264", "mpeg2video"])
def test_a_lost_packet_costs_at_most_a_frame_or_two(tmp_path, codec):
    path = encode(tmp_path / "a.ts", NOISE, codec, setting(gop_size=10))
    whole, last = path.read_bytes(), read(path)[-1]
    packets = len(whole) // TS_PACKET
    for lost in np.linspace(packets * 0.1, packets * 0.7, 20, dtype=int) * TS_PACKET:
        path.write_bytes(whole[:lost] + whole[lost + TS_PACKET :])
        frames = read(path)
        assert len(frames) >= 48
        assert frames[-1].time_s == pytest.approx(last.time_s)
        assert np.array_equal(frames[-1].rgb, last.rgb)


def test_a_capture_may_start_between_key_frames(tmp_path):
    path = encode(tmp_path / "a.ts", NOISE, prepare=setting(gop_size=25))
    last = read(path)[-1]
    path.write_bytes(path.read_bytes()[TS_PACKET * 20 :])
    assert np.array_equal(read(path)[-1].rgb, last.rgb)


def test_much_damage_is_refused(tmp_path):
    path = encode(tmp_path / "a.ts", NOISE)
    packets = np.fromfile(path, np.uint8).reshape(-1, TS_PACKET)
    packets[
        (np.arange(len(packets)) % 9 < 8) | (np.arange(len(packets)) > len(packets) * 0.8)
    ].tofile(path)
    with pytest.raises(MediaError, match=r"damaged in \d+ frames"):
        read(path)


def test_a_program_stream_that_ends_within_a_packet_is_refused(tmp_path):
    whole = (path := encode(tmp_path / "a.mpg", NOISE, "mpeg2video")).read_bytes()
    for pack in range(2, 8):
        path.write_bytes(whole[: 2048 * pack + 1000])
        with pytest.raises(MediaError, match="truncated"):
            read(path)


def test_a_download_whose_end_is_still_zeros_is_refused(tmp_path):
    whole = (path := encode(tmp_path / "a.mp4", NOISE)).read_bytes()
    path.write_bytes(whole[:-1500] + bytes(1500))
    with pytest.raises(MediaError, match="truncated"):
        read(path)


@pytest.mark.parametrize("rate", [1, Fraction(1, 4)])
@pytest.mark.parametrize(("name", "codec"), [("a.flv", "flv"), ("a.wmv", "wmv2")])
def test_a_slow_rate_is_no_truncation(tmp_path, name, codec, rate):
    frames = read(encode(tmp_path / name, NOISE[:5], codec, rate=rate))
    assert times_s(frames) == pytest.approx(np.arange(5) / float(rate))


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.flv", "flv", 1),
        ("a.wmv", "wmv2", 1),
        ("a.mkv", "libx264", 1),
        ("a.mxf", "mpeg2video", 25),
    ],
)
def test_a_cut_between_two_frames_is_still_truncation(tmp_path, name, codec, rate):
    with av.open(path := encode(tmp_path / name, NOISE, codec, rate=rate)) as container:
        cut = [packet.pos for packet in container.demux()][30]
    path.write_bytes(path.read_bytes()[:cut])
    with pytest.raises(MediaError, match="truncated"):
        read(path)


@pytest.mark.parametrize("later_row", [0, 1])
def test_interlaced_movement_has_no_comb(tmp_path, later_row):
    moments = np.array([np.roll(FACE, 4 * field, 1) for field in range(20)])
    woven = moments[::2].copy()
    woven[:, later_row::2] = moments[1::2, later_row::2]
    interlaced = setting(options={"flags": "+ildct", "crf": "5"}, pix_fmt="yuv444p")
    frames = read(encode(tmp_path / "a.mp4", woven, prepare=interlaced))
    assert times_s(frames) == pytest.approx(np.arange(10) / 25)
    for frame, fields in zip(frames, moments.reshape(10, 2, *FACE.shape), strict=True):
        assert np.abs(frame.rgb - fields.astype(int)).mean((1, 2, 3)).min() < 3  # combed: over 6
    assert len(read(encode(tmp_path / "a.mp4", woven[:1], prepare=interlaced))) == 1


def test_a_comb_is_removed_without_the_mark_and_other_video_is_left_alone(tmp_path):
    moments = np.array([np.roll(drawn_face(480), 20 * field, 1) for field in range(8)])
    woven = moments[::2].copy()
    woven[:, 1::2] = moments[1::2, 1::2]
    for pictures in (woven, moments[::2]):
        path = encode(tmp_path / "a.mkv", pictures, "ffv1", setting(pix_fmt="yuv444p"))
        for frame, first_field in zip(read(path), moments[::2], strict=True):
            assert_close(frame.rgb, first_field, within=1.5)
    with av.open(path) as container:
        decoded = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
    assert np.array_equal([frame.rgb for frame in read(path)], decoded)


@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_looks_like_the_ordinary_video(tmp_path, transfer):
    frame = av.VideoFrame.from_ndarray(as_hdr(FACE, transfer), "rgb48le")
    with av.open(tmp_path / "a.mov", "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "5"}, width=96, height=96)
        setting(pix_fmt="yuv420p10le", color_trc=transfer, color_primaries=9, colorspace=9)(stream)
        frame = frame.reformat(format="yuv420p10le", dst_colorspace="bt2020", dst_color_range=1)
        container.mux(stream.encode(frame) + stream.encode(None))
    assert_close(read(tmp_path / "a.mov")[0].rgb, FACE, within=3)
