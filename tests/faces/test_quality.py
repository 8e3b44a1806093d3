import cv2
import numpy as np
import pytest

from fer.demo.draw import Pose, draw_face
from fer.faces.clip import align_clip
from fer.faces.quality import Unclear, commonest_cause
from fer.faces.track import Track
from tests.faces.scenes import SETTINGS, only_face, person, portrait, resized, track, video


def masked(rgb, colour=(150, 190, 215)):
    points = only_face(rgb).points[[*range(1, 16), 29]]
    return cv2.fillPoly(rgb.copy(), [points.astype(np.int32)], colour)


def behind_a_hand(rgb):
    points = only_face(rgb).points
    x, y = points[28].astype(int)
    return cv2.ellipse(rgb.copy(), (points[48:].mean(0), (90, 64), 20), rgb[y, x].tolist(), -1)


@pytest.mark.parametrize("factor", [0.6, 3])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda rgb: rgb, Unclear.NO),
        (lambda rgb: rgb // 2, Unclear.NO),
        (lambda rgb: rgb // 8, Unclear.DARK),
        (lambda rgb: cv2.GaussianBlur(rgb, (0, 0), 6), Unclear.BLURRED),
        (lambda rgb: rgb[::-1, ::-1].copy(), Unclear.UPSIDE_DOWN),
        (masked, Unclear.COVERED),
        (lambda rgb: masked(rgb, (25, 25, 25)), Unclear.COVERED),
        (behind_a_hand, Unclear.COVERED),
    ],
)
def test_the_cause_is_named_at_any_resolution(spoil, cause, factor):
    assert only_face(resized(spoil(portrait(1)), factor)).unclear == cause


def test_a_tiny_face_is_too_small():
    assert only_face(resized(portrait(), 0.15)).unclear == Unclear.SMALL


def test_drawn_faces_are_clear():
    expressions = "neutral", "anger", "happiness", "sadness", "surprise", "fear"
    for seed in range(30):
        pose = Pose(yaw_deg=seed - 15, roll_deg=10 - seed % 20)
        assert not only_face(draw_face(person(seed), expressions[seed % 6], pose=pose)).unclear


def test_a_mask_counts_from_the_frame_in_which_it_is_put_on():
    found = track([portrait()] * 2 + [masked(portrait())] * 2)
    assert [face.id for (face,) in found] == [0] * 4
    assert [bool(face.unclear) for (face,) in found] == [False, False, True, True]


def test_causes_are_stored_with_the_track_and_older_tracks_are_clear(tmp_path):
    clip = video(tmp_path / "a.mp4", [portrait()] * 3 + [masked(portrait())] * 2)
    arrays = align_clip(clip, SETTINGS).track.to_arrays()
    stored = Track.from_arrays(arrays.__getitem__)
    assert stored.take([0, 4]).unclear.tolist() == [Unclear.NO, Unclear.COVERED]
    assert commonest_cause(stored.unclear) == "the face is covered"
    del arrays["unclear"]
    older = Track.from_arrays(arrays.__getitem__)
    assert (older.unclear.tolist(), commonest_cause(older.unclear)) == ([0] * 5, "")
