"""Facial action units (AU), and the expressions that they make."""

from typing import NamedTuple


class Actions(NamedTuple):
    """How far each muscle group has moved: 0 at rest, about 1 at its fullest."""

    inner_brow_raise: float = 0  # AU 1
    outer_brow_raise: float = 0  # AU 2
    brow_lower: float = 0  # AU 4
    lid_raise: float = 0  # AU 5
    lid_tighten: float = 0  # AU 6 and 7
    nose_wrinkle: float = 0  # AU 9
    upper_lip_raise: float = 0  # AU 10
    smile: float = 0  # AU 12
    smirk: float = 0  # AU 12 and 14 on one side, which the sign chooses
    lip_corner_drop: float = 0  # AU 15
    lip_stretch: float = 0  # AU 20
    lip_press: float = 0  # AU 23 and 24
    lips_part: float = 0  # AU 25
    jaw_drop: float = 0  # AU 26


EXPRESSIONS = {
    "anger": Actions(brow_lower=1, lid_tighten=0.6, lid_raise=0.2, lip_press=0.9),
    "contempt": Actions(smirk=1, lid_tighten=0.2, lip_press=0.2),
    "disgust": Actions(
        brow_lower=0.6, lid_tighten=0.7, nose_wrinkle=1, upper_lip_raise=0.9, lip_corner_drop=0.3
    ),
    "fear": Actions(
        inner_brow_raise=1,
        outer_brow_raise=0.4,
        brow_lower=0.4,
        lid_raise=0.9,
        lip_stretch=0.9,
        lips_part=0.6,
        jaw_drop=0.2,
    ),
    "happiness": Actions(smile=1, lid_tighten=0.5, lips_part=0.8),
    "sadness": Actions(inner_brow_raise=0.9, brow_lower=0.5, lid_raise=-0.5, lip_corner_drop=1),
    "surprise": Actions(
        inner_brow_raise=0.9, outer_brow_raise=1, lid_raise=0.9, lips_part=0.3, jaw_drop=0.9
    ),
}
