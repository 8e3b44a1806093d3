"""Who is who from frame to frame, by where they were heading and by their coarse colours."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fer.faces.roi import Roi, Size, rescale

_CELLS = 12
_WITH_HAIR = 1.2
_SHADOW = (
    0.15  # of the mean level, added before the logarithm, so that noise in shadows stays small
)
_BRIGHTNESS_AND_CHROMA = np.column_stack([np.ones(3) / 3, np.eye(3) - 1 / 3]).astype(np.float32)
_WEIGHTS = np.array([1, 4 / 3, 4 / 3, 4 / 3], np.float32)  # colour tells more than shading
_BRIGHTNESS_WEIGHT = 0.04
_CELLS_COUNTED = 0.8
_GRID = np.arange(_CELLS**2).reshape(_CELLS, _CELLS)
_SIDES = [part.ravel() for part in (_GRID[:4], _GRID[-4:], _GRID[:, :4], _GRID[:, -4:])]
_MIDDLE = _GRID[3:-3]
_ZONES = np.array(  # hair, chin, face, and both sides
    [part.ravel() for part in (_GRID[:3], _GRID[-3:], _MIDDLE[:, 3:-3], _MIDDLE[:, np.r_[-3:3]])]
)

# Values of `appearance_distance`.
SAME = 0.055  # the same person, on average over many frames
_ALIKE = 0.07  # the same person, even across a cut
_ALIKE_LATER = 0.1  # the same person after _DRIFT_S out of sight
_SIMILAR = 0.15  # the same person in the same place, if nothing covers them
_UNLIKE = 0.22  # someone else, even in the same place
_DRIFT_S = 2.0
_SAME_SIDE = 0.14  # of a head whose other side is covered
_VIEWS = 8  # remembered of each person, _VIEW_EVERY_S apart
_VIEW_EVERY_S = 1.0

# A cut is a change of the picture around a head that is large, and sudden beside those before it.
_LEAST_CUT = 0.07
_SURE_CUT = 0.25
_SUDDEN = 2.5
_STILL = 0.03
_MOTION_FADES_S = 0.3

_REMEMBERED_S = 60.0
_BEHIND_S = 3.0  # how long a hidden face may still be behind whoever covered it
_COASTING_S = 1.0  # how long a hidden face is taken to keep its course
_REACH = 0.75  # sides by which a face may be off that course at once
_WANDER_PER_S = 2.0  # and how fast that grows
_LARGEST_GROWTH = math.log(1.6)
_TOUCHING = 1.0  # sides between two faces of which one may cover the other

# Time constants of running means.
_VELOCITY_S = 0.18
_APPEARANCE_S = 0.5
_APPEARANCE_CROWDED_S = 2.0


def appearance_of(rgb: np.ndarray, roi: Roi) -> np.ndarray:
    """A head's coarse colours: enough to tell one scene's people apart, not to recognise them.

    (2, cells, 4). First the cells in their places; then sorted within zones, which a turn of the
    head or an expression changes less.
    """
    cells = _cells(rgb, roi)
    return np.array([cells, np.sort(cells[_ZONES], axis=1).reshape(cells.shape)])


def appearance_distance(first: np.ndarray, second: np.ndarray) -> float:
    return _difference(first[1], second[1])


def _cells(rgb: np.ndarray, roi: Roi) -> np.ndarray:
    """(cells, 4): the logarithm of brightness, and how far each colour's lies from that."""
    cells = roi.scaled(_WITH_HAIR).thumbnail(rgb, _CELLS).reshape(-1, 3)
    shadow = np.float32(1 + _SHADOW * cv2.mean(cells)[0])
    return np.log(cells + shadow) @ _BRIGHTNESS_AND_CHROMA


