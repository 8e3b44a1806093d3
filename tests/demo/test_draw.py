from dataclasses import replace

import numpy as np
import pytest

from fer.demo.actions import EXPRESSIONS, Actions
from fer.demo.draw import Lighting, Pose, draw_face, plain_wall
from fer.demo.person import SKIN_TONES, Person

PERSON = Person.random(np.random.default_rng(0))


def test_every_expression_starts_from_the_resting_face_and_ends_somewhere_else():
    neutral = draw_face(PERSON)
    assert (neutral.shape, neutral.dtype) == ((240, 320, 3), np.uint8)
    for expression in EXPRESSIONS:
        assert np.array_equal(draw_face(PERSON, expression, 0), neutral)
    pictures = {draw_face(PERSON, name).tobytes() for name in ["neutral", *EXPRESSIONS]}
    assert len(pictures) == 8


def test_a_second_person_joins_a_copy_of_the_frame():
    alone = draw_face(PERSON, size_px=(640, 240), pose=Pose(x=0.25))
    before = alone.copy()
    both = draw_face(PERSON, pose=Pose(x=0.75), background=alone)
    assert np.array_equal(alone, before)
    assert np.array_equal(both[:, :320], alone[:, :320])
    assert np.abs(both[:, 320:].astype(int) - alone[:, :320]).mean() < 0.1


def test_a_person_can_leave_the_frame():
    assert np.array_equal(draw_face(PERSON, pose=Pose(x=2)), plain_wall((320, 240)))


@pytest.mark.parametrize("skin", SKIN_TONES.astype(float), ids=str)
@pytest.mark.parametrize(
    ("unit", "measure"),
    [
        ("smile", lambda shape: abs(shape[54] - shape[48])),
        ("jaw_drop", lambda shape: abs(shape[66] - shape[62])),
        ("outer_brow_raise", lambda shape: -shape[17:27].imag.mean()),
    ],
)
def test_the_mesh_follows_an_action_unit_in_dim_light(shape_of, skin, unit, measure):
    person = replace(PERSON, skin=skin, peaks={unit: Actions(**{unit: 1})})
    strengths = np.linspace(0, 1, 6)
    frames = [draw_face(person, unit, s, lighting=Lighting(0.7)) for s in strengths]
    measured = [measure(shape_of(frame)) for frame in frames]
    assert np.corrcoef(strengths, measured)[0, 1] > 0.9
    assert measured[-1] - measured[0] > 0.03
