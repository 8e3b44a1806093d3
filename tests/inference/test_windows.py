import weakref
from dataclasses import replace

import numpy as np
import pytest

from fer.faces.clip import Detection, TrackedFrame
from fer.inference import windows
from fer.inference.windows import sliding_windows, whole_clip
from tests.faces.scenes import only_face, portrait


@pytest.fixture(scope="module")
def moments():
    face = only_face(portrait())

    def at(times_s, face_id=lambda number: 0):
        for number, time_s in enumerate(times_s):
            detection = Detection(number, time_s, replace(face, id=face_id(number)), b"")
            yield TrackedFrame(number, time_s, [detection])

    return at


def spans(found):
    return [(round(w.start_s, 6), round(w.end_s, 6), w.frame_count) for w in found]


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (1, [(0, 0, 1)]),
        (7, [(0, 0.7, 7)]),
        (20, [(0, 2, 20)]),
        (30, [(0, 2, 20), (1, 3, 20)]),
        (45, [(0, 2, 20), (1, 3, 20), (2, 4, 20), (2.5, 4.5, 20)]),
    ],
)
def test_windows_move_by_half_and_cover_the_tail(moments, frames, expected):
    assert spans(sliding_windows(moments(np.arange(frames) / 10), 2)) == expected


def test_rounding_moves_no_frame_across_a_boundary(moments):
    found = sliding_windows(moments(np.arange(3000) / 30), 32 / 30)
    assert {window.frame_count for window in found} == {32}


@pytest.mark.parametrize("length_s", [0.01, 0.3, 1, 50])
def test_every_frame_at_uneven_times_lies_inside_a_window(moments, length_s):
    steps_s = np.random.default_rng(0).choice([0.01, 0.04, 0.7, 1e7], 200)
    covered = set()
    for window in sliding_windows(moments(np.cumsum([0, *steps_s])), length_s):
        (detections,) = window.faces
        assert all(window.start_s - 1e-6 <= one.time_s < window.end_s for one in detections)
        covered |= {one.frame for one in detections}
    assert covered == set(range(201))


def test_a_long_stream_holds_less_than_two_windows(moments):
    alive = weakref.WeakValueDictionary()

    def watched():
        for moment in moments(np.arange(5000) / 25, lambda number: number // 10):
            alive[moment.number] = moment.detections[0]
            yield moment

    assert max(len(alive) for _ in sliding_windows(watched(), 2)) < 100


def test_a_very_long_clip_is_thinned_evenly(moments, monkeypatch):
    monkeypatch.setattr(windows, "MOST_CLIP_DETECTIONS", 100)
    (window,) = whole_clip(moments(np.arange(1000) / 25))
    assert spans([window]) == [(0, 40, 63)]
    assert [one.frame for one in window.faces[0]] == list(range(0, 1000, 16))
