"""One face through the frames in which it was found."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache, partial
from typing import Any, Self

import numpy as np

# The largest crop: FACE_PX of face, and a margin that fills the corners of turns up to 17 degrees.
# The crop of a smaller face has the same proportions.
FACE_PX = 224
CROP_PX = 280


class LazyCrops(Sequence[bytes]):
    """Each crop is made, or read, when it is asked for. Most models read few of a clip's."""

    def __init__(self, crops: list[Callable[[], bytes]]) -> None:
        self._crops = crops

    def __len__(self) -> int:
        return len(self._crops)

    def __getitem__(self, row: Any) -> Any:
        return LazyCrops(self._crops[row]) if isinstance(row, slice) else self._crops[row]()


@dataclass(frozen=True)
class Track:
    """Row i of every field describes the same frame.

    Coordinates are pixels of the first row's upright frame, even if later ones differ in size.
    """

    frames: np.ndarray  # (n,) int32: the frame's number in its clip
    times_s: np.ndarray  # (n,) float64
    boxes: np.ndarray  # (n, 4) float32: left, top, right, bottom
    points: np.ndarray  # (n, 68, 2) float32, in iBUG order
    crops: Sequence[bytes]  # n aligned square JPEGs, colour or gray, of up to CROP_PX
    # (n,) uint8: why the face cannot be read, as in `quality.Unclear`. 0, the default, is clear.
    unclear: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint8))

    def __post_init__(self) -> None:
        if not len(self.unclear):
            object.__setattr__(self, "unclear", np.zeros(len(self), np.uint8))

    def __len__(self) -> int:
        return len(self.frames)

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        rows = np.asarray(rows, dtype=np.intp)
        arrays = {name: getattr(self, name)[rows] for name in _ARRAYS}
        crops = LazyCrops([partial(self.crops.__getitem__, row) for row in rows.tolist()])
        return type(self)(**arrays, crops=crops)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: getattr(self, name) for name in _ARRAYS} | {
            "crop_bytes": np.frombuffer(b"".join(self.crops), np.uint8),
            "crop_ends": np.cumsum([len(crop) for crop in self.crops], dtype=np.int64),
        }

    @classmethod
    def from_arrays(cls, read: Callable[[str], np.ndarray]) -> Self:
        read = cache(read)

        def crop(row: int) -> bytes:
            ends = read("crop_ends")
            return read("crop_bytes")[ends[row - 1] if row else 0 : ends[row]].tobytes()

        crops = LazyCrops([partial(crop, row) for row in range(len(read("frames")))])
        arrays = {name: read(name) for name in _ARRAYS if name != "unclear"}
        with suppress(KeyError):  # tracks that were stored without it
            arrays["unclear"] = read("unclear")
        return cls(**arrays, crops=crops)


_ARRAYS = [one.name for one in fields(Track) if one.name != "crops"]
