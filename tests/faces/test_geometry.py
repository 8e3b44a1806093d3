import numpy as np
import pytest

from fer.faces.pose import head_frame, normalise_shape
from tests.faces.heads import posed_head
from tests.faces.scenes import only_face, portrait


@pytest.mark.parametrize(("yaw", "pitch"), [(0, 0), (50, 0), (0, -30), (-35, 20)])
def test_place_and_size_do_not_change_as_the_head_turns(yaw, pitch):
    centre, unit = head_frame(posed_head(yaw, pitch))
    assert (centre, abs(unit)) == pytest.approx((300 + 200j, 100))


def test_normalising_removes_position_size_and_roll():
    shape = only_face(portrait()).points
    moved = (shape * 2.5 + 40) @ np.array([[0.8, 0.6], [-0.6, 0.8]])
    first, second = normalise_shape(np.stack([shape, moved]))
    assert first.shape == shape.shape
    assert np.allclose(first, second, atol=1e-4)


def test_an_open_mouth_moves_no_other_point():
    closed = only_face(portrait()).points
    opened = closed.copy()
    opened[55:60, 1] += 20
    moved = (normalise_shape(opened) != normalise_shape(closed)).any(axis=1)
    assert np.flatnonzero(moved).tolist() == list(range(55, 60))
