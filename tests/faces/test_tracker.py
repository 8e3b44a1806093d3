import tracemalloc

import numpy as np
import pytest

from fer.demo.draw import Pose
from fer.faces.tracker import Tracker
from fer.media.frame import Frame
from tests.faces.scenes import BLACK, SETTINGS, middle_x, only_face, portrait, scene, track


def ids(frames):
    return [[face.id for face in faces] for faces in frames]


def test_eyes_are_found_where_they_were_drawn():
    face = only_face(portrait(x=0.3, y=0.4))
    assert face.points[36:48].mean(axis=0) == pytest.approx([0.3 * 480, 0.4 * 270], abs=4)
    assert (face.box[:2] <= face.points).all()
    assert (face.points <= face.box[2:]).all()


def test_pictures_without_a_face_give_none():
    noise = np.random.default_rng(0).integers(0, 256, BLACK.shape, np.uint8)
    pictures = [portrait(), BLACK, portrait(), scene(), portrait(), noise, noise[:1, :1]]
    assert ids(track(pictures)) == [[0], [], [0], [], [0], [], []]


@pytest.mark.parametrize(("behind", "in_front", "frames"), [(1, 2, 30), (4, 3, 60), (5, 5, 40)])
def test_crossing_people_keep_their_ids_even_as_twins(behind, in_front, frames):
    path = np.linspace(0.2, 0.8, frames)
    found = track(scene((behind, Pose(x=x, scale=0.9)), (in_front, Pose(x=1 - x))) for x in path)
    first = {face.id: middle_x(face.box) < 0.5 for face in found[0]}
    assert ids(found)[0] == ids(found)[-1] == [0, 1]
    for x, faces in zip(path, found, strict=True):
        for face in faces:
            assert middle_x(face.box) == pytest.approx(x if first[face.id] else 1 - x, abs=0.08)


def test_people_who_meet_and_turn_back_keep_their_ids():
    path = np.concatenate([np.linspace(0.2, 0.5, 20), np.linspace(0.5, 0.2, 20)])
    found = track(scene((1, Pose(x=x)), (2, Pose(x=1 - x))) for x in path)
    before, after = ({face.id: middle_x(face.box) for face in found[n]} for n in (0, -1))
    assert len(before) == 2
    assert after == pytest.approx(before, abs=0.02)


@pytest.mark.parametrize("hidden_frames", [5, 40])
def test_an_id_survives_occlusion(hidden_frames):
    covered = portrait()
    covered[:, 150:330] = (40, 90, 40)
    found = track([portrait()] * 3 + [covered] * hidden_frames + [portrait(x=0.55)] * 2)
    assert ids(found) == [[0]] * 3 + [[]] * hidden_frames + [[0]] * 2


def test_an_id_survives_a_covered_mouth_and_a_change_of_light():
    masked = portrait()
    masked[160:200, 200:280] = (40, 90, 40)
    darker = (portrait() * 0.6).astype(np.uint8)
    assert ids(track([portrait(), masked, masked, portrait(), darker])) == [[0]] * 5


def test_an_id_survives_long_gaps_between_frames():
    assert ids(track([portrait()] * 3, frames_per_s=0.05)) == [[0]] * 3


def test_someone_else_in_the_same_place_gets_a_new_id():
    found = track([portrait(3), *[BLACK] * 5, portrait(4), *[BLACK] * 5, portrait(3)])
    assert [faces for faces in ids(found) if faces] == [[0], [1], [0]]


@pytest.mark.parametrize(
    ("size_px", "scale", "within_frames"), [((480, 270), 1, 30), ((1920, 1080), 0.1, 64)]
)
def test_a_newcomer_is_found(size_px, scale, within_frames):
    first, second = (0, Pose(x=0.25)), (1, Pose(x=0.85, scale=scale))
    alone, together = scene(first, size_px=size_px), scene(first, second, size_px=size_px)
    found = track([alone] + [together] * within_frames)
    assert (ids(found)[0], ids(found)[-1]) == ([0], [0, 1])


def test_every_small_face_in_a_large_still_is_found_once():
    places = [(x, y) for x in np.linspace(0.05, 0.95, 5) for y in (0.15, 0.8)]
    crowd = [(seed, Pose(x, y, scale=0.12)) for seed, (x, y) in enumerate(places)]
    (faces,) = track([scene(*crowd, size_px=(1920, 1080))])
    assert len(faces) == len(places)


def test_other_clips_do_not_change_the_landmarks():
    pictures = [portrait(x=x) for x in (0.4, 0.42, 0.44)]
    tracker, other = Tracker(SETTINGS), Tracker(SETTINGS)
    for number, (rgb, (alone,)) in enumerate(zip(pictures, track(pictures), strict=True)):
        other.update(Frame(number, number / 25, portrait(3)))
        (face,) = tracker.update(Frame(number, number / 25, rgb))
        assert np.array_equal(face.points, alone.points)


def test_memory_does_not_grow_with_the_frames():
    tracker, rgb = Tracker(SETTINGS), portrait()
    tracemalloc.start()
    held = []
    for number in range(400):
        tracker.update(Frame(number, number / 25, rgb))
        if number in (99, 399):
            held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[1] - held[0] < 100_000  # 300 faces would be over 400 kB
