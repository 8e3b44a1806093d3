import cv2
import numpy as np
import pytest

from fer.faces.crop import crop_face
from fer.models.hybrid.closeup import close_up


@pytest.mark.parametrize("method", ["eyes", "nose"])
def test_a_squeezed_face_has_its_mouth_corner_in_the_same_place(surprise, method):
    def corner(squeeze):
        points = surprise.points[0] * (2 * squeeze, 2)
        picture = np.zeros((480, 640, 3), np.uint8)
        cv2.circle(picture, points[48].round().astype(int).tolist(), 3, (255, 0, 0), -1)
        red = close_up(crop_face(picture, points, method), points, 112)[0]
        return np.argwhere(red > 128).mean(0)

    assert corner(0.7) == pytest.approx(corner(1), abs=1.5)
    row, column = corner(1) / 140
    assert 0.55 < row < 0.8
    assert 0.25 < column < 0.45
