"""The parts of a face that action units move: brows, eyes, nostrils, mouth and creases."""

import cv2
import numpy as np

from fer.demo.actions import Actions
from fer.demo.canvas import Canvas, band, bow, oval, path
from fer.demo.person import Person

EYE_WHITE = np.array([232, 226, 220], float)
TEETH = np.array([236, 230, 218], float)
THROAT = np.array([52, 20, 24], float)
LASHES = np.array([26, 18, 16], float)

_ALONG = np.linspace(0, 1, 13)  # a brow or lid, from the nose outwards
_ARCH = 4 * _ALONG * (1 - _ALONG)
_BROW_TAPER = np.interp(_ALONG, [0, 0.1, 0.6, 1], [0.6, 1, 0.85, 0.1])
_ACROSS = np.linspace(-1, 1, 25)  # the mouth, from corner to corner
_CUPIDS_BOW = np.interp(abs(_ACROSS), [0, 0.25, 0.65, 1], [0.78, 0.95, 0.58, 0])


def draw_features(canvas: Canvas, person: Person, actions: Actions) -> None:
    for side in (-1, 1):
        _draw_brow(canvas, person, actions, side)
        _draw_eye(canvas, person, actions, side)
        x, y = side * 0.52 * person.nose_half_width, _nose_y(person, actions) + 0.09
        canvas.fill(oval(x, y, 0.055, 0.022), person.skin * (0.42, 0.34, 0.32))
    _draw_mouth(canvas, person, actions)


def creases(person: Person, actions: Actions, px_per_unit: int) -> np.ndarray:
    """The share of light that folds in the skin leave, from 0 to 1."""
    canvas = Canvas.blank(px_per_unit, 1)

    def fold(line: np.ndarray, darkness: float) -> None:
        if darkness > 0.03:
            canvas.stroke(line, (255 * darkness,), 0.03)

    nose_y, wing = _nose_y(person, actions), person.nose_half_width
    lips, _ = _lip_edges(person, actions)
    for side, (corner_x, corner_y) in ((-1, lips[0]), (1, lips[-1])):
        flip = (side, 1)
        pull = actions.smile + max(0, side * actions.smirk)
        cheek = abs(corner_x) + 0.1
        fold(
            bow((wing + 0.03, nose_y), (cheek, nose_y + 0.15), (cheek, corner_y + 0.06)) * flip,
            0.06 + 0.24 * max(pull, actions.upper_lip_raise, actions.lip_stretch / 2),
        )
        nostril = bow((wing - 0.05, -0.08), (wing + 0.06, 0.08), (wing - 0.07, 0.11))
        fold(np.add(nostril, (0, nose_y)) * flip, 0.24)
        fold(bow((0.11, -0.42), (0.05, -0.3), (0.08, -0.16)) * flip, 0.3 * actions.brow_lower)
        fold(bow((0.3, 0.13), (0.52, 0.26), (0.76, 0.11)) * flip, 0.2 * actions.lid_tighten)
        for y in (0.04, 0.17):
            wrinkle = bow((0.08, y), (0.15, y + 0.03), (0.2, y + 0.14))
            fold(wrinkle * flip, 0.2 * actions.nose_wrinkle)
    reach = 0.35 + 0.3 * actions.outer_brow_raise
    for y in (-0.7, -0.84):
        fold(bow((-reach, y), (0, y - 0.1), (reach, y)), 0.14 * actions.inner_brow_raise)
    soft = cv2.GaussianBlur(canvas.pixels, (0, 0), 0.025 * px_per_unit)
    return 1 - soft / np.float32(255)


def _nose_y(person: Person, actions: Actions) -> float:
    return person.nose_y - 0.05 * actions.nose_wrinkle


def _draw_brow(canvas: Canvas, person: Person, actions: Actions, side: int) -> None:
    inner_x = 0.19 - 0.06 * actions.brow_lower
    x = side * (inner_x + (0.86 - inner_x) * _ALONG)
    y = (
        person.brow_y
        + 0.04 * _ALONG
        - person.brow_arch * np.sin(np.pi * _ALONG**1.4)
        - 0.19 * actions.inner_brow_raise * (1 - _ALONG) ** 1.5
        - 0.13 * actions.outer_brow_raise * np.sin(2 * _ALONG)
        + 0.13 * actions.brow_lower * (1 - 0.85 * _ALONG)
    )
    half = person.brow_thickness / 2 * _BROW_TAPER
    canvas.fill(band(path(x, y - half), path(x, y + half)), 0.65 * person.hair + 0.06 * person.skin)


