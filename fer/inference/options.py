"""How footage is read and divided."""

import math
from dataclasses import dataclass

from fer.runtime.errors import FerError

_SHORTEST_WINDOW_S = 0.01


@dataclass(frozen=True)
class Options:
    """`Predictor.predict` explains each one."""

    clip: bool = False
    window_s: float | None = None
    cropped: bool = False
    sideways: bool = False

    def __post_init__(self) -> None:
        if self.window_s is None:
            return
        if self.clip:
            raise FerError("choose either one answer per clip or a window length, not both")
        if not _SHORTEST_WINDOW_S <= self.window_s < math.inf:
            raise FerError(f"a window lasts {_SHORTEST_WINDOW_S} s or more, not {self.window_s}")
