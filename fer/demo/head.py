"""The parts of a head that no expression moves: skull, ears, hair, and the relief of the skin."""

from functools import lru_cache

import cv2
import numpy as np

from fer.demo.canvas import Canvas, band, bow, grid, mirrored, oval
from fer.demo.person import Person

CROWN_Y = -1.55


@lru_cache(maxsize=8)
def bare_head(person: Person, px_per_unit: int) -> np.ndarray:
    """Unlit colours, premultiplied RGBA."""
    canvas = Canvas.blank(px_per_unit, 4)
    for side in (-1, 1):
        canvas.fill(oval(side * (person.half_width + 0.03), 0.28, 0.14, 0.32), person.skin * 0.9)
        canvas.fill(oval(side * (person.half_width + 0.03), 0.27, 0.08, 0.2), person.skin * 0.7)
    canvas.fill(_outline(person), person.skin)

    x, y = grid(px_per_unit)
    blush = bump(abs(x) - 0.62, y - 0.6, 0.35, 0.3) + bump(x, y - person.nose_y, 0.2, 0.2) / 2
    canvas.pixels[..., 1:3] = canvas.pixels[..., 1:3] * (1 - 0.09 * blush[..., None])
    _draw_hair(canvas, person)
    return canvas.pixels


@lru_cache(maxsize=8)
def depth(person: Person, px_per_unit: int) -> np.ndarray:
    """How far each point stands out towards the camera, in face units."""
    x, y = grid(px_per_unit)
    outline = _outline(person)
    right = outline[: len(outline) // 2]
    half_width = np.interp(y, right[:, 1], right[:, 0]) * 0.7 + 0.42
    across, down = x / half_width, (y - 0.15) / (person.chin_y + 0.2)
    skull = np.clip(1 - abs(across) ** 2.6, 0, 1) * np.clip(1 - down**4, 0, 1)
    ridge = np.interp(y, [-0.25, 0, person.nose_y - 0.06, person.nose_y + 0.14], [0, 0.05, 0.3, 0])
    ridge_width = np.interp(y, [0, person.nose_y], [0.13, 0.7 * person.nose_half_width])
    surface = (
        0.8 * skull
        + ridge * np.exp(-((x / ridge_width) ** 2))
        + 0.07 * bump(abs(x) - 0.7 * person.nose_half_width, y - person.nose_y - 0.02, 0.09, 0.08)
        - 0.11 * bump(abs(x) - 0.44, y + 0.02, 0.3, 0.2)  # eye sockets
        + 0.05 * bump(abs(x) - 0.6, y - 0.5, 0.3, 0.28)  # cheeks
        + 0.07 * bump(x, y - person.mouth_y, 0.45, 0.25)
        + 0.07 * bump(x, y - person.chin_y + 0.24, 0.3, 0.17)
    )
    return cv2.GaussianBlur(surface.astype(np.float32), (0, 0), 0.025 * px_per_unit)


@lru_cache(maxsize=8)
def shading(person: Person, px_per_unit: int, light_side: float) -> np.ndarray:
    """Matte light on the head, about 1 where it faces the lamp."""
    surface = depth(person, px_per_unit)
    slope_y, slope_x = (slope * px_per_unit for slope in np.gradient(surface))
    lamp = np.array([0.8 * light_side, -0.4, 1], np.float32)
    lamp /= np.linalg.norm(lamp)
    facing = (lamp[2] - lamp[0] * slope_x - lamp[1] * slope_y) / np.sqrt(
        1 + slope_x**2 + slope_y**2
    )
    hollow = cv2.blur(surface, (px_per_unit // 2 | 1,) * 2) - surface
    light: np.ndarray = 0.56 + 0.48 * facing.clip(0) - 2.2 * hollow.clip(0) * (surface > 0.3)
    return light


def bump(x: np.ndarray, y: np.ndarray, width: float, height: float) -> np.ndarray:
    return np.exp(-((x / width) ** 2)) * np.exp(-((y / height) ** 2))


def _outline(person: Person) -> np.ndarray:
    """Down the right side from the crown, then up the left."""
    width, chin = person.half_width, person.chin_y
    jaw = (width * (1 - person.jaw_taper), chin - 0.3)
    right = np.concatenate(
        [
            bow((0, CROWN_Y), (width, CROWN_Y), (width, 0)),
            bow((width, 0), (width, chin - 0.75), jaw),
            bow(jaw, (0.5 * jaw[0], chin), (0, chin)),
        ]
    )
    return mirrored(right)


def _draw_hair(canvas: Canvas, person: Person) -> None:
    """Locks that fall from the parting to either side, from the outermost to the hairline."""
    width, volume, end_y = person.half_width, person.hair_volume, person.hair_end_y
    top, parting = CROWN_Y - volume, person.parting_x
    is_long = person.has_long_hair
    for side in (-1, 1):
        temple, bulge = (side * (width - 0.06), -0.15), (side * (width + volume), -0.35)
        tip = (side * (width - 0.1 if is_long else width - 0.02), end_y)
        outer_tip = (side * (width + volume + 0.08), end_y - 0.1) if is_long else tip
        outer = np.concatenate(
            [
                bow((parting / 2, top), (bulge[0], top - 0.05 * side * parting), bulge),
                bow(bulge, (bulge[0], end_y / 2 - 0.2), outer_tip),
            ]
        )
        inner = np.concatenate(
            [
                bow((parting, -1.12), (side * 0.85, -1.05 - 0.25 * side * parting), temple),
                bow(temple, (side * (width + 0.03 * is_long), end_y / 2), tip),
            ]
        )
        canvas.fill(band(outer, inner), person.hair)
        for share in np.linspace(0.05, 0.95, 14):
            sheen = 9 * np.sin(47 * share + side) + 8 * np.sin(np.pi * share)
            canvas.stroke(outer + share * (inner - outer), person.hair + sheen, 0.02)
