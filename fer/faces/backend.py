"""What a face detector with a landmark network offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fer.faces.square import Square


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray  # (68, 2) float32, in iBUG order
    square: Square  # tight around the face: where to look in the next frame
    confidence: float  # on the backend's own scale; at 0 or below, the points are only a guess


class Backend(Protocol):
    smallest_face: float  # that `detect` finds, as a share of the window's side
    convincing: float  # the confidence that a new face needs; one that is followed needs only some

    def detect(self, rgb: np.ndarray, window: Square) -> list[Square]:
        """What may be faces in `window`, roughly upright in it, the likeliest first."""

    def landmarks(self, rgb: np.ndarray, square: Square) -> Landmarks:
        """Of the face that roughly fills `square`."""
