"""Real footage that trackers get wrong."""

from itertools import islice

import pytest

from fer.faces.clip import Follower, align_clip, as_track, detections_by_id
from fer.faces.pose import head_frame
from fer.faces.quality import commonest_cause
from fer.media.clips import Clip, read_frames
from tests.faces.scenes import SETTINGS


@pytest.fixture
def hard(shared_data):
    return lambda name: Clip(shared_data / "hard" / name)


def people(frames):
    return list(detections_by_id(map(Follower(SETTINGS, False).update, frames)).values())


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ghost/pasted_56_011_03.png", 1),
        ("ghost/pasted_80_003_03.png", 1),
        ("ghost/untouched_070_03.jpg", 1),
        ("gallery/4_540.png", 16),
        ("gallery/5_540.png", 25),
        ("hidden/01-01-03_01.mp4", 1),
        ("hidden/04-01-06_01.mp4", 1),
    ],
)
def test_each_person_has_one_id_and_is_clear(hard, name, count):
    found = people(read_frames(hard(name)))
    assert len(found) == count
    assert not any(detection.face.unclear for person in found for detection in person)


@pytest.mark.parametrize("name", ["1_then_9", "2_then_4", "3_then_7"])
def test_a_cut_parts_two_people(hard, name):
    clip = hard(f"cut/{name}.mp4")
    assert [len(person) for person in people(read_frames(clip))] == [6, 6]
    assert len(align_clip(clip, SETTINGS).track) == 6


@pytest.mark.parametrize(
    ("name", "cause"),
    [("dark/dark.mp4", "dark"), ("masked_sadness.mp4", "covered"), ("upside_down.mp4", "sideways")],
)
def test_no_frame_of_an_unreadable_face_is_clear(hard, name, cause):
    (person,) = people(islice(read_frames(hard(name)), 0, None, 5))
    track = as_track(person)
    assert track.unclear.all()
    assert cause in commonest_cause(track.unclear)


def test_the_lit_take_is_clear(hard):
    (person,) = people(islice(read_frames(hard("dark/lit.mp4")), 0, None, 5))
    assert not as_track(person).unclear.any()


def test_a_picture_that_grows_has_the_track_of_one_that_does_not(hard):
    (growing,), (steady,) = (
        map(as_track, people(islice(read_frames(hard(f"resized/{name}.webm")), 0, None, 3)))
        for name in ("growing", "steady")
    )
    eye_distance = abs(head_frame(steady.points)[1]).mean()
    assert abs(growing.points - steady.points).mean(axis=(1, 2)).max() < 0.02 * eye_distance
