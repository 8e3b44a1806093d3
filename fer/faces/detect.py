"""Finding faces in one picture: the backends, where they search, and which hits count."""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from fer.faces.roi import Landmarks, Roi
from fer.faces.settings import BackendName

_ROOM = 1.6  # a face that fills the picture is found only with some room around it
_TILES_FROM_PX = 48  # tiles are searched if the whole picture hides faces of this size
_TILE_SHARE = 1 / 3
_SETTLED = 0.1  # sides; a face that ends up further off centre than this is fitted again
_MOST_FITS = 3
_SAME_FACE = 0.35  # sides between the centres of two fits
_BLANK_RANGE = 12  # gray levels
_TYPICAL_CROP = 0.9  # the face's share of a ready-made crop
_SMALLEST_CROP = 0.6


class Backend(Protocol):
    smallest_face: float  # that `detect` finds, as a share of the window's side
    convincing: float  # the confidence that a new face needs; one that is followed needs only some

    def detect(self, rgb: np.ndarray, window: Roi) -> list[Roi]:
        """What may be faces in `window`, roughly upright in it, the likeliest first."""

    def landmarks(self, rgb: np.ndarray, roi: Roi) -> Landmarks:
        """Of the face that roughly fills `roi`."""


@cache
def load_backend(name: BackendName) -> Backend:
    """One per process, for one thread. It keeps nothing from one call to the next."""
    if name == "fan":
        from fer.faces.fan import Fan  # brings torch, which `facemesh` workers do without

        return Fan()
    from fer.faces.facemesh import FaceMesh

    return FaceMesh()


def whole_window(rgb: np.ndarray) -> Roi:
    picture = Roi.of_picture(rgb)
    return Roi(picture.centre, max(picture.side, _ROOM * min(rgb.shape[:2])))


def tile_windows(rgb: np.ndarray, smallest_face: float) -> list[Roi]:
    """They overlap so far that a face too small for `whole_window` is whole in one of them."""
    whole = whole_window(rgb).side
    overlap, side = whole * smallest_face, whole * _TILE_SHARE
    if overlap <= _TILES_FROM_PX:
        return []

    def middles(length: int) -> np.ndarray:
        count = math.ceil((length - overlap) / (side - overlap))
        return np.linspace(side / 2, length - side / 2, max(count, 1))

    height, width = rgb.shape[:2]
    return [Roi(complex(x, y), side) for y in middles(height) for x in middles(width)]


def fit_face(backend: Backend, rgb: np.ndarray, roi: Roi) -> Landmarks | None:
    """The face at about `roi`, if there is one."""
    for _ in range(_MOST_FITS):
        face = backend.landmarks(rgb, roi)
        if face.confidence <= 0:
            return None
        change = max(face.roi.distance(roi), abs(face.roi.edge / roi.edge - 1))
        roi = face.roi
        if change < _SETTLED:
            break
    height, width = rgb.shape[:2]
    return face if 0 <= roi.centre.real < width and 0 <= roi.centre.imag < height else None


def new_faces(
    backend: Backend, rgb: np.ndarray, window: Roi, known: Sequence[Landmarks] = ()
) -> Iterator[Landmarks]:
    """The faces in `window` apart from the `known` ones."""
    found = list(known)
    for hit in backend.detect(rgb, window):
        face = fit_face(backend, rgb, hit) if is_new(hit, found) else None
        if face and face.confidence >= backend.convincing and is_new(face.roi, found):
            found.append(face)
            yield face


def is_new(roi: Roi, faces: Sequence[Landmarks]) -> bool:
    return all(roi.distance(face.roi) > _SAME_FACE for face in faces)


def fit_cropped_face(backend: Backend, rgb: np.ndarray) -> Landmarks | None:
    """The user says that `rgb` is a face, so only a blank picture goes without landmarks."""
    if is_blank(rgb):
        return None
    expected = Roi.of_picture(rgb).scaled(_TYPICAL_CROP)
    return (
        fit_face(backend, rgb, expected)
        or next(new_faces(backend, rgb, whole_window(rgb)), None)
        or backend.landmarks(rgb, expected)
    )


def is_face_crop(backend: Backend, rgb: np.ndarray) -> bool:
    """Whether a picture that nobody vouches for is one face and little else."""
    face = fit_cropped_face(backend, rgb)
    if face is None or face.confidence < backend.convincing:
        return False
    return face.roi.side >= _SMALLEST_CROP * max(rgb.shape[:2])


def is_blank(rgb: np.ndarray) -> bool:
    return bool(np.ptp(rgb[::4, ::4, 1]) < _BLANK_RANGE)
