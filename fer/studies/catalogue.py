"""The papers' ablations, as data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Keys start with `model.` for the run's own section, or `augment.` for its recipe's.
type Changes = dict[str, Any]
type Arms = dict[str, Changes]


@dataclass(frozen=True)
class Study:
    title: str
    models: tuple[str, ...]  # the first that the dataset has a run of is studied
    # From the model's settings, so that arms suit any size. Others are compared with the first.
    # None: the stored result holds the answer, and nothing is trained.
    arms: Callable[[dict[str, Any]], Arms] | None


def _switch(*keys: str) -> Callable[[dict[str, Any]], Arms]:
    changes = [f"model.{key}" for key in keys]
    return lambda _: {
        "without": dict.fromkeys(changes, False),
        "with": dict.fromkeys(changes, True),
    }


def _branch(depth: int, frames: int) -> Changes:
    return {"model.depths": [depth], "model.frames": [frames]}


STUDIES = {
    "normalisation": Study(
        "Z-scoring each picture (multi-rate paper, Table 3)", ("multirate",), _switch("zscore")
    ),
    "lbp": Study("LBP images in place of gray ones", ("multirate",), _switch("lbp")),
    "depth-frames": Study(
        "One branch, at each depth and frame count (Table 4)",
        ("multirate",),
        lambda model: {
            f"depth {depth}, {frames} frames": _branch(depth, frames)
            for depth in model["depths"]
            for frames in (3, 5, 7)
        },
    ),
    "overlap": Study(
        "Frames chosen for minimum overlap (Table 5)", ("multirate",), _switch("minimum_overlap")
    ),
    "attention": Study("Attention on each branch (Table 6)", ("multirate",), _switch("attention")),
    "multi-depth": Study(
        "A single branch against all of them (Table 8)",
        ("multirate",),
        lambda model: {"single": _branch(model["depths"][0], 3), "multi-depth": {}},
    ),
    "preprocessing": Study(
        "Z-score, LBP, overlap and attention together (Tables 10-16)",
        ("multirate",),
        _switch("zscore", "lbp", "minimum_overlap", "attention"),
    ),
    "fusion-weight": Study("The weight b between SFCN and DFSCN", ("dfscn",), None),
    "segments": Study(
        "DFSCN's number of segments",
        ("dfscn",),
        lambda _: {f"N = {count}": {"model.segments": count} for count in (1, 2, 4, 8)},
    ),
    "augmentation": Study(
        "Augmentation and class balancing (multilabel paper, Table 2)",
        ("mlcnn", "vggmlcnn", "multirate", "sfcn"),
        lambda _: {
            "without": {
                "augment.flip": "none",
                "augment.angles_deg": [],
                "augment.brightness": [],
                "augment.balance": False,
            },
            "with": {},
        },
    ),
    "vgg-start": Study(
        "VGG-16's trained weights in place of random ones", ("vggmlcnn",), _switch("vgg_start")
    ),
    "island-loss": Study(
        "The island loss",
        ("mlcnn", "vggmlcnn"),
        lambda _: {"without": {"model.island_weight": 0.0}, "with": {}},
    ),
}
