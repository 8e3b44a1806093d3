"""Regions of interest: turned squares in a picture, and cutting them out.

A place is the complex number x + iy, so that turning and scaling are one multiplication.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

# Bilinear sampling alone filters enough up to this many source pixels per output pixel.
_SAFE_SHRINK = 1.3
_SAMPLES = 3  # along each side of a thumbnail's pixel

type Size = tuple[int, int]  # width, height


def as_complex(points: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points[..., :2], np.float64).view(complex)[..., 0]


def as_xy(places: np.ndarray) -> np.ndarray:
    return np.stack([places.real, places.imag], axis=-1).astype(np.float32)


def size_of(rgb: np.ndarray) -> Size:
    return rgb.shape[1], rgb.shape[0]


def rescale(places: np.ndarray, old: Size, new: Size) -> np.ndarray:
    """Where places lie once the picture has a new size. A new shape is taken to trim or pad it."""
    old_middle, new_middle = ((complex(*size) - (1 + 1j)) / 2 for size in (old, new))
    return (places - old_middle) * min(new) / min(old) + new_middle


@dataclass(frozen=True)
class Roi:
    centre: complex
    edge: complex  # from the top left corner to the top right one

    @classmethod
    def around(cls, places: np.ndarray, direction: complex) -> Self:
        """The smallest square that holds `places` and whose top edge runs along `direction`."""
        direction = cmath.rect(1, cmath.phase(direction))
        level = places * direction.conjugate()
        low = complex(level.real.min(), level.imag.min())
        size = complex(level.real.max(), level.imag.max()) - low
        return cls((low + size / 2) * direction, max(size.real, size.imag, 1) * direction)

    @classmethod
    def of_picture(cls, rgb: np.ndarray) -> Self:
        height, width = rgb.shape[:2]
        return cls(complex(width - 1, height - 1) / 2, max(width, height))

    @property
    def side(self) -> float:
        return abs(self.edge)

    def scaled(self, factor: float) -> Self:
        return type(self)(self.centre, self.edge * factor)

    def moved(self, offset: complex) -> Self:
        return type(self)(self.centre + offset, self.edge)

    def distance(self, other: Self) -> float:
        """Between the centres, in sides of the larger square."""
        return abs(self.centre - other.centre) / max(self.side, other.side)

    def to_picture[Places: (complex, np.ndarray)](self, places: Places, size_px: int) -> Places:
        """Where places in `cut(rgb, size_px)` lie in `rgb`."""
        step = self.edge / size_px
        return places * step + (self.centre - (1 + 1j) * (size_px - 1) / 2 * step)

    def cut(
        self, rgb: np.ndarray, size_px: int, interpolation: int = cv2.INTER_LINEAR
    ) -> np.ndarray:
        """The square's pixels, upright. Beyond the picture, its outermost pixels go on."""
        origin, step = self.to_picture(0j, size_px), self.edge / size_px
        if abs(step) > _SAFE_SHRINK:
            reach = (abs(self.edge.real) + abs(self.edge.imag)) / 2 + 3 * abs(step)
            rows = _within(self.centre.imag, reach, rgb.shape[0])
            columns = _within(self.centre.real, reach, rgb.shape[1])
            rgb, origin = rgb[rows, columns], origin - complex(columns.start, rows.start)
            while abs(step) >= 2:
                rgb, origin, step = cv2.pyrDown(rgb), origin / 2, step / 2
            if abs(step) > _SAFE_SHRINK:
                rgb = cv2.GaussianBlur(rgb, (3, 3), math.sqrt(abs(step) ** 2 - 1) / 2)
        return _warp(rgb, origin, step, size_px, interpolation)

    def thumbnail(self, rgb: np.ndarray, size_px: int) -> np.ndarray:
        """Like `cut`, from a few samples a pixel: as quick for a large face as for a small one."""
        fine_px = size_px * _SAMPLES
        origin, step = self.to_picture(0j, fine_px), self.edge / fine_px
        fine = _warp(rgb, origin, step, fine_px, cv2.INTER_LINEAR)
        return cv2.resize(fine, (size_px, size_px), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True)
class Hit(Roi):
    """What a detector takes for a face."""

    certain: bool = False  # it counts even if the landmark network is not convinced: a mask


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # (68, 2) float32, in iBUG order
    roi: Roi  # tight around the face: where to look in the next frame
    confidence: float  # on the backend's own scale; at 0 or below, the points are only a guess


def _warp(
    rgb: np.ndarray, origin: complex, step: complex, size_px: int, interpolation: int
) -> np.ndarray:
    matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        rgb, matrix, (size_px, size_px), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def _within(middle: float, reach: float, length: int) -> slice:
    start = min(max(int(middle - reach), 0), length - 1)
    return slice(start, max(math.ceil(middle + reach), start) + 1)
