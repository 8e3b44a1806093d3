"""A made-up person: how they look, and how they make each expression."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fer.demo.actions import EXPRESSIONS, Actions

SKIN_TONES = np.array(
    [(238, 200, 178), (226, 180, 148), (204, 152, 112), (160, 108, 74), (104, 68, 48)]
)
HAIR_COLOURS = np.array([(22, 19, 20), (48, 34, 27), (92, 60, 38), (140, 84, 44), (186, 150, 96)])
IRIS_COLOURS = np.array([(44, 28, 20), (84, 52, 28), (96, 92, 52), (78, 112, 140)])


@dataclass(frozen=True, eq=False)
class Person:
    """Lengths are in face units: the pupils are at (-0.5, 0) and (0.5, 0), and y points down."""

    skin: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    shirt: np.ndarray
    half_width: float
    jaw_taper: float
    chin_y: float
    hair_end_y: float
    hair_volume: float
    parting_x: float
    eye_half_width: float
    eye_opening: float
    eye_slant: float
    brow_y: float
    brow_arch: float
    brow_thickness: float
    nose_y: float
    nose_half_width: float
    mouth_y: float
    mouth_half_width: float
    lip_thickness: float
    resting: Actions
    peaks: dict[str, Actions]

    @classmethod
    def random(cls, rng: np.random.Generator) -> Self:
        darkness = rng.random()
        nose_y = rng.uniform(0.6, 0.72)
        mouth_y = nose_y + rng.uniform(0.4, 0.47)
        return cls(
            skin=_between(SKIN_TONES, darkness) + rng.uniform(-4, 4, 3),
            hair=_between(HAIR_COLOURS, rng.random() * (1 - darkness)),
            iris=_between(IRIS_COLOURS, rng.random() * (1 - darkness)),
            shirt=rng.uniform(40, 130) + rng.uniform(0, 70, 3),
            half_width=rng.uniform(1.04, 1.18),
            jaw_taper=rng.uniform(0.34, 0.52),
            chin_y=mouth_y + rng.uniform(0.62, 0.76),
            hair_end_y=rng.choice(np.array([0.1, 0.3, 1.5, 2.0])),
            hair_volume=rng.uniform(0.06, 0.26),
            parting_x=rng.uniform(-0.6, 0.6),
            eye_half_width=rng.uniform(0.21, 0.25),
            eye_opening=rng.uniform(0.075, 0.105),
            eye_slant=rng.uniform(-0.005, 0.03),
            brow_y=rng.uniform(-0.35, -0.28),
            brow_arch=rng.uniform(0.03, 0.08),
            brow_thickness=rng.uniform(0.05, 0.095),
            nose_y=nose_y,
            nose_half_width=rng.uniform(0.22, 0.3),
            mouth_y=mouth_y,
            mouth_half_width=rng.uniform(0.36, 0.44),
            lip_thickness=rng.uniform(0.085, 0.135),
            resting=Actions(
                inner_brow_raise=rng.normal(0, 0.1),
                brow_lower=rng.normal(0, 0.1),
                smile=rng.normal(0.04, 0.08),
                smirk=rng.normal(0, 0.06),
            ),
            peaks={name: _personal(typical, rng) for name, typical in EXPRESSIONS.items()},
        )

    @property
    def has_long_hair(self) -> bool:
        return self.hair_end_y > self.mouth_y

    def actions(self, expression: str, strength: float) -> Actions:
        if expression == "neutral":
            return self.resting
        return Actions(*np.add(self.resting, np.multiply(strength, self.peaks[expression])))


def _between(palette: np.ndarray, position: float) -> np.ndarray:
    stops = np.linspace(0, 1, len(palette))
    return np.array([np.interp(position, stops, channel) for channel in palette.T])


def _personal(typical: Actions, rng: np.random.Generator) -> Actions:
    """People stress different units, and mix in some of another expression."""
    other = rng.choice(np.array(list(EXPRESSIONS.values())))
    stress = rng.uniform(0.45, 1.2, len(typical))
    peak = Actions(*(stress * typical + rng.uniform(0, 0.5) * other))
    return peak._replace(smirk=peak.smirk * rng.choice([-1, 1]))
