import functools
import operator
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fer.demo.draw import Pose
from fer.faces.tracker import Tracker
from fer.media.frame import Frame
from tests.faces.scenes import BLACK, SETTINGS, middle_x, only_face, portrait, resized, scene, track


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


@pytest.mark.parametrize("frames_per_s", [10, 60])
@pytest.mark.parametrize("first", range(4))
def test_a_cut_gives_a_new_id_and_the_cut_back_the_old_one(first, frames_per_s):
    one, other = [portrait(first)] * 2, [portrait(first + 1)] * 2
    assert ids(track(one + other + one, frames_per_s)) == [[0], [0], [1], [1], [0], [0]]


@pytest.mark.parametrize("seed", [0, 4])
def test_an_id_survives_a_turn_to_the_side(seed):
    yaws = [0, 20, 40, 60, 80, 90, 90, 90, 80, 60, 40, 20, 0]
    found = ids(track((portrait(seed, yaw_deg=yaw) for yaw in yaws), frames_per_s=10))
    assert found[-1] == [0]
    assert set(functools.reduce(operator.iadd, found, [])) == {0}


def test_an_id_survives_a_change_of_resolution():
    rgb = portrait(x=0.3)
    found = track([rgb, resized(rgb, 2), resized(rgb, 0.5)])
    assert ids(found) == [[0]] * 3
    assert [face.points[30, 0] for (face,) in found] == pytest.approx([144, 288, 72], rel=0.02)


@pytest.mark.parametrize("frames_per_s", [10, 30, 60])
def test_a_newcomer_is_found_as_soon_at_any_frame_rate(frames_per_s):
    first, second = (0, Pose(x=0.25)), (1, Pose(x=0.75))
    found = track([scene(first)] + [scene(first, second)] * (frames_per_s // 2), frames_per_s)
    assert ids(found)[-1] == [0, 1]


def test_everyone_in_a_video_call_is_found_once_it_opens():
    tiles = [scene((seed, Pose(scale=0.7)), size_px=(192, 108)) for seed in range(25)]
    call = np.vstack([np.hstack(tiles[row : row + 5]) for row in range(0, 25, 5)])
    assert ids(track([call * 0, call, call])) == [[], [*range(25)], [*range(25)]]


def test_threads_get_the_same_landmarks():
    pictures = [portrait(seed) for seed in range(4)] * 4
    with ThreadPoolExecutor(8) as pool:
        for rgb, face in zip(pictures, list(pool.map(only_face, pictures)), strict=True):
            assert np.array_equal(face.points, only_face(rgb).points)


def test_a_small_newcomer_in_a_large_frame_is_found_within_two_seconds():
    first, second = (0, Pose(x=0.25)), (1, Pose(x=0.85, scale=0.1))
    alone, together = scene(first, size_px=(1920, 1080)), scene(first, second, size_px=(1920, 1080))
    found = track([alone] + [together] * 10, frames_per_s=5)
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