def _difference(first: np.ndarray, second: np.ndarray) -> float:
    """The worst cells are left out, and overall brightness counts little: a hand, or a lamp."""
    difference = first - second
    brightness = np.sort(difference[:, 0])[len(difference) // 2]
    difference[:, 0] -= brightness
    cells = np.sort(abs(difference) @ _WEIGHTS)[: int(_CELLS_COUNTED * len(first))]
    return float(cells.sum() / len(cells) + _BRIGHTNESS_WEIGHT * abs(brightness))


@dataclass(frozen=True)
class Candidate:
    """A face that is yet to get its id."""

    roi: Roi
    appearance: np.ndarray
    time_s: float
    sure: bool  # the landmark network is, which it is not of a profile
    clear: bool
    crowded: bool = False  # it may be half covered, or a blend of two faces


@dataclass(eq=False)
class Identity:
    id: int
    roi: Roi
    usual: np.ndarray  # appearance, as a running mean
    latest: np.ndarray  # appearance when last recognisable
    latest_s: float
    place: np.ndarray  # the cells of `roi` in the latest frame, with or without the face
    seen_s: float
    seen_alone: bool
    seen_plainly: bool
    views: deque[np.ndarray]  # earlier appearances
    velocity: complex = 0j  # pixels a second
    hidden_s: float = 0.0  # up to the latest frame, so a long gap between frames hides nobody
    motion: float = _STILL  # how much `place` has lately changed from frame to frame
    cut: bool = False  # since it was last seen plainly
    jolt_s: float = -math.inf  # when a cut came out of stillness, which no movement explains

    def expected(self, time_s: float) -> Roi:
        return self.roi.moved(self.velocity * self._coasted_s(time_s))

    def sees_cut(self, rgb: np.ndarray, time_s: float) -> bool:
        """Whether there is a cut between the last frame and this one."""
        place = _cells(rgb, self.roi)
        change = _difference(place, self.place)
        self.cut = change > min(max(_SUDDEN * self.motion, _LEAST_CUT), _SURE_CUT)
        if self.cut and self.motion < _STILL:
            self.jolt_s = time_s
        fading = 1 - _new_share(time_s - self.seen_s - self.hidden_s, _MOTION_FADES_S)
        self.place, self.motion = place, max(change, self.motion * fading)
        return self.cut

    def mismatch(self, face: Candidate) -> float:
        """Infinite for a face that cannot be this one."""
        growth = abs(math.log(face.roi.side / self.roi.side))
        offset = face.roi.distance(self.expected(face.time_s))
        reach = _REACH + _WANDER_PER_S * self._coasted_s(face.time_s)
        unlikeness = appearance_distance(face.appearance, self.usual)
        in_place = offset <= reach and growth <= _LARGEST_GROWTH
        if in_place and not face.crowded and self._is_poor_view(face):
            tolerance = math.inf
        elif self.cut or not in_place or self.hidden_s > _BEHIND_S:
            views = self.usual, self.latest, *self.views
            unlikeness = min(appearance_distance(face.appearance, view) for view in views)
            if face.time_s == self.jolt_s:  # so every cell must still be in its place
                unlikeness = _difference(face.appearance[0], self.latest[0])
            drift = min((face.time_s - self.latest_s) / _DRIFT_S, 1)
            tolerance = _ALIKE + drift * (_ALIKE_LATER - _ALIKE)
        elif face.crowded:
            unlikeness = _difference(face.appearance[0], self.usual[0])  # shows a blend better
            tolerance = _SIMILAR if self.seen_alone else math.inf
        else:  # a head that turns away looks unlike itself, but nobody else can be there yet
            tolerance = math.inf if self.hidden_s < _COASTING_S else _UNLIKE
        if unlikeness > tolerance:
            return math.inf
        return (offset + growth) / _REACH + unlikeness / _SIMILAR

    def observe(self, face: Candidate) -> None:
        elapsed_s = face.time_s - self.seen_s
        if not face.crowded and elapsed_s > 0:
            velocity = (face.roi.centre - self.roi.centre) / elapsed_s
            self.velocity += _new_share(elapsed_s, _VELOCITY_S) * (velocity - self.velocity)
        self.place, self.roi, self.seen_s = face.appearance[0], face.roi, face.time_s
        if self._is_poor_view(face):
            if appearance_distance(face.appearance, self.latest) < _ALIKE:
                self.latest, self.cut = face.appearance, False
            else:  # the next plain view settles who this is
                self.cut |= self.hidden_s > _BEHIND_S
            return
        memory_s = _APPEARANCE_CROWDED_S if face.crowded else _APPEARANCE_S
        share = _new_share(elapsed_s - self.hidden_s, memory_s) if self.seen_alone else 1
        self.usual = self.usual + share * (face.appearance - self.usual)
        if face.time_s // _VIEW_EVERY_S > self.latest_s // _VIEW_EVERY_S and not face.crowded:
            self.views.append(face.appearance)
        self.latest, self.latest_s, self.cut = face.appearance, face.time_s, False
        self.seen_alone |= not face.crowded
        self.seen_plainly |= face.sure and face.clear

    def _is_poor_view(self, face: Candidate) -> bool:
        """Too poor to call it someone else, or to remember this person by."""
        if not face.clear or not self.seen_plainly:
            return not face.clear
        if not face.sure and not self.cut:
            return True
        seen, usual = face.appearance, self.usual
        if not (self.cut or self.hidden_s) or appearance_distance(seen, usual) < _UNLIKE:
            return False
        # Very unlike as a whole, but alike on one side: half covered.
        return any(_difference(seen[0, side], usual[0, side]) < _SAME_SIDE for side in _SIDES)

    def _coasted_s(self, time_s: float) -> float:
        return min(time_s - self.seen_s, _COASTING_S)


class Identities:
    def __init__(self) -> None:
        self.known: list[Identity] = []
        self._ids = itertools.count()

    @property
    def in_scene(self) -> list[Identity]:
        """Those who are in sight, or may be just behind something."""
        return [one for one in self.known if one.hidden_s < _BEHIND_S and not one.cut]

    def resize(self, old: Size, new: Size) -> None:
        """The picture has changed its size."""
        for one in self.known:
            centre, corner = rescale(one.roi.centre + np.array([0, one.roi.edge]), old, new)
            one.velocity *= abs(corner - centre) / one.roi.side
            one.roi = Roi(complex(centre), complex(corner - centre))

    def assign(self, faces: Sequence[Candidate], time_s: float) -> dict[Identity, int]:
        """Who is in a frame, as which of its faces. A half-covered face may be left out."""
        recent = {one: one.expected(time_s) for one in self.in_scene}
        rois = [face.roi for face in faces]
        faces = [
            replace(face, crowded=True)
            if _touching(face.roi, rois) > 1 or _touching(face.roi, recent.values()) > 1
            else face
            for face in faces
        ]

        present = self._match(faces)
        missed = [roi for one, roi in recent.items() if one not in present]
        for one, number in present.items():
            one.observe(faces[number])
        for number, face in enumerate(faces):
            doubtful = face.crowded and _touching(face.roi, missed)
            if number not in present.values() and not doubtful:
                present[self._newcomer(face)] = number

        for one in self.known:
            one.hidden_s = time_s - one.seen_s
        self.known = [one for one in self.known if one.hidden_s < _REMEMBERED_S]
        return present

    def _match(self, faces: Sequence[Candidate]) -> dict[Identity, int]:
        """The best pairs are settled first."""
        pairs = [(one.mismatch(f), one, n) for n, f in enumerate(faces) for one in self.known]
        matches: dict[Identity, int] = {}
        for mismatch, one, number in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < math.inf and one not in matches and number not in matches.values():
                matches[one] = number
        return matches

    def _newcomer(self, face: Candidate) -> Identity:
        one = Identity(
            next(self._ids),
            face.roi,
            usual=face.appearance,
            latest=face.appearance,
            latest_s=face.time_s,
            place=face.appearance[0],
            seen_s=face.time_s,
            seen_alone=not face.crowded,
            seen_plainly=face.sure and face.clear,
            views=deque([face.appearance], _VIEWS),
        )
        self.known.append(one)
        return one


def _new_share(elapsed_s: float, time_constant_s: float) -> float:
    """Of a new value in a running mean, so that the frame rate makes no difference."""
    return 1 - math.exp(-max(elapsed_s, 0) / time_constant_s)


def _touching(roi: Roi, others: Iterable[Roi]) -> int:
    return sum(roi.distance(other) < _TOUCHING for other in others)
