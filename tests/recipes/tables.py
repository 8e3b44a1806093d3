"""Manifests and alignment results, written down instead of measured."""

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from fer.recipes.labels import apply_rules
from fer.workspace.params import Params
from tests.conftest import SHIPPED_PARAMS

PARAMS = Params.parse(YAML(typ="safe").load(SHIPPED_PARAMS))


def manifest(labels, **columns):
    names = [f"clip{number}" for number in range(len(labels))]
    defaults = dict.fromkeys(["data", "fold", "split", "level", "problem"])
    defaults |= {
        "clip": names,
        "sha256": names,
        "recording": names,
        "label": labels,
        "shape": "onset",
    }
    defaults |= {"subject": [f"s{number % 12}" for number in range(len(labels))]}
    return pd.DataFrame(defaults | columns)


def labelled(
    clips,
    recipe="multirate",
    frontal=None,
    problems=None,
    levels=(),
    points=None,
    faceless_frames=0,
    unclear=None,
    frames_per_s=25,
):
    """Each clip has 12 frontal frames, unless `frontal` gives its flags.

    `unclear` gives a clip's codes by frame number.
    """
    flags = {clip: np.array((frontal or {}).get(clip, [True] * 12)) for clip in clips["clip"]}
    aligned = pd.DataFrame({"clip": list(flags), "frames": [len(f) for f in flags.values()]})
    aligned["frames"] += faceless_frames
    aligned["duration_s"] = aligned["frames"] / frames_per_s
    aligned["problem"] = aligned["clip"].map(problems or {})
    rows = [
        (c, n, n / frames_per_s, flag, (unclear or {}).get(c, {}).get(n, 0))
        for c, own in flags.items()
        for n, flag in enumerate(own, faceless_frames)
    ]
    frames = pd.DataFrame(rows, columns=["clip", "frame", "time_s", "frontal", "unclear"])
    if points is None:
        points = np.random.default_rng(0).normal(size=(100, 68, 2))
    rules = PARAMS.labels[recipe]
    return apply_rules(clips, list(levels), aligned, frames, lambda _: points, rules)
