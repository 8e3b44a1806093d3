from dataclasses import replace

import numpy as np
import pytest

from fer.faces.track import Track
from fer.models.hybrid.measures import measure

# fmt: off
MIRRORED = [
    *range(16, -1, -1), *range(26, 16, -1), 27, 28, 29, 30, *range(35, 30, -1),
    45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40,
    *range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65,
]
# fmt: on


@pytest.mark.parametrize(
    "change",
    [lambda points: points * 3 + (50, -20), lambda points: points[:, MIRRORED] * (-1, 1)],
    ids=["resolution", "mirror"],
)
def test_the_camera_changes_nothing(surprise, change):
    changed = measure(replace(surprise, points=change(surprise.points)))
    for name, values in measure(surprise).items():
        assert changed[name] == pytest.approx(values, abs=1e-3)


def filmed(points, times_s):
    return Track(np.arange(len(points)), np.array(times_s), np.zeros((len(points), 4)), points, [])


def test_a_moving_head_is_no_moving_face(surprise):
    still = measure(surprise)
    swaying = measure(replace(surprise, points=surprise.points + 3 * np.arange(10)[:, None, None]))
    assert swaying["face_motion"] == pytest.approx(still["face_motion"], abs=1e-2)
    assert (swaying["head_motion"] - still["head_motion"]).max() > 1


@pytest.mark.parametrize("format_1_centre", [None, [0.0] * 113])
def test_neither_frame_rate_nor_tempo_changes_the_motion(surprise, format_1_centre):
    def opening(frames, duration_s):
        way = np.linspace(0, 1, frames)
        first, last = surprise.points[[0, -1]]
        jitter = np.random.default_rng(0).normal(0, 0.05, (frames, 68, 2))
        points = first + way[:, None, None] * (last - first) + jitter
        return measure(filmed(points, way * duration_s), format_1_centre)["face_motion"]

    assert abs(opening(21, 2) - opening(121, 2)).mean() < 0.1
    assert opening(61, 16) == pytest.approx(opening(61, 2), abs=1e-4)


@pytest.mark.parametrize(
    ("rows", "step_s"), [([9], 0), ([0, 5, 9], 0.04), (range(10), 0), ([9] * 30, 0.04)]
)
def test_a_moment_or_a_held_expression_has_a_shape_but_no_known_motion(surprise, rows, step_s):
    measures = measure(filmed(surprise.points[rows], step_s * np.arange(len(rows))))
    assert np.isfinite(measures["face_shape"]).all()
    assert np.isnan(measures["face_motion"]).all()
