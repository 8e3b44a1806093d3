"""Which of a sample's frames a network looks at.

They are chosen by shares of the sample's own duration, so neither frame rate nor tempo matters.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import floor

import numpy as np

from fer.faces.track import Track

_STILLS_PER_CLIP = 16
_INSTANTS = 64
_SMOOTHING = 0.04  # a Gaussian's deviation, as a share of the duration
_TIE = 1e-6  # of two frames that are equally near, rounding must not choose


def elapsed(track: Track) -> np.ndarray:
    """Each row's time, from 0 to 1. Frames that the track lacks take no time."""
    steps_s = np.diff(track.times_s) / np.diff(track.frames).clip(1)
    if not steps_s.any():
        return np.linspace(0, 1, len(track))
    return np.append(0, steps_s.cumsum()) / steps_s.sum()


def nearest(track: Track, shares: np.ndarray) -> list[int]:
    """The rows that are nearest to these shares of the track's duration."""
    times = elapsed(track)
    return np.searchsorted((times[:-1] + times[1:]) / 2, shares + _TIE).tolist()


def smoothed(track: Track, series: np.ndarray) -> np.ndarray:
    """(rows, columns) at evenly spaced instants, without the jitter that adds up with the rows."""
    fine = np.linspace(0, 1, 2 * max(len(track), _INSTANTS))
    times = elapsed(track)
    between = np.column_stack([np.interp(fine, times, column) for column in series.T])
    weights = np.exp(-(((np.linspace(0, 1, _INSTANTS)[:, None] - fine) / _SMOOTHING) ** 2) / 2)
    return weights @ between / weights.sum(1, keepdims=True)


def segments(track: Track, count: int, rng: np.random.Generator | None = None) -> list[int]:
    """A frame from each of `count` equal segments: a random one given `rng`, else the middle."""
    offsets = 0.5 if rng is None else rng.random(count)
    return nearest(track, (np.arange(count) + offsets) / count)


def stills(track: Track, most: int = _STILLS_PER_CLIP) -> list[int]:
    """What a model that knows only stills sees of a clip, one by one."""
    return segments(track, min(most, _STILLS_PER_CLIP, len(track)))


def multirate(track: Track, counts: Sequence[int], avoids_overlap: bool) -> list[int]:
    """Each branch's frames, one branch after the other.

    The paper's rules count frames, so they are applied to the sample as if filmed in half again as
    many frames as the branches take: 22 for 3, 5 and 7, as in the paper's own example.
    """
    length = max(sum(counts) * 3 // 2, 2)
    if avoids_overlap:
        branches = minimum_overlap(length, counts)
    else:
        branches = [regular(length, count) for count in counts]
    return nearest(track, np.concatenate(branches) / (length - 1))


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
