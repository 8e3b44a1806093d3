"""What faces.html shows. Nothing else in the report touches a face."""

import base64
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import batched, chain
from typing import Any, NamedTuple

import cv2
import numpy as np
import pandas as pd

from fer.faces.track import Track
from fer.features.lbp_cache import lbp_frames
from fer.features.pictures import centre, decode
from fer.recipes.labels import Labels
from fer.report.entry import Entry
from fer.report.ranking import Standings
from fer.runtime import layout
from fer.runtime.cache import cache_folder
from fer.runtime.files import atomic
from fer.runtime.npz import Stored
from fer.runtime.parallel import run_jobs
from fer.runtime.provenance import code_digest
from fer.runtime.shards import Shards

_SIZE_PX = 112
_SMALL_PX, _MANY = 64, 5000  # so that the page of a large dataset still opens at once
_SHOWN = 12
_PER_JOB = 2000
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 75, cv2.IMWRITE_JPEG_OPTIMIZE, 1]

type Frame = tuple[str, str, int]  # dataset, clip, and a row of its track or _MIDDLE
_MIDDLE = -1


class Tile(NamedTuple):
    pictures: list[str]  # data URLs
    caption: str
    source: str


class Gallery(NamedTuple):
    title: str
    note: str
    tiles: list[Tile]


