"""The one table that every later stage reads: a row for each clip found."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import Field

from fer.datasets.cropped import count_crops
from fer.datasets.listing import Entry, Listing
from fer.datasets.registry import format_named
from fer.datasets.review import review
from fer.datasets.skipped import skipped_files, skipped_notes
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Tree, link_notes
from fer.media.clips import Clip, content_hash, recording_hash
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, is_present, read_json, write_json
from fer.runtime.progress import progress
from fer.runtime.settings import Settings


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
    skipped: list[str] = Field(default_factory=list)  # media files that no clip takes in


@dataclass(frozen=True)
class Manifest:
    clips: pd.DataFrame
    facts: Facts

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = Facts.parse(read_json(folder / "dataset.json"), file=str(folder / "dataset.json"))
        return cls(pd.read_parquet(folder / "manifest.parquet"), facts)


def read_dataset(source: DatasetSource) -> Manifest:
    """The manifest with its `sha256` and `recording` columns still empty."""
    form = format_named(source.format)
    for place in (source.path, source.media):
        if not is_present(Path(place)):
            raise FerError(f"{place}: no such file or folder; if it has moved, run `fer add` again")
    if source.columns and not form.has_columns:
        raise FerError(f"--columns goes with a table or a pattern, not with {source.format}")
    media = Path(source.media).resolve()
    listing = form.read(source)
    usable = review(listing, source, media)
    skipped = skipped_files(Tree.scan(media), listing.entries)
    listing.notes += skipped_notes(skipped)
    cropped = _settle_cropped(listing, source, usable)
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
        cropped=cropped,
        sideways=listing.sideways,
        levels=listing.levels,
        notes=listing.notes,
        skipped=skipped,
    )
    return Manifest(_table(listing.entries, media), facts)


def ingest(source: DatasetSource, out: Path) -> Manifest:
    manifest = read_dataset(source)
    clips = media_clips(manifest, Path(source.media))
    recordings: dict[Clip, str] = {}
    hashes = []
    for clip in progress(clips, "hashing", len(clips)):
        if (whole := Clip(clip.path, clip.data)) not in recordings:
            recordings[whole] = recording_hash(whole)
        hashes.append(
            (content_hash(clip) if clip.is_span else recordings[whole], recordings[whole])
        )
    for name, values in zip(("sha256", "recording"), zip(*hashes, strict=True), strict=True):
        manifest.clips[name] = pd.array(list(values), "string")
    with atomic(out / "manifest.parquet") as scratch:
        manifest.clips.to_parquet(scratch)
    write_json(out / "dataset.json", manifest.facts.model_dump())
    return manifest


def media_clips(manifest: Manifest, media: Path) -> list[Clip]:
    columns = manifest.clips[["path", "data", "start_s", "end_s"]].astype(object)
    rows = columns.where(columns.notna(), None).itertuples(index=False)
    return [Clip(media / path, *rest) for path, *rest in rows]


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
            "start_s": pd.Series([entry.span.start_s for entry in entries], dtype="float64"),
            "end_s": pd.Series([entry.span.end_s for entry in entries], dtype="float64"),
            **{name: column(name) for name in ("label", "subject", "fold", "split")},
            "level": column("level", "Int64"),
            "shape": column("shape"),
            "problem": column("problem"),
            **dict.fromkeys(
                ("sha256", "recording"), pd.Series([None] * len(entries), dtype="string")
            ),
        }
    )
    votes = pd.DataFrame([entry.votes or {} for entry in entries], dtype="float64")
    for prefix, more in (("votes_", votes), ("meta_", meta)):
        table = table.join(more[sorted(more.columns)].add_prefix(prefix))
    return table


def _settle_cropped(listing: Listing, source: DatasetSource, usable: list[Entry]) -> bool:
    if source.cropped is not None:
        cropped, why = source.cropped, "as you said"
    elif listing.cropped is not None:
        cropped, why = listing.cropped, "as this dataset comes"
    else:
        crops, seen = count_crops([Clip(entry.path, entry.data, *entry.span) for entry in usable])
        cropped, why = crops > seen / 2, f"since a face fills {crops} of {seen} sampled pictures"
    listing.notes.append(
        f"Read as face crops, {why}; --not-cropped has each picture searched for a face."
        if cropped
        else f"Read as whole scenes, {why}; --cropped takes each picture for a face."
    )
    return cropped
