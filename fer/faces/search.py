"""Where the detector looks, and turning its hits into landmarks."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from fer.faces.backend import Backend, Landmarks
from fer.faces.square import Square

_ROOM = 1.6  # a face that fills the picture is found only with some room around it
_TILES_FROM_PX = 48  # tiles are searched if the whole picture hides faces of this size
_TILE_SHARE = 1 / 3
_SETTLED = 0.1  # sides; a face that ends up further off centre than this is fitted again
_MOST_FITS = 3
_SAME_FACE = 0.35  # sides between the centres of two fits
_BLANK_RANGE = 12  # gray levels
_TYPICAL_CROP = 0.9  # the face's share of a ready-made crop
_SMALLEST_CROP = 0.6


def whole_window(rgb: np.ndarray) -> Square:
    picture = Square.of_picture(rgb)
    return Square(picture.centre, max(picture.side, _ROOM * min(rgb.shape[:2])))


def tile_windows(rgb: np.ndarray, smallest_face: float) -> list[Square]:
    """They overlap so far that a face too small for `whole_window` is whole in one of them."""
    whole = whole_window(rgb).side
    overlap, side = whole * smallest_face, whole * _TILE_SHARE
    if overlap <= _TILES_FROM_PX:
        return []

    def middles(length: int) -> np.ndarray:
        count = math.ceil((length - overlap) / (side - overlap))
        return np.linspace(side / 2, length - side / 2, max(count, 1))

    height, width = rgb.shape[:2]
    return [Square(complex(x, y), side) for y in middles(height) for x in middles(width)]


def fit_face(backend: Backend, rgb: np.ndarray, square: Square) -> Landmarks | None:
    """The face at about `square`, if there is one."""
    for _ in range(_MOST_FITS):
        face = backend.landmarks(rgb, square)
        if face.confidence <= 0:
            return None
        change = max(face.square.distance(square), abs(face.square.edge / square.edge - 1))
        square = face.square
        if change < _SETTLED:
            break
    height, width = rgb.shape[:2]
    return face if 0 <= square.centre.real < width and 0 <= square.centre.imag < height else None


def new_faces(
    backend: Backend, rgb: np.ndarray, window: Square, known: Sequence[Landmarks] = ()
) -> Iterator[Landmarks]:
    """The faces in `window` apart from the `known` ones."""
    found = list(known)
    for hit in backend.detect(rgb, window):
        face = fit_face(backend, rgb, hit) if is_new(hit, found) else None
        if face and face.confidence >= backend.convincing and is_new(face.square, found):
            found.append(face)
            yield face


def is_new(square: Square, faces: Sequence[Landmarks]) -> bool:
    return all(square.distance(face.square) > _SAME_FACE for face in faces)


def fit_cropped_face(backend: Backend, rgb: np.ndarray) -> Landmarks | None:
    """The user says that `rgb` is a face, so only a blank picture goes without landmarks."""
    if is_blank(rgb):
        return None
    expected = Square.of_picture(rgb).scaled(_TYPICAL_CROP)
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
    return face.square.side >= _SMALLEST_CROP * max(rgb.shape[:2])


def is_blank(rgb: np.ndarray) -> bool:
    return bool(np.ptp(rgb[::4, ::4, 1]) < _BLANK_RANGE)
