"""Which of a clip's faces its label is about."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fer.faces.crop import LazyCrop
from fer.faces.geometry import head_frame
from fer.faces.look import UNLIKE, look_distance
from fer.faces.pose import head_pose
from fer.faces.track import LazyCrops, Track
from fer.faces.tracker import Face

_LARGEST_SIZE_RATIO = 1.5  # between two pieces of one person


@dataclass(frozen=True)
class Sighting:
    frame: int
    time_s: float
    face: Face
    crop: LazyCrop


class _Piece:
    """The sightings of one id."""

    def __init__(self, sightings: list[Sighting]) -> None:
        self.sightings = sightings
        self.frames = {sighting.frame for sighting in sightings}
        self.look = np.mean([sighting.face.look for sighting in sightings], axis=0)
        points = np.array([sighting.face.points for sighting in sightings])
        sizes = abs(head_frame(points)[1])
        self.size = np.median(sizes)
        self.prominence = np.sum((sizes * np.cos(np.radians(head_pose(points)[:, 0]))) ** 2)

    def resembles(self, other: _Piece) -> bool:
        smaller, larger = sorted([self.size, other.size])
        similar_size = larger <= _LARGEST_SIZE_RATIO * smaller
        return similar_size and look_distance(self.look, other.look) < UNLIKE


def subject_sightings(sightings_by_id: Iterable[list[Sighting]]) -> list[Sighting]:
    """The face that is largest, most frontal and there longest, also from before it was lost."""
    pieces = sorted(map(_Piece, sightings_by_id), key=lambda piece: -piece.prominence)
    frames: set[int] = set()
    sightings = []
    for piece in pieces:
        if piece is pieces[0] or (frames.isdisjoint(piece.frames) and piece.resembles(pieces[0])):
            frames |= piece.frames
            sightings += piece.sightings
    return sorted(sightings, key=lambda sighting: sighting.frame)


def as_track(sightings: list[Sighting]) -> Track:
    faces = [sighting.face for sighting in sightings]
    return Track(
        frames=np.array([sighting.frame for sighting in sightings], np.int32),
        times_s=np.array([sighting.time_s for sighting in sightings], np.float64),
        boxes=np.array([face.box for face in faces], np.float32).reshape(-1, 4),
        points=np.array([face.points for face in faces], np.float32).reshape(-1, 68, 2),
        crops=LazyCrops([sighting.crop for sighting in sightings]),
    )
