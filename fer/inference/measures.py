"""What a face does, under names that a study can report. docs/predict.md defines them."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from fer.faces.clip import Detection, TrackedFrame
from fer.faces.pose import head_pose
from fer.features.geometry import distances

_DISTANCES = {
    "brow_raise": ("mid_brow_to_eye", 1),
    "brow_lowering": ("inner_below_outer_brow", 1),
    "brow_gap": ("between_brows", 1),
    "eye_opening": ("between_lids", 1),
    "lip_corner_raise": ("corners_below_lip_line", -1),
    "mouth_width": ("between_lip_corners", 1),
    "mouth_opening": ("between_lips", 1),
}
POSE = ("yaw_deg", "pitch_deg", "roll_deg")
MEASURES = (*_DISTANCES, *POSE, "tracking_confidence")

# The landmarks never quite shut, so a blink is known by how suddenly the lids draw together.
_BLINK_SHARE, _BLINK_S = 0.8, 0.2  # of the widest opening, and within how long
_NARROWED_SHARE, _USUAL_S = 0.85, 3.0  # of the median opening, and over how long


def measure(detections: Sequence[Detection]) -> dict[str, float]:
    """Means over the frames in which the face is clear."""
    faces = [detection.face for detection in detections]
    means = {"tracking_confidence": np.mean([face.confidence for face in faces])}
    if len(points := np.array([face.points for face in faces if not face.unclear])):
        names, signs = zip(*_DISTANCES.values(), strict=True)
        values = np.hstack([distances(points, names) * signs, head_pose(points)]).mean(0)
        means |= dict(zip((*_DISTANCES, *POSE), values, strict=True))
    return {name: round(float(mean), 4) for name, mean in means.items()}


class BlinkCounter:
    """Give it one clip's frames, in order. It looks only back, so it works live too."""

    def __init__(self) -> None:
        self._openings: dict[int, deque[tuple[float, float]]] = defaultdict(deque)
        self._closed: set[int] = set()
        self._counts: Counter[int] = Counter()

    def count(self, frame: TrackedFrame) -> TrackedFrame:
        """The same frame, with each face's blinks so far."""
        for face, openings in list(self._openings.items()):
            while openings and openings[0][0] < frame.time_s - _USUAL_S:
                openings.popleft()
            if not openings:
                del self._openings[face]
        return replace(frame, detections=[*map(self._counted, frame.detections)])

    def _counted(self, detection: Detection) -> Detection:
        face = detection.face
        if not face.unclear:
            opening = distances(face.points[None], ("between_lids",)).item()
            (before := self._openings[face.id]).append((detection.time_s, opening))
            usual = median(earlier for _, earlier in before)
            widest = max(one for time_s, one in before if time_s >= detection.time_s - _BLINK_S)
            if opening > _NARROWED_SHARE * usual:
                self._closed.discard(face.id)
            elif opening < _BLINK_SHARE * widest and face.id not in self._closed:
                self._closed.add(face.id)
                self._counts[face.id] += 1
        return replace(detection, blinks=self._counts[face.id])
