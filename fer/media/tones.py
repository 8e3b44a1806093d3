"""Deep, HDR and profiled pixels, as the 8-bit sRGB that a screen would show."""

import io
from functools import cache, lru_cache

import cv2
import numpy as np
from PIL import Image, ImageCms

PQ, HLG = 16, 18  # ITU-T H.273's numbers for the two HDR transfer functions

_USUAL_WHITES = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16, 24, 32)]
_SAMPLES = 100_000  # enough to judge a picture's range by

_SDR_WHITE_NITS = 203  # ITU-R BT.2408
_HLG_PEAK_NITS = 1000
_BT2020_LUMINANCE = np.array([[0.2627, 0.6780, 0.0593]])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)
_KNEE = 0.7  # of SDR white. Light is kept as it is up to here, and squeezed above.
_STEPS_TO_WHITE = 16384  # so that 16 bits hold light up to four times SDR white


def likely_white(pixels: np.ndarray, significant_bits: int = 8) -> float:
    """For a file that states no range: 12-bit cameras, for one, leave the top of 16 bits empty."""
    if pixels.dtype.kind == "f":
        sample = np.nan_to_num(pixels.ravel()[:: pixels.size // _SAMPLES + 1])
        needed, most = np.percentile(sample, 99) / 1.5, _USUAL_WHITES[-1]  # floats may overshoot
    else:
        # Values that are all multiples of 257, say, were scaled up to fill 16 bits, however dark.
        step = int(np.gcd.reduce(pixels.ravel()[:: pixels.size // _SAMPLES + 1]))
        needed = max(int(pixels.max()), step * (2**significant_bits - 1))
        most = np.iinfo(pixels.dtype).max
    return next((white for white in _USUAL_WHITES if needed <= white < most), most)


def as_8_bit(pixels: np.ndarray, white: float) -> np.ndarray:
    scaled = np.nan_to_num(pixels.astype(np.float32)).clip(0, white) * (255 / white)
    return scaled.round().astype(np.uint8)


def hdr_as_sdr(signal: np.ndarray, transfer: int) -> np.ndarray:
    """From 16-bit BT.2020 RGB. Read as it is, such a face is gray and flat."""
    light = cv2.LUT(signal, _light_by_signal(transfer))
    if transfer == HLG:  # from the scene's light to the screen's: a gamma of 1.2 on luminance
        gain = np.power(cv2.transform(light, _BT2020_LUMINANCE), 0.2) * _HLG_PEAK_NITS
        light = cv2.multiply(light, cv2.merge([gain] * 3))
    steps = cv2.transform(light, _BT2020_TO_BT709 * _STEPS_TO_WHITE / _SDR_WHITE_NITS)
    return cv2.LUT(steps.clip(0, 65535, out=steps).astype(np.uint16), _sdr_by_light())


@cache
def _light_by_signal(transfer: int) -> np.ndarray:
    """ITU-R BT.2100: nits for PQ, and for HLG the scene's light from 0 to 1."""
    signal = np.linspace(0, 1, 65536)
    if transfer == PQ:
        root = signal ** (32 / 2523)
        ratio = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
        return (10_000 * ratio ** (8192 / 1305)).astype(np.float32)
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, upper).astype(np.float32)


@cache
def _sdr_by_light() -> np.ndarray:
    light = np.arange(65536) / _STEPS_TO_WHITE
    squeezed = _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE))
    return as_8_bit(np.minimum(light, np.maximum(squeezed, _KNEE)) ** (1 / 2.4), 1)


def as_srgb(image: Image.Image, profile: bytes | None) -> np.ndarray:
    """Applies the ICC profile, and lays what is transparent on white."""
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK") and (change := _to_srgb(profile, image.mode)):
        image = change.apply(image)
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


@lru_cache(maxsize=8)
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for sRGB itself, and for a broken profile, which viewers ignore too."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        change = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    probe = Image.frombytes("RGB", (3, 1), bytes([200, 60, 40, 60, 180, 90, 50, 70, 190]))
    moved = np.asarray(change.apply(probe.convert(mode)), int) - np.asarray(probe)
    return change if mode == "CMYK" or np.abs(moved).max() > 1 else None
