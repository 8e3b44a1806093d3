"""Which of a sample's `length` frames a network looks at."""

from collections.abc import Sequence
from fractions import Fraction
from math import floor

import numpy as np


def regular(length: int, count: int) -> list[int]:
    """From first to last frame: `regular(22, 5)` is 0 5 11 16 21, `regular(3, 5)` 0 1 1 2 2."""
    if length <= count:
        each, spare = divmod(count, length)
        return [f for f in range(length) for _ in range(each + (f >= length - spare))]
    return [_half_up(position) for position in _positions(0, length - 1, count)]


def minimum_overlap(length: int, counts: Sequence[int]) -> list[list[int]]:
    """Frames for each branch, shifted so that branches share as few as they can."""
    starts = list(range(len(counts)))
    starts[1:3] = starts[1:3][::-1]
    span = length - len(counts)
    taken: set[int] = set()
    branches = []
    for start, count in zip(starts, counts, strict=True):
        if span < count - 1 or length <= count:
            frames = regular(length, count)
        else:
            frames = _avoiding(taken, _positions(start, span, count), length)
        taken.update(frames)
        branches.append(frames)
    return branches


def segments(length: int, count: int, rng: np.random.Generator | None = None) -> list[int]:
    """A frame from each of `count` equal segments: a random one given `rng`, else the middle one.

    The last frame pads the clip to a multiple of `count`.
    """
    size = -(-length // count)
    offsets = [size // 2] * count if rng is None else rng.integers(size, size=count).tolist()
    return [min(part * size + offset, length - 1) for part, offset in enumerate(offsets)]


def centres(length: int, count: int) -> list[int]:
    """Evenly spaced frames that keep away from both ends: `centres(12, 3)` is 2 6 10."""
    return [(2 * part + 1) * length // (2 * count) for part in range(count)]


def _positions(start: int, span: int, count: int) -> list[Fraction]:
    if count == 1:
        return [Fraction(start + span)]  # an onset clip peaks at its end
    return [start + Fraction(span * step, count - 1) for step in range(count)]


def _half_up(position: Fraction) -> int:
    return floor(position + Fraction(1, 2))


def _avoiding(taken: set[int], positions: list[Fraction], length: int) -> list[int]:
    """A taken frame moves to the nearest free one that keeps time order, if there is one."""
    frames = [_half_up(position) for position in positions]
    for step, position in enumerate(positions):
        if frames[step] in taken:
            bounds = [-1, *frames, length]
            free = [f for f in range(bounds[step] + 1, bounds[step + 2]) if f not in taken]
            frames[step] = min(free, key=lambda f: abs(f - position), default=frames[step])
    return frames
