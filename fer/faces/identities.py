"""Who is who from frame to frame, by where they were heading and what they look like."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fer.faces.look import ALIKE, UNLIKE, look_distance
from fer.faces.square import Square

_REMEMBERED_S = 10.0
_COASTING_S = 1.0  # how long a hidden face is taken to keep its course
_WANDER_PER_S = 2.0  # sides by which a hidden face may stray from that course
_NEW_SHARE = 0.2  # of each observation in the running velocity and look
_CLEAR = 1.2  # sides between two faces that do not cover each other


@dataclass(eq=False)
class Identity:
    id: int
    square: Square
    look: np.ndarray
    seen_s: float
    velocity: complex = 0j  # pixels a second

    def expected(self, time_s: float) -> Square:
        return self.square.moved(self.velocity * min(time_s - self.seen_s, _COASTING_S))

    def mismatch(self, square: Square, look: np.ndarray, time_s: float) -> float:
        """Infinite for a face that cannot be this one."""
        reach = 0.75 + _WANDER_PER_S * min(time_s - self.seen_s, _COASTING_S)
        growth = abs(math.log(square.side / self.square.side))
        motion = (square.distance(self.expected(time_s)) + growth) / reach
        appearance = look_distance(look, self.look)
        in_place = motion < 1 and time_s - self.seen_s < _COASTING_S
        if appearance > (UNLIKE if in_place else ALIKE):
            return math.inf
        return motion + appearance / ALIKE

    def observe(self, square: Square, look: np.ndarray, time_s: float, clear: bool) -> None:
        """A face that another one may cover teaches nothing about its look or course."""
        if clear and time_s > self.seen_s:
            velocity = (square.centre - self.square.centre) / (time_s - self.seen_s)
            self.velocity += _NEW_SHARE * (velocity - self.velocity)
            self.look = self.look + _NEW_SHARE * (look - self.look)
        self.square, self.seen_s = square, time_s


class Identities:
    def __init__(self) -> None:
        self.known: list[Identity] = []
        self._ids = itertools.count()

    def assign(
        self, squares: Sequence[Square], looks: Sequence[np.ndarray], time_s: float
    ) -> list[Identity]:
        """Who each face of a frame is. The best matches are settled first."""
        self.known = [one for one in self.known if time_s - one.seen_s < _REMEMBERED_S]
        pairs = sorted(
            (one.mismatch(squares[face], looks[face], time_s), face, place)
            for face in range(len(squares))
            for place, one in enumerate(self.known)
        )
        places: dict[int, int] = {}
        for mismatch, face, place in pairs:
            if mismatch < math.inf and face not in places and place not in places.values():
                places[face] = place
        for face, (square, look) in enumerate(zip(squares, looks, strict=True)):
            if face in places:
                clear = all(other is square or square.distance(other) > _CLEAR for other in squares)
                self.known[places[face]].observe(square, look, time_s, clear)
            else:
                places[face] = len(self.known)
                self.known.append(Identity(next(self._ids), square, look, time_s))
        return [self.known[places[face]] for face in range(len(squares))]
