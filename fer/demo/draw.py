"""One frame: a person with an expression, posed and lit, over a background."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from fer.demo.actions import Actions
from fer.demo.canvas import LEFT, TOP, WIDTH, Canvas, bow, fill_polygon, grid, mirrored
from fer.demo.features import creases, draw_features
from fer.demo.head import bare_head, bump, depth, shading
from fer.demo.person import Person

EYE_DISTANCE = 0.19  # of the frame's height, at scale 1
WALL = (176, 186, 196)

_WARP_PX_PER_UNIT = 15  # the warp is smooth, so a coarse grid holds it


@dataclass(frozen=True)
class Pose:
    """`x` and `y` place the point between the eyes, as shares of the frame's width and height."""

    x: float = 0.5
    y: float = 0.43
    scale: float = 1.0
    roll_deg: float = 0.0  # clockwise
    yaw_deg: float = 0.0  # towards the right of the frame


@dataclass(frozen=True)
class Lighting:
    brightness: float = 1.0
    side: float = -0.3  # where the lamp stands, from -1 (left) to 1 (right)


def draw_face(
    person: Person,
    expression: str = "neutral",
    strength: float = 1.0,
    size_px: tuple[int, int] = (320, 240),
    pose: Pose = Pose(),
    lighting: Lighting = Lighting(),
    background: np.ndarray | None = None,
) -> np.ndarray:
    """A new uint8 RGB frame. `size_px` is (width, height); a `background` brings its own size."""
    frame = plain_wall(size_px) if background is None else background.copy()
    height, width = frame.shape[:2]
    px_per_unit = EYE_DISTANCE * height * pose.scale
    to_frame = cv2.getRotationMatrix2D((0, 0), -pose.roll_deg, px_per_unit)
    to_frame[:, 2] = pose.x * width, pose.y * height

    actions = person.actions(expression, strength)
    detail = 5 * int(px_per_unit / 5 + 1)  # steps of 5 give the head's box whole pixels
    head = _lit_head(person, actions, lighting, detail)
    _draw_body(frame, person, lighting, to_frame)
    _paste(frame, _turn(head, person, actions, pose.yaw_deg, detail), to_frame, detail)
    return frame


def plain_wall(size_px: tuple[int, int], colour: tuple[float, ...] = WALL) -> np.ndarray:
    """A wall that darkens towards the floor."""
    column = np.linspace(1.08, 0.82, size_px[1])[:, None, None] * colour
    return cv2.resize(column.clip(0, 255).astype(np.uint8), size_px)


@lru_cache(maxsize=1)
def _lit_head(person: Person, actions: Actions, lighting: Lighting, detail: int) -> np.ndarray:
    canvas = Canvas(bare_head(person, 2 * detail).copy())  # twice the size, for fine lines
    draw_features(canvas, person, actions)
    head = cv2.resize(canvas.pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    light = shading(person, detail, lighting.side) * creases(person, actions, detail)
    gain = cv2.convertScaleAbs(light, alpha=128 * lighting.brightness)
    gains = cv2.merge([gain, gain, gain, np.full_like(gain, 128)])
    return cv2.multiply(head, gains, scale=1 / 128)


def _turn(
    head: np.ndarray, person: Person, actions: Actions, yaw_deg: float, detail: int
) -> np.ndarray:
    """Turns the face inside the head's outline, and lets the chin follow the jaw."""
    x, y = grid(_WARP_PX_PER_UNIT)
    z, yaw = depth(person, _WARP_PX_PER_UNIT), np.radians(yaw_deg)
    # The middle of the face juts out, in too gentle a slope to show in the shading.
    z = z + 0.3 * bump(x, y - person.nose_y - 0.2, 0.6, 0.55)
    turned = x + z * (np.sin(yaw) - x * (1 - np.cos(yaw)))
    visible = np.maximum.accumulate(turned, axis=1)
    row_start = WIDTH * np.arange(len(y))[:, None]  # end to end, all rows invert in one call
    line = (row_start + x).ravel()
    source_x = np.interp(line, (row_start + visible).ravel(), line).reshape(z.shape) - row_start
    jaw = np.interp(y, [person.nose_y + 0.15, person.chin_y], [0, 0.18 * actions.jaw_drop])
    source = np.dstack([source_x - LEFT, np.broadcast_to(y - jaw - TOP, z.shape)])
    source_px = cv2.resize((source * detail - 0.5).astype(np.float32), head.shape[1::-1])
    return cv2.remap(head, source_px, None, cv2.INTER_LINEAR)


def _draw_body(frame: np.ndarray, person: Person, lighting: Lighting, to_frame: np.ndarray) -> None:
    neck, collar_y = 0.56 * person.half_width, person.chin_y + 0.35

    def fill(right_half: np.ndarray, colour: np.ndarray) -> None:
        outline = mirrored(right_half) @ to_frame[:, :2].T + to_frame[:, 2]
        fill_polygon(frame, outline, colour * lighting.brightness)

    shoulder = bow((neck, collar_y - 0.1), (2.3, collar_y + 0.3), (2.4, collar_y + 1.2))
    if person.has_long_hair:
        x, y = person.half_width + 0.08, person.hair_end_y
        fill(np.array([(x, 0), (x, y - 0.08), (neck, y)]), person.hair * 0.55)
    fill(np.vstack([shoulder, (2.5, 20)]), person.shirt)
    neckline = bow((neck, collar_y - 0.1), (neck, collar_y + 0.5), (0, collar_y + 0.5))
    fill(np.vstack([(neck, 1), neckline]), person.skin * 0.76)
    shadow = bow((neck, collar_y - 0.4), (neck / 2, collar_y - 0.08), (0, collar_y - 0.08))
    fill(np.vstack([(neck, 1), shadow]), person.skin * 0.62)


def _paste(frame: np.ndarray, head: np.ndarray, to_frame: np.ndarray, detail: int) -> None:
    from_head = to_frame @ [[1 / detail, 0, LEFT], [0, 1 / detail, TOP], [0, 0, 1]]
    layer = cv2.warpAffine(head, from_head, frame.shape[1::-1])
    uncovered = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2RGB)
    behind = cv2.multiply(frame, uncovered, scale=1 / 255)
    cv2.add(behind, cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), dst=frame)