def _draw_eye(canvas: Canvas, person: Person, actions: Actions, side: int) -> None:
    x = side * (0.5 + person.eye_half_width * (2 * _ALONG - 1))
    axis = 0.02 + person.eye_slant * (1 - 2 * _ALONG)
    opening = 1 + 0.6 * actions.lid_raise - 0.3 * actions.lid_tighten - 0.15 * actions.brow_lower
    upper = axis - person.eye_opening * opening * _ARCH**0.8
    lower = axis + (0.055 + 0.015 * actions.lid_raise - 0.055 * actions.lid_tighten) * _ARCH
    canvas.stroke(path(x, upper - 0.05)[1:], person.skin * 0.74, 0.012)
    canvas.fill(band(path(x, upper), path(x, lower)), 0.85 * EYE_WHITE + 0.1 * person.skin)
    for radius, colour in ((0.09, person.iris), (0.036, LASHES / 2)):
        disc = oval(side * 0.5, -0.005, radius, radius)
        lids = (np.interp(abs(disc[:, 0]), abs(x), lid) for lid in (upper, lower))
        disc[:, 1] = disc[:, 1].clip(*lids)
        canvas.fill(disc, colour)
    canvas.fill(oval(side * 0.5 - 0.03, -0.02, 0.01, 0.01), EYE_WHITE)
    canvas.stroke(path(x, lower), person.skin * 0.6, 0.01)
    canvas.fill(band(path(x, upper), path(x, upper - 0.025 * _ALONG**0.5)), LASHES)


def _lip_edges(person: Person, actions: Actions) -> tuple[np.ndarray, np.ndarray]:
    """The inner edges of the upper and the lower lip."""
    smirk = (actions.smirk * _ACROSS).clip(0)
    widening = (
        0.13 * actions.smile
        + 0.11 * actions.lip_stretch
        - 0.06 * actions.lip_press
        - 0.09 * actions.jaw_drop
    )
    x = _ACROSS * (person.mouth_half_width + widening + 0.08 * smirk)
    corner_drop = 0.12 * actions.lip_corner_drop + 0.05 * actions.lip_stretch - 0.14 * actions.smile
    y = person.mouth_y + (corner_drop - 0.14 * smirk) * _ACROSS**2 + 0.07 * actions.jaw_drop
    gap = (1 - _ACROSS**2) ** 0.65
    lift = 0.11 * actions.upper_lip_raise + 0.05 * actions.lips_part + 0.08 * actions.jaw_drop
    drop = 0.11 * actions.lips_part + 0.2 * actions.jaw_drop
    return path(x, y - lift * gap), path(x, y + drop * gap)


def _draw_mouth(canvas: Canvas, person: Person, actions: Actions) -> None:
    upper, lower = _lip_edges(person, actions)
    x, top, bottom = upper[:, 0], upper[:, 1], lower[:, 1]
    thickness = person.lip_thickness * (1 - 0.5 * actions.lip_press - 0.2 * actions.smile)
    colour = person.skin * (0.84, 0.6, 0.64) + (10, 0, 2)
    swell = 1.15 * thickness * (1 - _ACROSS**2) ** 0.7
    canvas.fill(band(path(x, top - thickness * _CUPIDS_BOW), upper), colour * 0.86)
    canvas.fill(band(lower, path(x, bottom + swell)), colour)
    canvas.stroke(path(x, bottom + swell / 2)[8:-8], colour * 1.08 + 4, 0.025)
    canvas.fill(band(upper, lower), THROAT)
    gap = bottom - top
    if gap.max() > 0.035:
        bite = np.minimum(0.8 * gap, 0.11 - 0.06 * actions.jaw_drop)
        canvas.fill(band(upper[3:-3], path(x, top + bite)[3:-3]), TEETH)
    canvas.stroke(upper, colour * 0.45, 0.012)
