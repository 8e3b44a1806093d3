"""The one table that every later stage reads: a row for each clip found."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Self

import pandas as pd

from fer.datasets.listing import Entry
from fer.datasets.registry import format_named
from fer.datasets.review import review
from fer.datasets.source import DatasetSource
from fer.datasets.tree import link_notes
from fer.media.clips import Clip, content_hash, read_frames
from fer.media.frame import MediaError
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, is_present, read_json, write_json
from fer.runtime.progress import progress
from fer.runtime.settings import Settings

_LARGEST_CROP_PX = 128
_CLIPS_MEASURED = 15


class Facts(Settings):
    format: str
    title: str
    synthetic: bool
    has_subjects: bool
    stills: bool  # no clip has more than one frame
    cropped: bool  # each picture is a face and little else
    sideways: bool  # frames may be stored turned by a quarter
    levels: list[str]  # intensities, weakest first
    notes: list[str]


@dataclass(frozen=True)
class Manifest:
    clips: pd.DataFrame
    facts: Facts

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = Facts.parse(read_json(folder / "dataset.json"), file=str(folder / "dataset.json"))
        return cls(pd.read_parquet(folder / "manifest.parquet"), facts)


def read_dataset(source: DatasetSource) -> Manifest:
    """The manifest with its `sha256` column still empty."""
    form = format_named(source.format)
    for place in (source.path, source.media):
        if not is_present(Path(place)):
            raise FerError(f"{place}: no such file or folder; if it has moved, run `fer add` again")
    media = Path(source.media).resolve()
    listing = form.read(source)
    usable = review(listing, source, media)
    cropped = listing.cropped if source.cropped is None else source.cropped
    if not form.follows_links:
        listing.notes += link_notes(media)
    if not form.checked_on_real_files:
        listing.notes.append(
            "This reader follows a description of the layout and was not checked on real files: "
            "compare the counts with the dataset's own."
        )
    facts = Facts(
        format=source.format,
        title=form.title,
        synthetic=source.synthetic,
        has_subjects=usable[0].subject is not None,
        stills=all(entry.shape == "still" for entry in usable),
        cropped=_are_small(usable) if cropped is None else cropped,
        sideways=listing.sideways,
        levels=listing.levels,
        notes=listing.notes,
    )
    return Manifest(_table(listing.entries, media), facts)


def ingest(source: DatasetSource, out: Path) -> Manifest:
    manifest = read_dataset(source)
    clips = media_clips(manifest, Path(source.media))
    hashes = [content_hash(clip) for clip in progress(clips, "hashing", len(clips))]
    manifest.clips["sha256"] = pd.array(hashes, "string")
    with atomic(out / "manifest.parquet") as scratch:
        manifest.clips.to_parquet(scratch)
    write_json(out / "dataset.json", manifest.facts.model_dump())
    return manifest


def media_clips(manifest: Manifest, media: Path) -> list[Clip]:
    rows = zip(manifest.clips["path"], manifest.clips["data"], strict=True)
    return [Clip(media / path, data if isinstance(data, bytes) else None) for path, data in rows]


def _table(entries: list[Entry], media: Path) -> pd.DataFrame:
    def column(name: str, dtype: str = "string") -> pd.Series:
        return pd.Series([getattr(entry, name) for entry in entries], dtype=dtype)

    paths = ["/".join(entry.path.parts[len(media.parts) :]) or "." for entry in entries]
    meta = pd.DataFrame([entry.meta for entry in entries], dtype="string")
    table = pd.DataFrame(
        {
            "clip": column("name"),
            "path": pd.Series(paths, dtype="string"),
            "data": column("data", "object"),
            **{name: column(name) for name in ("label", "subject", "fold", "split")},
            "level": column("level", "Int64"),
            "shape": column("shape"),
            "problem": column("problem"),
            "sha256": pd.Series([None] * len(entries), dtype="string"),
        }
    )
    return table.join(meta[sorted(meta.columns)].add_prefix("meta_"))


def _are_small(entries: list[Entry]) -> bool:
    sides = []
    for entry in entries[:: max(1, len(entries) // _CLIPS_MEASURED)]:
        with suppress(MediaError):  # recorded by the stage that decodes every clip
            sides.append(max(next(read_frames(Clip(entry.path, entry.data))).rgb.shape[:2]))
    return bool(sides) and median(sides) <= _LARGEST_CROP_PX
