"""The face-alignment package: the S3FD detector and the FAN landmark network."""

from urllib.error import URLError

import numpy as np
from face_alignment import FaceAlignment, LandmarksType

from fer.faces.roi import Hit, Landmarks, Roi, as_complex, as_xy
from fer.runtime.device import pick_device
from fer.runtime.errors import FerError

_WINDOW_PX = 512
_PATCH_PX = 384
_PATCH_CONTEXT = 2.5  # FAN looks at about twice the face's box


class Fan:
    smallest_face = 0.05
    convincing = 0.5  # the package's own threshold
    sure = 0.9

    def __init__(self) -> None:
        try:
            self._package = FaceAlignment(
                LandmarksType.TWO_D, device=str(pick_device()), flip_input=False, compile=False
            )
        except URLError as error:
            raise FerError(
                f"face-alignment could not download its weights ({error.reason}). "
                "Check the connection, or set align.backend to facemesh."
            ) from error

    def detect(self, rgb: np.ndarray, window: Roi) -> list[Hit]:
        boxes = self._package.face_detector.detect_from_image(window.cut(rgb, _WINDOW_PX))
        rois = (_roi(box, window, _WINDOW_PX) for box in boxes)
        return [Hit(roi.centre, roi.edge) for roi in rois]

    def landmarks(self, rgb: np.ndarray, roi: Roi) -> Landmarks:
        """FAN draws a face on anything, so the detector says whether there is one."""
        context = roi.scaled(_PATCH_CONTEXT)
        patch = context.cut(rgb, _PATCH_PX)
        boxes = self._package.face_detector.detect_from_image(patch)
        near = [box for box in boxes if _roi(box, context, _PATCH_PX).distance(roi) < 0.5]
        expected = _PATCH_PX / 2 * (1 + np.array([-1, -1, 1, 1]) / _PATCH_CONTEXT)
        box = min(near, key=lambda box: abs(box[:4] - expected).sum(), default=expected)
        (points,) = self._package.get_landmarks_from_image(patch, detected_faces=[box])
        points = as_xy(context.to_picture(as_complex(points), _PATCH_PX))
        confidence = float(box[4]) if near else 0.0
        return Landmarks(points, _roi(box, context, _PATCH_PX), confidence)


def _roi(box: np.ndarray, window: Roi, size_px: int) -> Roi:
    corners = window.to_picture(as_complex(box[:4].reshape(2, 2)), size_px)
    return Roi.around(corners, window.edge)
