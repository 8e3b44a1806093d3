"""One recording of a person: light, wall, head motion, timing and sensor noise."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Self

import cv2
import numpy as np

from fer.demo.draw import Lighting, Pose, draw_face, plain_wall
from fer.demo.person import Person

SIZE_PX = (256, 192)
NEUTRAL_FRAMES = 3
LIGHTINGS = {  # brightness, and how far the lamp stands to one side
    "even": (1.0, 0.2),
    "side": (1.0, 1.0),
    "dim": (0.7, 0.4),
}

_POSE_SPREAD = np.array(astuple(Pose(x=0.07, y=0.03, scale=0.08, roll_deg=6, yaw_deg=6)))
_CENTRE = np.array(astuple(Pose(scale=1.1)))


@dataclass(frozen=True)
class Take:
    """Drawn without knowing who acts or what, so that nothing here can give a label away."""

    frames: int
    strength: float
    start: Pose
    end: Pose
    lighting_name: str
    lighting: Lighting
    wall: tuple[float, ...]
    noise: int
    noise_seed: int
    black_frames: int = 0

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        start = _CENTRE + _POSE_SPREAD * rng.uniform(-1, 1, len(_CENTRE))
        end = start + _POSE_SPREAD * rng.uniform(-0.6, 0.6, len(_CENTRE))
        lighting_name = str(rng.choice(list(LIGHTINGS)))
        brightness, side = LIGHTINGS[lighting_name]
        return cls(
            frames=int(rng.integers(12, 21)),
            strength=rng.uniform(0.45, 1),
            start=Pose(*start),
            end=Pose(*end),
            lighting_name=lighting_name,
            lighting=Lighting(
                brightness * rng.uniform(0.9, 1.05),
                side * rng.uniform(0.7, 1) * rng.choice([-1, 1]),
            ),
            wall=tuple(rng.uniform(90, 180) + rng.uniform(0, 40, 3)),
            noise=int(rng.integers(2, 6)),
            noise_seed=int(rng.integers(2**32)),
        )

    def strengths(self) -> np.ndarray:
        """Per frame: nothing at first, then an eased rise to the peak in the last."""
        time = np.interp(range(self.frames), [NEUTRAL_FRAMES - 1, self.frames - 1], [0, 1])
        return self.strength * time**2 * (3 - 2 * time)

    def film(self, person: Person | None, expression: str) -> Iterator[np.ndarray]:
        """RGB frames; without a person, of the wall alone."""
        wall = plain_wall(SIZE_PX, tuple(np.multiply(self.wall, self.lighting.brightness)))
        yield from [np.zeros_like(wall)] * self.black_frames

        rng = np.random.default_rng(self.noise_seed)
        # Windows into one run of noise cost far less than fresh noise for every frame.
        noise = rng.integers(-self.noise, self.noise + 1, wall.size + 4096, np.int8)
        poses = np.linspace(astuple(self.start), astuple(self.end), self.frames)
        for strength, pose in zip(self.strengths(), poses, strict=True):
            frame = wall
            if person is not None:
                frame = draw_face(
                    person, expression, strength, SIZE_PX, Pose(*pose), self.lighting, wall
                )
            grain = noise[rng.integers(4096) :][: wall.size].reshape(wall.shape)
            yield cv2.add(frame, grain, dtype=cv2.CV_8U)
