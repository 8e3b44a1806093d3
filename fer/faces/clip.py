"""From a clip's frames to its faces, and to its subject's track."""

import weakref
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from fer.faces.crop import LazyCrop
from fer.faces.detect import Backend, is_blank, load_backend, new_faces, whole_window
from fer.faces.identities import SAME, appearance_distance
from fer.faces.pose import head_frame, head_pose
from fer.faces.roi import as_complex, as_xy, rescale
from fer.faces.settings import AlignSettings
from fer.faces.track import LazyCrops, Track
from fer.faces.tracker import Face, Tracker
from fer.media.clips import Clip
from fer.media.decoder import read_apart
from fer.media.frame import Frame

_LARGEST_SIZE_RATIO = 1.5  # between two pieces of one person
_VOTING_FRAMES = 3  # the first ones with a face


@dataclass(frozen=True)
class Detection:
    frame: int
    time_s: float
    face: Face
    crop: LazyCrop
    # Prediction fills these in: the frame's duration, and this face's totals up to its end.
    duration_s: float = 0.0
    seen_s: float = 0.0
    blinks: int = 0


@dataclass(frozen=True)
class TrackedFrame:
    """A frame's faces."""

    number: int
    time_s: float
    detections: list[Detection]
    origin_s: float = 0.0  # as in Frame

    @property
    def end_s(self) -> float:
        """If it lasts as long as the frames before it did on average."""
        return self.time_s + self.time_s / max(self.number, 1)


@dataclass(frozen=True)
class AlignedClip:
    track: Track  # without rows if there is no face
    frames: int  # read, with or without a face
    duration_s: float  # 0 for a still


def align_clip(
    clip: Clip, settings: AlignSettings, cropped: bool = False, sideways: bool = False
) -> AlignedClip:
    """`cropped`: the pictures are face crops already. `sideways`: they may need a quarter turn."""
    tracked = [*map(Follower(settings, cropped).update, clip_frames(clip, settings, sideways))]
    subject = subject_detections(detections_by_id(tracked).values())
    return AlignedClip(as_track(subject), len(tracked), tracked[-1].end_s)


def clip_frames(clip: Clip, settings: AlignSettings, sideways: bool) -> Iterator[Frame]:
    return upright_frames(clip, load_backend(settings.backend)) if sideways else read_apart(clip)


class Follower:
    """Tracks one clip's faces, and gives each its crop."""

    def __init__(
        self, settings: AlignSettings, cropped: bool, held_bytes: int = 0, enlarge: bool = False
    ) -> None:
        """Crops are put off for the latest `held_bytes` of frames, in case nobody asks for them.

        `enlarge` is that of `crop_face`.
        """
        self._tracker, self._held_bytes = Tracker(settings, cropped), held_bytes
        self._crop = partial(LazyCrop, method=settings.method, enlarge=enlarge)
        self._put_off: deque[list[weakref.ref[LazyCrop]]] = deque()

    def update(self, frame: Frame) -> TrackedFrame:
        detections = [
            Detection(frame.number, frame.time_s, face, self._crop(frame.rgb, face.points))
            for face in self._tracker.update(frame)
        ]
        self._put_off.append([weakref.ref(detection.crop) for detection in detections])
        while len(self._put_off) * frame.rgb.nbytes > self._held_bytes:
            for reference in self._put_off.popleft():
                if still_wanted := reference():
                    still_wanted()
        return TrackedFrame(frame.number, frame.time_s, detections, frame.origin_s)


def detections_by_id(tracked: Iterable[TrackedFrame]) -> dict[int, list[Detection]]:
    by_id = defaultdict(list)
    for frame in tracked:
        for detection in frame.detections:
            by_id[detection.face.id].append(detection)
    return by_id


class _Piece:
    """The detections of one id."""

    def __init__(self, detections: list[Detection]) -> None:
        self.detections = detections
        self.frames = {detection.frame for detection in detections}
        self.appearance = np.mean([detection.face.appearance for detection in detections], axis=0)
        points = as_track(detections).points
        sizes = abs(head_frame(points)[1])
        self.size = np.median(sizes)
        self.prominence = np.sum((sizes * np.cos(np.radians(head_pose(points)[:, 0]))) ** 2)

    def resembles(self, other: _Piece) -> bool:
        smaller, larger = sorted([self.size, other.size])
        similar_size = larger <= _LARGEST_SIZE_RATIO * smaller
        return similar_size and appearance_distance(self.appearance, other.appearance) < SAME


def subject_detections(detections_by_id: Iterable[list[Detection]]) -> list[Detection]:
    """The face that is largest, most frontal and there longest, also from before it was lost."""
    pieces = sorted(map(_Piece, detections_by_id), key=lambda piece: -piece.prominence)
    frames: set[int] = set()
    detections = []
    for piece in pieces:
        if piece is pieces[0] or (frames.isdisjoint(piece.frames) and piece.resembles(pieces[0])):
            frames |= piece.frames
            detections += piece.detections
    return sorted(detections, key=lambda detection: detection.frame)


def as_track(detections: list[Detection]) -> Track:
    faces = [detection.face for detection in detections]
    points = [_rescaled(face.points, face, faces[0]) for face in faces]
    boxes = [_rescaled(face.box.reshape(2, 2), face, faces[0]) for face in faces]
    return Track(
        frames=np.array([detection.frame for detection in detections], np.int32),
        times_s=np.array([detection.time_s for detection in detections], np.float64),
        boxes=np.array(boxes, np.float32).reshape(-1, 4),
        points=np.array(points, np.float32).reshape(-1, 68, 2),
        crops=LazyCrops([detection.crop for detection in detections]),
        unclear=np.array([face.unclear for face in faces], np.uint8),
    )


def _rescaled(points: np.ndarray, face: Face, first: Face) -> np.ndarray:
    """So that a picture which changes its size does not read as a head which moves."""
    if face.frame_size == first.frame_size:
        return points
    return as_xy(rescale(as_complex(points), face.frame_size, first.frame_size))


def upright_frames(clip: Clip, backend: Backend) -> Iterator[Frame]:
    """The clip's frames, in the quarter turn in which the backend is surest of a face."""
    frames = (frame for frame in read_apart(clip) if not is_blank(frame.rgb))
    votes = ([_sureness(backend, _turned(frame, k).rgb) for k in range(4)] for frame in frames)
    totals = np.zeros(4)
    for vote in islice(filter(any, votes), _VOTING_FRAMES):
        totals += vote
    return (_turned(frame, int(totals.argmax())) for frame in read_apart(clip))


def _turned(frame: Frame, turns: int) -> Frame:
    return replace(frame, rgb=np.ascontiguousarray(np.rot90(frame.rgb, turns)))


def _sureness(backend: Backend, rgb: np.ndarray) -> float:
    """A face that is found although it lies on its side counts by the cosine of its roll."""
    faces = new_faces(backend, rgb, whole_window(rgb))
    return max([0.0, *(one.confidence * one.roi.edge.real / one.roi.side for one in faces)])
