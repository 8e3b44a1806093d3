"""Drawing in face units, at any resolution."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

LEFT, TOP, WIDTH, HEIGHT = -1.6, -2.0, 3.2, 4.4  # room for any head, with its hair

_CORNER = np.array([LEFT, TOP])
_SUBPIXEL_BITS = 4

type Colour = np.ndarray | tuple[float, ...]


@dataclass(frozen=True)
class Canvas:
    """Pixels that span the head's box. On four channels, all that is drawn is opaque."""

    pixels: np.ndarray

    @classmethod
    def blank(cls, px_per_unit: int, channels: int) -> Self:
        rows, columns = round(HEIGHT * px_per_unit), round(WIDTH * px_per_unit)
        return cls(np.zeros((rows, columns, channels), np.uint8))

    @cached_property
    def px_per_unit(self) -> float:
        return float(self.pixels.shape[1] / WIDTH)

    def fill(self, outline: np.ndarray, colour: Colour) -> None:
        fill_polygon(self.pixels, self._place(outline), colour)

    def stroke(self, line: np.ndarray, colour: Colour, width: float) -> None:
        points = [_subpixels(self._place(line))]
        width_px = max(1, round(width * self.px_per_unit))
        ink = (*colour, 255)
        cv2.polylines(self.pixels, points, False, ink, width_px, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _place(self, points: np.ndarray) -> np.ndarray:
        return (points - _CORNER) * self.px_per_unit - 0.5


def fill_polygon(pixels: np.ndarray, outline_px: np.ndarray, colour: Colour) -> None:
    cv2.fillPoly(pixels, [_subpixels(outline_px)], (*colour, 255), cv2.LINE_AA, _SUBPIXEL_BITS)


def _subpixels(points_px: np.ndarray) -> np.ndarray:
    return (points_px * 2**_SUBPIXEL_BITS).astype(np.int32)


@cache
def grid(px_per_unit: int) -> tuple[np.ndarray, np.ndarray]:
    """Face units at the pixel centres: x as a row, y as a column."""
    x = LEFT + (np.arange(round(WIDTH * px_per_unit), dtype=np.float32) + 0.5) / px_per_unit
    y = TOP + (np.arange(round(HEIGHT * px_per_unit), dtype=np.float32) + 0.5) / px_per_unit
    return x[None], y[:, None]


def path(x: ArrayLike, y: ArrayLike) -> np.ndarray:
    return np.array([x, y]).T.copy()


def band(one_edge: np.ndarray, other_edge: np.ndarray) -> np.ndarray:
    """The outline of the area between two paths that run the same way."""
    return np.concatenate([one_edge, other_edge[::-1]])


def mirrored(right_half: np.ndarray) -> np.ndarray:
    return band(right_half, right_half * (-1, 1))


_TURN = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CIRCLE = path(np.cos(_TURN), np.sin(_TURN))


def oval(x: float, y: float, half_width: float, half_height: float) -> np.ndarray:
    return _CIRCLE * (half_width, half_height) + (x, y)


_STEPS = np.linspace(0, 1, 10)
_BEZIER = np.array([(1 - _STEPS) ** 2, 2 * _STEPS * (1 - _STEPS), _STEPS**2]).T


def bow(start: ArrayLike, pull: ArrayLike, end: ArrayLike) -> np.ndarray:
    """A curve from `start` to `end` that bends towards `pull`."""
    return _BEZIER.dot(np.array([start, pull, end]))
