import cv2
import numpy as np
import pytest

from fer.demo.draw import Pose, draw_face
from fer.faces.crop import crop_face, crop_roi
from fer.faces.roi import as_complex, as_xy
from fer.faces.track import CROP_PX, FACE_PX
from fer.features.pictures import decode
from tests.faces.scenes import only_face, person, portrait, scene


def decoded_crop(rgb, method="eyes"):
    jpeg = crop_face(rgb, only_face(rgb).points, method)
    return decode([jpeg], FACE_PX, colour=True)[0].transpose(1, 2, 0).copy()


def stored(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("method", ["eyes", "nose"])
def test_the_middle_holds_the_level_face_from_brows_to_chin(method):
    crop = decoded_crop(portrait(x=0.35, roll_deg=20, scale=0.8), method)
    points = (only_face(crop).points - (CROP_PX - FACE_PX) / 2) / FACE_PX
    assert crop.shape == (CROP_PX, CROP_PX, 3)
    assert 0 < points[17:27, 1].min() < 0.15
    assert 0.85 < points[8, 1] < 1.05
    assert points[36, 1] == pytest.approx(points[45, 1], abs=0.02)
    assert points[33, 0] == pytest.approx(0.5, abs=0.02)


def test_colours_keep_their_order():
    crop, rgb = decoded_crop(portrait()), portrait()
    x, y = only_face(rgb).points[28].astype(int)
    assert crop[95, 140].tolist() == pytest.approx(rgb[y, x].tolist(), abs=12)


def test_nose_method_puts_the_nose_below_the_middle_of_the_eyes():
    points = only_face(portrait(yaw_deg=25)).points
    level = as_complex(points) / crop_roi(points, "nose").edge
    assert level[33].real == pytest.approx(level[[36, 45]].real.mean(), abs=1e-6)


@pytest.mark.parametrize("expression", ["happiness", "surprise", "anger"])
def test_an_expression_barely_moves_the_crop(expression):
    calm, moved = (
        crop_roi(only_face(draw_face(person(0), name)).points, "eyes")
        for name in ("neutral", expression)
    )
    assert moved.distance(calm) < 0.03
    assert moved.side == pytest.approx(calm.side, rel=0.05)


def test_a_face_at_the_edge_has_no_empty_corners():
    crop = decoded_crop(portrait(x=0.12, y=0.2, roll_deg=15))
    assert crop[[0, 0, -1, -1], [0, -1, 0, -1]].min() > 20


def test_a_small_gray_picture_gets_a_small_gray_crop():
    points = only_face(portrait()).points
    roi = crop_roi(points, "eyes").scaled(0.85)
    small = roi.cut(portrait(), 48)[..., [1, 1, 1]].copy()
    jpeg = crop_face(small, as_xy((as_complex(points) - roi.centre) / roi.edge * 48) + 23.5, "eyes")
    assert stored(jpeg).shape == (48, 48)
    assert len(jpeg) < 2000


@pytest.mark.parametrize("shrink", [1, 2.5, 3, 4.3])
@pytest.mark.parametrize("size_px", [32, 48, 224])
def test_crops_of_any_side_decode_to_the_same_picture(shrink, size_px):
    large = scene((0, Pose()), size_px=(1280, 720))
    points = only_face(large).points
    small = cv2.resize(large, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    jpeg = crop_face(small, (points + 0.5) / shrink - 0.5, "eyes")
    assert len(stored(jpeg)) <= min(CROP_PX, crop_roi(points, "eyes").side / shrink)
    first, second = decode([jpeg, crop_face(large, points, "eyes")], size_px, colour=True)
    assert abs(first.astype(int) - second).mean() < 5


def test_a_crop_can_be_enlarged_for_models_of_format_1():
    rgb = portrait()
    sides = [len(stored(crop_face(rgb, only_face(rgb).points, "eyes", flag))) for flag in (0, 1)]
    assert sides[0] < sides[1] == CROP_PX
