"""One picture, and ways to save it and read it back."""

import av
import numpy as np

from fer.media.clips import Clip, read_frames

QUARTERS = np.array([[[255, 0, 0], [0, 255, 0]], [[0, 0, 255], [128, 128, 128]]], np.uint8)
PICTURE = QUARTERS.repeat(32, 0).repeat(48, 1)


def drawn_face(size=96):
    """Smooth shades and a fine grain, in which a wrong range or curve shows."""
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    shade = np.sqrt(np.maximum(0, 1 - x**2 / 0.5 - y**2 / 0.8))[..., None]
    rgb = np.where(shade > 0, (0.4 + 0.6 * shade) * [225, 170, 140], [50, 90, 130])
    rgb[((abs(x) - 0.3) ** 2 + (y + 0.2) ** 2 < 0.01) | (x**2 + 16 * (y - 0.4) ** 2 < 0.1)] = 30
    return (rgb + np.random.default_rng(0).integers(3, size=(size, size, 1))).astype(np.uint8)


def read(path, data=None):
    return list(read_frames(Clip(path, data)))


def assert_close(rgb, expected=PICTURE, within=8):
    assert (rgb.shape, rgb.dtype) == (expected.shape, np.uint8)
    assert rgb.flags.c_contiguous
    assert np.abs(rgb.astype(int) - expected).mean() < within


def encode(path, pictures, codec="libx264", prepare=None, sound_s=0, rate=25):
    index_first = {"movflags": "+faststart"} if path.suffix.lower() in (".mp4", ".mov") else {}
    with av.open(path, "w", container_options=index_first) as container:
        stream = container.add_stream(codec, rate)
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        if prepare:
            prepare(stream)
        if sound_s:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 8000 * sound_s), "f4"), "fltp", "mono"
            )
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence) + sound.encode(None))
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        container.mux(stream.encode(None))
    return path
