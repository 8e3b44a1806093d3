import numpy as np
import pytest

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
    changed = measure(change(surprise.points), surprise.times_s)
    for name, values in measure(surprise.points, surprise.times_s).items():
        assert changed[name] == pytest.approx(values, abs=1e-3)


def test_a_moving_head_is_no_moving_face(surprise):
    held = surprise.points[[0] * 10]
    still = measure(held, surprise.times_s)
    swaying = measure(held + np.arange(10)[:, None, None], surprise.times_s)
    assert swaying["face_motion"] == pytest.approx(still["face_motion"], abs=1e-2)
    assert (swaying["head_motion"] - still["head_motion"]).max() > 2


def test_speed_is_per_second_whatever_the_frame_rate(surprise):
    def opening(frames):
        times_s = np.linspace(0, 1, frames)
        first, last = surprise.points[[0, -1]]
        return measure(first + times_s[:, None, None] * (last - first), times_s)["face_motion"]

    assert opening(31) == pytest.approx(opening(61), abs=0.05)


@pytest.mark.parametrize("times_s", [[0], [0, 0.04, 0.08], [0] * 10])
def test_a_moment_has_a_shape_but_no_known_motion(surprise, times_s):
    measures = measure(surprise.points[: len(times_s)], np.array(times_s))
    assert np.isfinite(measures["face_shape"]).all()
    assert np.isnan(measures["face_motion"]).all()