class Faces:
    """A workspace's stored faces, each drawn once however many runs show it."""

    def __init__(self) -> None:
        self._shards = cache(lambda dataset: Shards(layout.data("align", dataset)))
        self._samples = cache(lambda *names: Labels.load(layout.data("labels", *names)).samples)
        self._frames: dict[Frame, int] = {}

    def catalogue(self, datasets: Sequence[Standings]) -> dict[str, Any]:
        """Every answer of every run, and every clip left out, for faces.js."""
        runs = [self._run(entry) for dataset in datasets for entry in dataset.entries]
        return {"runs": runs, "pictures": self._pictures()}

    def galleries(self, dataset: Standings) -> list[Gallery]:
        found = [
            Gallery(
                "Aligned faces and their LBP images",
                "Samples of each class.",
                list(self._aligned(dataset.runs[0])),
            ),
            Gallery(
                "Frames that fail the frontal test",
                "Recipes with frontal_only leave these out. The clips that lose most come first.",
                list(self._rejected(dataset.dataset)),
            ),
        ]
        return [gallery for gallery in found if gallery.tiles]

    def _run(self, entry: Entry) -> dict[str, Any]:
        """Seeds and repeated splits that give a sample the same answer share a tile."""
        dataset, table = entry.result.dataset, entry.predictions
        table = table.assign(confidence=table.filter(regex="^p_").max(axis=1))
        answers = table.groupby(["sample", "predicted"], as_index=False).agg(
            clip=("clip", "first"),
            person=("subject", "first"),
            truth=("label", "first"),
            confidence=("confidence", "mean"),
            times=("clip", "size"),
        )
        samples = self._samples(dataset, entry.result.recipe)
        rows = dict(zip(samples["sample"], _telling_rows(samples), strict=True))
        answers = answers.assign(
            of=answers.groupby("sample")["times"].transform("sum"),
            doubtful=answers["sample"].isin(entry.doubtful)
            & (answers["truth"] != answers["predicted"]),
            picture=[
                self._number((dataset, clip, rows[sample]))
                for clip, sample in zip(answers["clip"], answers["sample"], strict=True)
            ],
        ).sort_values("confidence", ascending=False, kind="stable")
        answers = answers.drop(columns="clip").rename(
            columns={"sample": "clip", "predicted": "answer"}
        )
        left_out = entry.left_out.rename(columns={"subject": "person", "label": "truth"})
        frames = zip(left_out.pop("dataset"), left_out["clip"], strict=True)
        left_out["picture"] = [self._number((*frame, _MIDDLE)) for frame in frames]
        return {
            "dataset": dataset,
            "run": entry.name,
            "protocol": entry.protocol,
            "answers": _columns(answers.round(3)),
            "leftOut": _columns(left_out),
        }

    def _number(self, frame: Frame) -> int:
        return self._frames.setdefault(frame, len(self._frames))

    def _pictures(self) -> list[str | None]:
        """JPEGs in base64; None for a clip without a face. Kept, as few change between runs."""
        size_px = _SIZE_PX if len(self._frames) <= _MANY else _SMALL_PX
        code = code_digest("report/gallery.py", "features/pictures.py")
        file = cache_folder("faces", code, size_px) / "pictures.parquet"
        kept = dict(pd.read_parquet(file).to_numpy()) if file.exists() else {}
        tracks = ((self._shards(dataset).get(clip), row) for dataset, clip, row in self._frames)
        frames = [
            (f"{stored.key}/{row}", stored, row) if stored else None for stored, row in tracks
        ]
        new = {key: (stored, row) for key, stored, row in filter(None, frames) if key not in kept}
        jobs = list(batched(new.values(), _PER_JOB, strict=False))
        workers = 1 if len(jobs) == 1 else None
        drawn = run_jobs(partial(_faces, size_px), jobs, "drawing faces", workers)
        kept |= zip(new, chain.from_iterable(drawn), strict=True)
        if new:
            with atomic(file) as scratch:
                pd.DataFrame(kept.items(), columns=["frame", "jpeg"]).to_parquet(scratch)
        return [kept[frame[0]] if frame else None for frame in frames]

    def _track(self, dataset: str, clip: str) -> Track:
        return Track.from_arrays(self._shards(dataset)[clip].read)

    def _aligned(self, run: Entry) -> Iterator[Tile]:
        samples = self._samples(run.result.dataset, run.result.recipe)
        each = max(1, _SHOWN // samples["label"].nunique())
        chosen = samples.sample(frac=1, random_state=0).groupby("label").head(each)
        chosen = chosen.assign(row=_telling_rows(chosen)).sort_values("label", kind="stable")
        for _, sample in chosen.iterrows():
            frame = self._track(run.result.dataset, sample["clip"]).take([sample["row"]])
            lbp = _base64(lbp_frames(frame, _SIZE_PX)[0, 0], ".png", [])
            pictures = [_url(_face(frame, 0, _SIZE_PX)), _url(lbp, "png")]
            yield Tile(pictures, sample["label"], sample["sample"])

    def _rejected(self, dataset: str) -> Iterator[Tile]:
        table = pd.read_parquet(layout.data("frontal", f"{dataset}.parquet"))
        flags = table.groupby("clip")["frontal"]
        shares = flags.mean()
        for clip in shares[shares < 1].nsmallest(_SHOWN).index:
            rows = np.flatnonzero(~flags.get_group(clip))
            face = _face(self._track(dataset, clip), rows[len(rows) // 2], _SIZE_PX)
            yield Tile([_url(face)], f"{len(rows)} of {len(flags.get_group(clip))} frames", clip)


def _columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("list")


def _telling_rows(samples: pd.DataFrame) -> list[int]:
    pairs = zip(samples["rows"], samples["shape"], strict=True)
    return [int(rows[-1 if shape == "onset" else len(rows) // 2]) for rows, shape in pairs]


def _faces(size_px: int, frames: Sequence[tuple[Stored, int]]) -> list[str]:
    return [_face(Track.from_arrays(stored.read), row, size_px) for stored, row in frames]


def _face(track: Track, row: int, size_px: int) -> str:
    crop = track.crops[len(track) // 2 if row == _MIDDLE else row]
    rgb = centre(decode([crop], size_px, colour=True), size_px)[0]
    return _base64(rgb[::-1].transpose(1, 2, 0), ".jpeg", _JPEG)


def _base64(picture: np.ndarray, suffix: str, options: list[int]) -> str:
    return base64.b64encode(cv2.imencode(suffix, picture, options)[1].tobytes()).decode()


def _url(encoded: str, kind: str = "jpeg") -> str:
    return f"data:image/{kind};base64,{encoded}"
