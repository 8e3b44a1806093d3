"""How footage is read. `Predictor.predict` explains each option."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from fer.datasets.labels import canonical
from fer.runtime.errors import FerError

_SHORTEST_S = 0.01


@dataclass(frozen=True)
class Options:
    clip: bool = False
    window_s: float | None = None
    step_s: float | None = None
    per_frame: bool = False
    smooth_s: float | None = None
    measures: bool = False
    classes: str | Iterable[str] | None = None
    cropped: bool = False
    sideways: bool = False

    def __post_init__(self) -> None:
        times = {"a window": self.window_s, "a step": self.step_s, "smoothing": self.smooth_s}
        for name, time_s in times.items():
            if time_s is not None and not _SHORTEST_S <= time_s < math.inf:
                raise FerError(f"{name} lasts {_SHORTEST_S} s or more, not {time_s}")
        in_time = [name for name, is_set in (times | {"frames": self.per_frame}).items() if is_set]
        if self.clip and in_time:
            raise FerError(f"choose either one answer per clip or {in_time[0]}, not both")
        if self.per_frame and self.step_s:
            raise FerError("choose either a row per frame or a step, not both")
        for name in "window_s", "step_s", "smooth_s":
            object.__setattr__(self, name, float(getattr(self, name) or 0) or None)
        if self.classes is not None:
            names = self.classes.split(",") if isinstance(self.classes, str) else self.classes
            object.__setattr__(self, "classes", sorted({*map(canonical, names)} - {""}))

    def classes_among(self, known: list[str]) -> list[str]:
        wanted = known if self.classes is None else [*self.classes]
        if unknown := [name for name in wanted if name not in known]:
            raise FerError(f"the model has no class {unknown[0]!r}; it knows {', '.join(known)}")
        if len(wanted) < 2:
            raise FerError(f"name at least two classes to choose among, of {', '.join(known)}")
        return wanted
