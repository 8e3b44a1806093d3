import cv2
import numpy as np
import pandas as pd
import pytest

from fer.demo.draw import Pose
from fer.faces.clip import Follower, align_clip, as_track, detections_by_id, subject_detections
from fer.faces.crop import crop_roi
from fer.faces.roi import as_complex
from fer.faces.track import Track
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame
from tests.faces.scenes import BLACK, SETTINGS, middle_x, only_face, portrait, scene, video


def still(path, picture):
    cv2.imwrite(str(path), picture)
    return Clip(path)


def test_only_frames_with_the_face_have_rows(tmp_path):
    clip = video(tmp_path / "a.mp4", [BLACK] * 2 + [portrait()] * 3 + [BLACK, portrait()])
    aligned = align_clip(clip, SETTINGS)
    assert aligned.track.frames.tolist() == [2, 3, 4, 6]
    assert aligned.track.times_s == pytest.approx([0.08, 0.12, 0.16, 0.24])
    assert (aligned.frames, aligned.duration_s) == (7, pytest.approx(0.28))


@pytest.mark.parametrize("sideways", [False, True])
def test_a_faceless_clip_has_an_empty_track_that_can_be_stored(tmp_path, sideways):
    aligned = align_clip(video(tmp_path / "a.mp4", [scene()] * 3), SETTINGS, sideways=sideways)
    stored = Track.from_arrays(aligned.track.to_arrays().__getitem__)
    assert (aligned.frames, len(stored), list(stored.crops)) == (3, 0, [])


def test_a_bystander_is_not_the_subject_even_while_the_subject_is_away(tmp_path):
    bystander, subject = (1, Pose(x=0.8, scale=0.55)), (2, Pose(x=0.35))
    both, one = scene(bystander, subject), scene(bystander)
    track = align_clip(
        video(tmp_path / "a.mp4", [both] * 6 + [one] * 5 + [both] * 6), SETTINGS
    ).track
    assert track.frames.tolist() == [*range(6), *range(11, 17)]
    assert middle_x(track.boxes) == pytest.approx(0.35, abs=0.03)


@pytest.mark.parametrize("frontal_x", [0.25, 0.75])
def test_of_two_views_the_frontal_one_is_the_subject(tmp_path, frontal_x):
    views = scene((0, Pose(x=frontal_x)), (0, Pose(x=1 - frontal_x, yaw_deg=45, scale=1.05)))
    track = align_clip(video(tmp_path / "a.mp4", [views] * 3), SETTINGS).track
    assert middle_x(track.boxes) == pytest.approx([frontal_x] * 3, abs=0.03)


def test_a_subject_who_comes_back_under_a_new_id_is_joined():
    pictures = [portrait(x=0.3)] * 3 + [BLACK] * 62 + [portrait(x=0.7)] * 2
    frames = (Frame(number, number, rgb) for number, rgb in enumerate(pictures))
    by_id = detections_by_id(map(Follower(SETTINGS, cropped=False).update, frames))
    assert len(by_id) == 2
    assert as_track(subject_detections(by_id.values())).frames.tolist() == [0, 1, 2, 65, 66]


@pytest.mark.parametrize("turns", range(4))
def test_sideways_clips_are_turned_upright(tmp_path, turns):
    upright = portrait(x=0.4)
    pictures = [np.ascontiguousarray(np.rot90(rgb, turns)) for rgb in [BLACK, upright, upright]]
    track = align_clip(video(tmp_path / "a.mp4", pictures), SETTINGS, sideways=True).track
    assert track.frames.tolist() == [1, 2]
    assert abs(track.points[0] - only_face(upright).points).mean() < 1


@pytest.mark.parametrize(("seed", "tightness"), [(0, 0.7), (1, 0.8), (2, 1.0), (3, 1.3)])
def test_a_48_px_gray_crop_gets_the_landmarks_of_its_source(tmp_path, seed, tightness):
    rgb = portrait(seed)
    points = only_face(rgb).points
    roi = crop_roi(points, "eyes").scaled(tightness)
    clip = still(tmp_path / "a.png", cv2.cvtColor(roi.cut(rgb, 48), cv2.COLOR_RGB2GRAY))
    (found,) = align_clip(clip, SETTINGS, cropped=True).track.points
    error = abs(roi.to_picture(as_complex(found), 48) - as_complex(points)).mean()
    assert error < 0.03 * roi.side


def test_a_crop_is_only_lost_if_it_is_blank(tmp_path):
    ramp = np.tile(np.arange(48, dtype=np.uint8) * 5, (48, 1))
    clips = [still(tmp_path / "ramp.png", ramp), still(tmp_path / "blank.png", ramp * 0 + 128)]
    assert [len(align_clip(clip, SETTINGS, cropped=True).track) for clip in clips] == [1, 0]


@pytest.mark.parametrize(
    ("name", "faces"), [("single_face.mp4", 72), ("face_noface.mov", 72), ("no_face.mp4", 0)]
)
def test_real_videos(shared_data, name, faces):
    track = align_clip(Clip(shared_data / "videos" / name), SETTINGS).track
    assert track.frames.tolist() == list(range(faces))


def test_a_real_clip_loses_exactly_its_black_frames(shared_data):
    clip = Clip(shared_data / "javanese" / "clips" / "02-01-03_01.mp4")
    lit = [frame.number for frame in read_frames(clip) if frame.rgb.mean() > 20]
    assert lit[0] > 0
    assert align_clip(clip, SETTINGS).track.frames.tolist() == lit


def test_every_real_portrait_is_found_and_clear(shared_data):
    folder = shared_data / "london"
    paths = pd.read_csv(folder / "labels.csv")["path"]
    tracks = [align_clip(Clip(folder / path), SETTINGS).track for path in paths]
    assert [track.unclear.tolist() for track in tracks] == [[0]] * 102


def test_a_real_portrait_is_not_taken_upside_down(shared_data, tmp_path):
    for path in sorted((shared_data / "london" / "images").iterdir())[:8]:
        clip = still(tmp_path / "a.png", cv2.imread(str(path))[::-1, ::-1])
        turned = align_clip(clip, SETTINGS, sideways=True).track
        assert abs(turned.points - align_clip(Clip(path), SETTINGS).track.points).max() < 2
