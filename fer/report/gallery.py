"""The pictures of faces.html. Nothing else in the report touches a face."""

import base64
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd

from fer.faces.track import Track
from fer.features.lbp_cache import lbp_frames
from fer.features.pictures import centre, decode
from fer.report.entry import Entry
from fer.report.ranking import Standings
from fer.runtime import layout
from fer.runtime.shards import Shards
from fer.training.data import RunData

_SIZE_PX = 112
_SHOWN = 12


class Tile(NamedTuple):
    pictures: list[str]  # data URLs
    caption: str
    source: str


class Gallery(NamedTuple):
    title: str
    note: str
    tiles: list[Tile]


def galleries(dataset: Standings) -> list[Gallery]:
    recipes = {run.result.recipe for run in dataset.runs}
    by_recipe = {recipe: RunData.load(dataset.dataset, recipe) for recipe in recipes}
    found = [
        Gallery(
            "Aligned faces and their LBP images",
            "Samples of each class.",
            list(_aligned(by_recipe[dataset.runs[0].result.recipe])),
        ),
        Gallery(
            "Frames that fail the frontal test",
            "Recipes with frontal_only leave these out. The clips that lose most come first.",
            list(_rejected(dataset.dataset)),
        ),
    ]
    for run in dataset.runs:
        tiles = list(_mistakes(run, by_recipe[run.result.recipe]))
        found.append(Gallery(f"Most confident mistakes of {run.name}", run.protocol, tiles))
    return [gallery for gallery in found if gallery.tiles]


def _aligned(data: RunData) -> Iterator[Tile]:
    each = max(1, _SHOWN // len(data.classes))
    chosen = data.samples.sample(frac=1, random_state=0).groupby("label").head(each)
    for _, sample in chosen.sort_values("label", kind="stable").iterrows():
        frame = data.track(sample).take([_telling_row(sample)])
        pictures = [_face(frame, 0), _url(lbp_frames(frame, _SIZE_PX)[0, 0], "png")]
        yield Tile(pictures, sample["label"], sample["sample"])


def _rejected(dataset: str) -> Iterator[Tile]:
    flags = pd.read_parquet(layout.data("frontal", f"{dataset}.parquet")).groupby("clip")["frontal"]
    shares = flags.mean()
    aligned = Shards(layout.data("align", dataset))
    for clip in shares[shares < 1].nsmallest(_SHOWN).index:
        rows = np.flatnonzero(~flags.get_group(clip))
        face = _face(Track.from_arrays(aligned[clip].read), rows[len(rows) // 2])
        yield Tile([face], f"{len(rows)} of {len(flags.get_group(clip))} frames", clip)


def _mistakes(run: Entry, data: RunData) -> Iterator[Tile]:
    table = run.predictions.assign(confidence=run.predictions.filter(regex="^p_").max(axis=1))
    wrong = table[table["label"] != table["predicted"]].sort_values("confidence", ascending=False)
    worst = wrong.drop_duplicates("clip").head(_SHOWN)[["sample", "predicted", "confidence"]]
    for _, sample in worst.merge(data.samples).iterrows():
        caption = f"{sample['label']} taken for {sample['predicted']} ({sample['confidence']:.0%})"
        yield Tile([_face(data.track(sample), _telling_row(sample))], caption, sample["sample"])


def _telling_row(sample: pd.Series) -> int:
    return -1 if sample["shape"] == "onset" else len(sample["rows"]) // 2


def _face(track: Track, row: int) -> str:
    rgb = centre(decode([track.crops[row]], _SIZE_PX, colour=True), _SIZE_PX)[0]
    return _url(rgb[::-1].transpose(1, 2, 0), "jpeg")


def _url(picture: np.ndarray, kind: str) -> str:
    encoded = cv2.imencode(f".{kind}", picture)[1].tobytes()
    return f"data:image/{kind};base64,{base64.b64encode(encoded).decode()}"
