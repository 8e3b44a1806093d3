"""Who is who from frame to frame, by where they were heading and what they look like."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fer.faces.roi import Roi

_CELLS = 8
_WITH_HAIR = 1.2
_DARK = 16  # added before the logarithm, so that noise in shadows stays small
_BRIGHTNESS_WEIGHT = 0.25

# Values of `appearance_distance`.
ALIKE = 0.06  # the same person, wherever they turn up
SIMILAR = 0.1  # the same person a moment later, if nothing covers them
UNLIKE = 0.2  # someone else, even in the same place
_REMEMBERED_S = 10.0
_BEHIND_S = 3.0  # how long a hidden face may still be behind whoever covered it
_COASTING_S = 1.0  # how long a hidden face is taken to keep its course
_REACH = 0.75  # sides by which a face may be off that course at once
_WANDER_PER_S = 2.0  # and how fast that grows
_LARGEST_GROWTH = math.log(1.6)
_TOUCHING = 1.0  # sides between two faces of which one may cover the other
_NEW_SHARE = 0.2  # of each detection in the running velocity and look
_NEW_SHARE_CROWDED = 0.02


def appearance_of(rgb: np.ndarray, roi: Roi) -> np.ndarray:
    head = roi.scaled(_WITH_HAIR).sample(rgb, 4 * _CELLS)
    cells = cv2.resize(head, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return np.log(cells.ravel() + np.float32(_DARK))


def appearance_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Made of medians, so that a hand over part of the face or a change of light counts little."""
    middle = len(first) // 2
    difference = np.sort(first - second)
    brightness = difference[middle]
    pattern = np.sort(abs(difference - brightness))[middle]
    return float(pattern + _BRIGHTNESS_WEIGHT * abs(brightness))


@dataclass(frozen=True)
class _Candidate:
    roi: Roi
    appearance: np.ndarray
    time_s: float
    crowded: bool  # it may be half covered, or a blend of two faces


@dataclass(eq=False)
class Identity:
    id: int
    roi: Roi
    appearance: np.ndarray
    seen_s: float
    seen_alone: bool
    velocity: complex = 0j  # pixels a second
    hidden_s: float = 0.0  # up to the latest frame, so a long gap between frames hides nobody

    def expected(self, time_s: float) -> Roi:
        return self.roi.moved(self.velocity * self._coasted_s(time_s))

    def mismatch(self, face: _Candidate) -> float:
        """Infinite for a face that cannot be this one."""
        growth = abs(math.log(face.roi.side / self.roi.side))
        offset = face.roi.distance(self.expected(face.time_s))
        reach = _REACH + _WANDER_PER_S * self._coasted_s(face.time_s)
        if offset > reach or growth > _LARGEST_GROWTH or self.hidden_s > _BEHIND_S:
            tolerance = ALIKE
        else:
            tolerance = SIMILAR if face.crowded and self.seen_alone else UNLIKE
        unlikeness = appearance_distance(face.appearance, self.appearance)
        if unlikeness > tolerance:
            return math.inf
        return (offset + growth) / _REACH + unlikeness / SIMILAR

    def observe(self, face: _Candidate) -> None:
        if not face.crowded and face.time_s > self.seen_s:
            velocity = (face.roi.centre - self.roi.centre) / (face.time_s - self.seen_s)
            self.velocity += _NEW_SHARE * (velocity - self.velocity)
        share = _NEW_SHARE_CROWDED if face.crowded else _NEW_SHARE
        self.appearance = (
            self.appearance + share * (face.appearance - self.appearance)
            if self.seen_alone
            else face.appearance
        )
        self.roi, self.seen_s = face.roi, face.time_s
        self.seen_alone |= not face.crowded

    def _coasted_s(self, time_s: float) -> float:
        return min(time_s - self.seen_s, _COASTING_S)


class Identities:
    def __init__(self) -> None:
        self.known: list[Identity] = []
        self._ids = itertools.count()

    def assign(
        self, rois: Sequence[Roi], appearances: Sequence[np.ndarray], time_s: float
    ) -> dict[Identity, int]:
        """Who is in a frame, as which of its faces. A half-covered face may be left out."""
        recent = {one: one.expected(time_s) for one in self.known if one.hidden_s < _BEHIND_S}
        faces = []
        for roi, appearance in zip(rois, appearances, strict=True):
            crowded = _touching(roi, rois) > 1 or _touching(roi, recent.values()) > 1
            faces.append(_Candidate(roi, appearance, time_s, crowded))

        present = self._match(faces)
        missed = [roi for one, roi in recent.items() if one not in present]
        for one, number in present.items():
            one.observe(faces[number])
        for number, face in enumerate(faces):
            doubtful = face.crowded and _touching(face.roi, missed)
            if number not in present.values() and not doubtful:
                one = Identity(next(self._ids), face.roi, face.appearance, time_s, not face.crowded)
                self.known.append(one)
                present[one] = number

        for one in self.known:
            one.hidden_s = time_s - one.seen_s
        self.known = [one for one in self.known if one.hidden_s < _REMEMBERED_S]
        return present

    def _match(self, faces: Sequence[_Candidate]) -> dict[Identity, int]:
        """The best pairs are settled first."""
        pairs = [(one.mismatch(f), one, n) for n, f in enumerate(faces) for one in self.known]
        matches: dict[Identity, int] = {}
        for mismatch, one, number in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < math.inf and one not in matches and number not in matches.values():
                matches[one] = number
        return matches


def _touching(roi: Roi, others: Iterable[Roi]) -> int:
    return sum(roi.distance(other) < _TOUCHING for other in others)
