"""Every face in a stream of frames, for training and prediction alike."""

import math
from dataclasses import dataclass
from itertools import zip_longest

import cv2
import numpy as np

from fer.faces.detect import (
    fit_cropped_face,
    fit_face,
    is_blank,
    is_new,
    load_backend,
    new_faces,
    surroundings,
    tile_windows,
    whole_window,
)
from fer.faces.identities import Candidate, Identities, Identity, appearance_of
from fer.faces.quality import Unclear, judge
from fer.faces.roi import Landmarks, Roi, Size, size_of
from fer.faces.settings import AlignSettings
from fer.media.frame import Frame

_MISSED_S = 1.0  # for this long after a face is lost, its surroundings are searched in every frame
_MOST_MISSED = 4  # a cut can take a whole crowd away
_EXPECTED_BACK_S = 5.0
_VERDICT_HOLDS_S = 0.2  # unless there is a cut, or the network's confidence crosses `sure`
_SLACK_S = 1e-6  # for the rounding of times
_SCENE_PX = 24
_STIR = 24  # gray levels by which a cell of the scene changes when someone enters it


@dataclass(frozen=True)
class Face:
    id: int  # from 0, in order of appearance
    points: np.ndarray  # (68, 2) float32
    box: np.ndarray  # (4,) float32: left, top, right, bottom of the points, within the frame
    appearance: np.ndarray
    unclear: Unclear
    confidence: float  # of the landmark network: from 0, up to 1 where it is sure
    frame_size: Size


@dataclass(frozen=True)
class _Verdict:
    unclear: Unclear
    sure: bool
    time_s: float


@dataclass
class _Schedule:
    """Says when a search is due: rarely while all is calm, sooner once something has happened."""

    calm_s: float
    alert_s: float = 0.0
    _done_s: float = -math.inf
    _alert: bool = False

    def is_due(self, time_s: float, alert: bool = False, at_once: bool = False) -> bool:
        self._alert |= alert
        wait_s = self.alert_s if self._alert else self.calm_s
        if due := at_once or time_s - self._done_s > wait_s - _SLACK_S:
            self._done_s, self._alert = time_s, False
        return due


