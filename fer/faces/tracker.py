"""Every face in a stream of frames, for training and prediction alike."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fer.faces.detect import (
    fit_cropped_face,
    fit_face,
    is_blank,
    is_new,
    load_backend,
    new_faces,
    tile_windows,
    whole_window,
)
from fer.faces.identities import Identities, Identity, appearance_of
from fer.faces.roi import Landmarks, Roi
from fer.faces.settings import AlignSettings
from fer.media.frame import Frame

# While every face is followed, the detector only looks for newcomers, and rarely.
_WHOLE_EVERY_FRAMES = 30
_WHOLE_EVERY_FRAMES_WHILE_HIDDEN = 5
_TILE_EVERY_FRAMES = 8
_MISSED_S = 1.0  # for this long after a face is lost, its surroundings are searched in every frame
_SURROUNDINGS = 5


@dataclass(frozen=True)
class Face:
    id: int  # from 0, in order of appearance
    points: np.ndarray  # (68, 2) float32
    box: np.ndarray  # (4,) float32: left, top, right, bottom of the points, within the frame
    appearance: np.ndarray


class Tracker:
    """Give it the frames of one clip, in order. With `cropped`, each frame is one face."""

    def __init__(self, settings: AlignSettings, cropped: bool = False) -> None:
        self._backend = load_backend(settings.backend)
        self._cropped = cropped
        self._identities = Identities()
        self._visible: list[Identity] = []
        self._frame_count = itertools.count()
        self._tile = itertools.count()

    def update(self, frame: Frame) -> list[Face]:
        """The faces in `frame`, by id."""
        if self._cropped:
            fit = fit_cropped_face(self._backend, frame.rgb)
            return [_face(0, fit, appearance_of(frame.rgb, fit.roi), frame)] if fit else []
        fits = self._find(frame)
        appearances = [appearance_of(frame.rgb, fit.roi) for fit in fits]
        present = self._identities.assign([fit.roi for fit in fits], appearances, frame.time_s)
        self._visible = list(present)
        faces = [_face(one.id, fits[n], appearances[n], frame) for one, n in present.items()]
        return sorted(faces, key=lambda face: face.id)

    def _find(self, frame: Frame) -> list[Landmarks]:
        fits: list[Landmarks] = []
        for identity in self._visible:
            fit = fit_face(self._backend, frame.rgb, identity.expected(frame.time_s))
            if fit and is_new(fit.roi, fits):
                fits.append(fit)
        if fits or not is_blank(frame.rgb):
            for window in self._windows(frame, len(fits)):
                fits += new_faces(self._backend, frame.rgb, window, fits)
        return fits

    def _windows(self, frame: Frame, followed: int) -> Iterator[Roi]:
        """Where the detector looks in this frame, into which `followed` faces were followed."""
        count = next(self._frame_count)
        hidden = [identity for identity in self._identities.known if identity.hidden_s]
        whole_every = _WHOLE_EVERY_FRAMES_WHILE_HIDDEN if hidden else _WHOLE_EVERY_FRAMES
        if count % whole_every == 0 or followed < max(len(self._visible), 1):
            yield whole_window(frame.rgb)
        if count % _TILE_EVERY_FRAMES == 0 or not followed:
            tiles = tile_windows(frame.rgb, self._backend.smallest_face)
            yield from tiles if count == 0 or not tiles else [tiles[next(self._tile) % len(tiles)]]
        for identity in hidden:
            if identity.hidden_s < _MISSED_S:
                expected = identity.expected(frame.time_s)
                yield Roi(expected.centre, expected.side * _SURROUNDINGS)


def _face(face_id: int, fit: Landmarks, appearance: np.ndarray, frame: Frame) -> Face:
    height, width = frame.rgb.shape[:2]
    corners = np.array([fit.points.min(axis=0), fit.points.max(axis=0)])
    box = corners.clip(0, np.array([width, height], np.float32)).ravel()
    return Face(face_id, fit.points, box, appearance)
