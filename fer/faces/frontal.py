"""The multi-rate paper's frontal test."""

from pathlib import Path

import numpy as np
import pandas as pd

from fer.faces.crop import level_direction
from fer.faces.layout import LEFT_EYE_INNER, NOSE, RIGHT_EYE_INNER
from fer.faces.settings import FrontalSettings, Method
from fer.faces.square import as_complex
from fer.runtime.files import atomic
from fer.runtime.progress import progress
from fer.runtime.shards import Shards


def is_frontal(points: np.ndarray, method: Method, settings: FrontalSettings) -> np.ndarray:
    """Whether, in the levelled face, the nose tip lies between the inner eye corners."""
    across = (as_complex(points) / level_direction(points, method)[..., None]).real
    left, nose, right = (across[..., point] for point in (LEFT_EYE_INNER, NOSE, RIGHT_EYE_INNER))
    slack = settings.margin * (right - left)
    return (left - slack <= nose) & (nose <= right + slack)


def flag_frontal(aligned: Path, method: Method, settings: FrontalSettings, out_file: Path) -> None:
    """Writes `clip`, `frame`, `time_s` and `frontal` for every row of every track, in order."""
    shards = Shards(aligned)
    clips: list[str] = []
    frames, times_s, flags = [np.empty(0, np.int32)], [np.empty(0)], [np.empty(0, bool)]
    for clip, stored in progress(shards.items(), "testing for frontal faces", len(shards)):
        frames.append(stored.read("frames"))
        times_s.append(stored.read("times_s"))
        flags.append(is_frontal(stored.read("points"), method, settings))
        clips += [clip] * len(frames[-1])
    table = {
        "clip": pd.Series(clips, dtype="str"),
        "frame": np.concatenate(frames),
        "time_s": np.concatenate(times_s),
        "frontal": np.concatenate(flags),
    }
    with atomic(out_file) as scratch:
        pd.DataFrame(table).to_parquet(scratch)