class Tracker:
    """Give it the frames of one clip, in order. With `cropped`, each frame is one face."""

    def __init__(self, settings: AlignSettings, cropped: bool = False) -> None:
        self._backend = load_backend(settings.backend)
        self._cropped = cropped
        self._identities = Identities()
        self._visible: dict[Identity, _Verdict] = {}
        self._scene: np.ndarray | None = None
        self._size: Size | None = None
        self._glance = _Schedule(calm_s=0.5)
        self._whole = _Schedule(calm_s=3.0, alert_s=0.25)
        self._tiles = _Schedule(calm_s=2.0, alert_s=0.5)
        self._upside_down = _Schedule(calm_s=0.5)

    def update(self, frame: Frame) -> list[Face]:
        """The faces in `frame`, by id."""
        rgb = frame.rgb
        if self._cropped:
            fit = fit_cropped_face(self._backend, rgb)
            if not fit:
                return []
            # A tight crop hides the head's outline, which is enough to make the network unsure.
            unclear = judge(rgb, fit.points, unsure=False)
            return [self._face(0, fit, appearance_of(rgb, fit.roi), unclear, rgb)]
        if self._size and self._size != size_of(rgb):
            self._identities.resize(self._size, size_of(rgb))
        self._size = size_of(rgb)
        cuts = [one.sees_cut(rgb, frame.time_s) for one in self._identities.in_scene]

        followed = self._follow(frame)
        fits = list(followed.values())
        if fits or not is_blank(rgb):
            self._search(frame, fits, any(cuts))
        verdicts = [self._verdict(frame, fit, one) for fit, one in zip_longest(fits, followed)]
        candidates = [
            Candidate(fit.roi, appearance_of(rgb, fit.roi), frame.time_s, one.sure, not one.unclear)
            for fit, one in zip(fits, verdicts, strict=True)
        ]
        present = self._identities.assign(candidates, frame.time_s)
        self._visible = {one: verdicts[n] for one, n in present.items()}
        faces = [
            self._face(one.id, fits[n], candidates[n].appearance, verdicts[n].unclear, rgb)
            for one, n in present.items()
        ]
        return sorted(faces, key=lambda face: face.id)

    def _follow(self, frame: Frame) -> dict[Identity, Landmarks]:
        fits: dict[Identity, Landmarks] = {}
        for identity in self._visible:
            fit = fit_face(self._backend, frame.rgb, identity.expected(frame.time_s))
            # After a cut, what lies in the old place has to convince as any new face does.
            least = self._backend.convincing if identity.cut else 0
            if fit and fit.confidence >= least and is_new(fit.roi, fits.values()):
                fits[identity] = fit
        return fits

    def _search(self, frame: Frame, fits: list[Landmarks], cut: bool) -> None:
        """Adds to the faces that were followed those that the detector finds."""
        rgb, time_s, followed = frame.rgb, frame.time_s, len(fits)

        def search(window: Roi, hasty: bool = False) -> None:
            fits.extend(new_faces(self._backend, rgb, window, fits, hasty))

        whole = whole_window(rgb)
        lost = cut or followed < len(self._visible)
        upset = lost or not followed
        missing = any(0 < one.hidden_s < _EXPECTED_BACK_S for one in self._identities.known)
        stirred = self._glance.is_due(time_s) and self._has_stirred(rgb, fits)
        if self._whole.is_due(time_s, missing or stirred or upset, at_once=lost):
            search(whole)
        elif not followed:  # in every frame, so clutter must not cost a closer look each time
            search(whole, hasty=True)
        missed = [one for one in self._identities.known if 0 < one.hidden_s < _MISSED_S]
        for identity in missed[:_MOST_MISSED]:
            if not identity.cut or is_new(identity.roi, fits):  # or someone has taken the place
                search(surroundings(identity.expected(time_s)))
        if self._tiles.is_due(time_s, upset or len(fits) > followed > 0):
            for tile in tile_windows(rgb, self._backend.smallest_face, fits):
                search(tile)
        if not fits and self._upside_down.is_due(time_s):
            search(whole.scaled(-1))

    def _has_stirred(self, rgb: np.ndarray, fits: list[Landmarks]) -> bool:
        """Whether the picture has changed since the last glance, beside the known people."""
        picture = Roi.of_picture(rgb)
        before, self._scene = self._scene, picture.thumbnail(rgb, _SCENE_PX)
        if before is None:
            return False
        rows, columns = np.nonzero(cv2.absdiff(before, self._scene).max(axis=2) > _STIR)
        places = picture.to_picture(columns + 1j * rows, _SCENE_PX)
        for fit in fits:
            offsets = (places - fit.roi.centre) / fit.roi.side
            on_head_or_body = (abs(offsets) < 1) | (offsets.imag > abs(offsets.real) / 2 + 0.2)
            places = places[~(on_head_or_body & (abs(offsets) < 2))]
        return len(places) > 0

    def _verdict(self, frame: Frame, fit: Landmarks, followed: Identity | None) -> _Verdict:
        sure = fit.confidence >= self._backend.sure
        if followed and not followed.cut:
            last = self._visible[followed]
            if last.sure == sure and frame.time_s - last.time_s < _VERDICT_HOLDS_S - _SLACK_S:
                return last
        return _Verdict(judge(frame.rgb, fit.points, unsure=not sure), sure, frame.time_s)

    def _face(
        self, id: int, fit: Landmarks, appearance: np.ndarray, unclear: Unclear, rgb: np.ndarray
    ) -> Face:
        corners = np.array([fit.points.min(axis=0), fit.points.max(axis=0)])
        box = corners.clip(0, np.array(size_of(rgb), np.float32)).ravel()
        confidence = min(max(fit.confidence / self._backend.sure, 0), 1)
        return Face(id, fit.points, box, appearance, unclear, confidence, size_of(rgb))
