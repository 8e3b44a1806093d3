"""Finding faces in one picture: the backends, where they search, and which hits count."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from fer.faces.roi import Hit, Landmarks, Roi
from fer.faces.settings import BackendName
from fer.runtime.errors import require_full_install

_ROOM = 1.6  # a face that fills the picture is found only with some room around it
_TILES_FROM_PX = 48  # tiles are searched if the whole picture hides faces of this size
_TILES_FOR_CROWDS_FROM_PX = 24  # or of this size, unless it shows a close-up
_CLOSE_UP = 0.12  # of the whole window's side
_TILE_SHARE = 1 / 3
_SETTLED = 0.1  # sides; a face that ends up further off centre than this is fitted again
_MOST_FITS = 3
_SAME_FACE = 0.35  # sides between the centres of two fits
_SAME_HEAD = 0.6  # a fit on a known face's forehead or cheek lies nearer than this
_SAME_HEAD_IF_UNSURE = 1.0
_VAGUE = 0.08  # of its window. From a smaller hit, a fit can settle on the forehead
_SURROUNDINGS = 5  # sides
_BLANK_RANGE = 12  # gray levels
_TYPICAL_CROP = 0.9  # the face's share of a ready-made crop
_SMALLEST_CROP = 0.6


class Backend(Protocol):
    smallest_face: float  # that `detect` finds, as a share of the window's side
    convincing: float  # the confidence that a new face needs; one that is followed needs only some
    sure: float  # the confidence that an upright face in plain view has

    def detect(self, rgb: np.ndarray, window: Roi) -> list[Hit]:
        """What may be faces in `window`, roughly upright in it, the likeliest first."""

    def landmarks(self, rgb: np.ndarray, roi: Roi) -> Landmarks:
        """Of the face that roughly fills `roi`."""


@cache
def load_backend(name: BackendName) -> Backend:
    """One per process, for any number of threads. It keeps nothing from one call to the next."""
    if name == "fan":
        require_full_install("the fan backend")
        from fer.faces.fan import Fan  # brings torch, which `facemesh` workers do without

        return Fan()
    from fer.faces.facemesh import FaceMesh

    return FaceMesh()


def whole_window(rgb: np.ndarray) -> Roi:
    picture = Roi.of_picture(rgb)
    return Roi(picture.centre, max(picture.side, _ROOM * min(rgb.shape[:2])))


def surroundings(face: Roi) -> Roi:
    return Roi(face.centre, face.side * _SURROUNDINGS)


def tile_windows(rgb: np.ndarray, smallest_face: float, found: Sequence[Landmarks]) -> list[Roi]:
    """They overlap so far that a face too small for `whole_window` is whole in one of them."""
    whole = whole_window(rgb).side
    overlap, side = whole * smallest_face, whole * _TILE_SHARE
    close_up = any(face.roi.side > _CLOSE_UP * whole for face in found)
    if overlap <= (_TILES_FROM_PX if close_up else _TILES_FOR_CROWDS_FROM_PX):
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
    backend: Backend,
    rgb: np.ndarray,
    window: Roi,
    known: Sequence[Landmarks] = (),
    hasty: bool = False,
) -> Iterator[Landmarks]:
    """The faces in `window` apart from the `known` ones. `hasty` skips small, faint hits."""
    found = list(known)
    for hit in backend.detect(rgb, window):
        if not is_new(hit, found):
            continue
        if hit.side < _VAGUE * window.side:
            if hasty and not hit.certain:
                continue
            closer = backend.detect(rgb, surroundings(hit))
            hit = next((one for one in closer if one.distance(hit) < 1), hit)
        face = fit_face(backend, rgb, hit)
        if face and face.confidence < backend.sure:
            face = _turned_over(backend, rgb, face)
        if face and (hit.certain or face.confidence >= backend.convincing):
            apart = _SAME_HEAD if face.confidence >= backend.sure else _SAME_HEAD_IF_UNSURE
            if is_new(face.roi, found, apart):
                found.append(face)
                yield face


def _turned_over(backend: Backend, rgb: np.ndarray, face: Landmarks) -> Landmarks:
    """The network sees a doubtful upright face in one that is upside down: eyes in the mouth."""
    turned = fit_face(backend, rgb, face.roi.scaled(-1))
    return turned if turned and turned.confidence >= backend.sure else face


def is_new(roi: Roi, faces: Iterable[Landmarks], apart: float = _SAME_FACE) -> bool:
    return all(roi.distance(face.roi) > apart for face in faces)


def fit_cropped_face(backend: Backend, rgb: np.ndarray) -> Landmarks | None:
    """The user says that `rgb` is a face, so only a blank picture goes without landmarks."""
    if is_blank(rgb):
        return None
    expected = Roi.of_picture(rgb).scaled(_TYPICAL_CROP)
    face = (
        fit_face(backend, rgb, expected)
        or next(new_faces(backend, rgb, whole_window(rgb)), None)
        or backend.landmarks(rgb, expected)
    )
    return face if face.confidence >= backend.convincing else _turned_over(backend, rgb, face)


def is_face_crop(backend: Backend, rgb: np.ndarray) -> bool | None:
    """Whether a picture that nobody vouches for is one face and little else; None without a face.

    The detector goes first: a fit that starts from the whole of a portrait ends too large.
    """
    face = next(new_faces(backend, rgb, whole_window(rgb)), None) or fit_cropped_face(backend, rgb)
    if face is None or face.confidence < backend.convincing:
        return None
    return face.roi.side >= _SMALLEST_CROP * max(rgb.shape[:2])


def is_blank(rgb: np.ndarray) -> bool:
    return bool(np.ptp(rgb[::4, ::4, 1]) < _BLANK_RANGE)
