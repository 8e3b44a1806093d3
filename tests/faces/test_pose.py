import numpy as np
import pytest

from fer.faces.pose import head_pose
from tests.faces.heads import posed_head
from tests.faces.scenes import only_face, portrait


def test_known_angles_are_recovered():
    angles = [(0, 0, 0), (40, 0, 0), (0, 25, 0), (0, 0, -70), (-45, -20, 30)]
    heads = np.stack([posed_head(*one) for one in angles])
    assert head_pose(heads) == pytest.approx(np.array(angles), abs=1e-6)


@pytest.mark.parametrize("sign", [-1, 1])
def test_a_drawn_head_turns_the_way_it_was_drawn(sign):
    face = only_face(portrait(yaw_deg=25 * sign, roll_deg=-15 * sign))
    yaw, _, roll = head_pose(face.points)
    assert 10 < yaw * sign < 40
    assert roll == pytest.approx(-15 * sign, abs=4)
