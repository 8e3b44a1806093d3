"""The demo dataset on disk: a label table, good clips, and a few that must be rejected."""

import csv
import shutil
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from fer.demo.actions import EXPRESSIONS
from fer.demo.person import Person
from fer.demo.settings import DemoSettings
from fer.demo.take import Take
from fer.media.writer import VideoWriter
from fer.runtime.cache import cache_folder
from fer.runtime.files import atomic, file_sha256, read_json, write_json
from fer.runtime.parallel import run_jobs
from fer.runtime.provenance import provenance

FRAMES_PER_S = 15

_RECORD = ".drawn.json"


@dataclass(frozen=True)
class DemoClip:
    name: str
    subject: str
    label: str
    person: Person | None
    take: Take
    kept_bytes: int | None = None  # set for a file that was cut off

    @property
    def path(self) -> str:
        return f"clips/{self.name}.mp4"


def generate(settings: DemoSettings, out: Path) -> None:
    """Writes `out/labels.csv` and `out/clips/`, the same bytes for the same settings.

    It replaces only what it wrote before, and leaves a user's files where they are.
    """
    drawn = cache_folder("generate", settings, provenance("generate"))
    if not (drawn / "labels.csv").exists():
        _draw(settings, drawn)
    files = [drawn / "labels.csv", *sorted(drawn.glob("clips/[!.]*"))]
    new = {file.relative_to(drawn).as_posix(): file_sha256(file) for file in files}
    old = read_json(out / _RECORD) if (out / _RECORD).exists() else {}
    for name in sorted(old.keys() | new.keys()):
        file = out / name
        found = file_sha256(file) if file.exists() else None
        if found and found != new.get(name):
            if found == old.get(name):
                file.unlink()
            elif name in new:
                print(
                    f"Your {file} is now {file.rename(file.with_stem(f'{file.stem}-{found[:6]}'))}"
                )
        if name in new and not file.exists():
            with atomic(file) as scratch:
                shutil.copyfile(drawn / name, scratch)
    write_json(out / _RECORD, new)


def _draw(settings: DemoSettings, out: Path) -> None:
    clips = plan_clips(settings)
    list(run_jobs(partial(_write_clip, out), clips, "drawing demo clips"))
    with atomic(out / "labels.csv") as scratch, scratch.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["path", "label", "subject", "shape", "lighting"])
        table.writerows(
            [clip.path, clip.label, clip.subject, "onset", clip.take.lighting_name]
            for clip in clips
        )


def plan_clips(settings: DemoSettings) -> list[DemoClip]:
    """Each person has their own random stream, so more people leave the first ones as they were."""
    clips = []
    for number in range(1, settings.people + 1):
        rng = np.random.default_rng([settings.seed, number])
        subject, person = f"p{number:02d}", Person.random(rng)
        takes = [Take.random(rng) for _ in EXPRESSIONS]
        late = number % len(takes)  # a camera that was slow to start, for each label in turn
        takes[late] = replace(takes[late], black_frames=int(rng.integers(1, 4)))
        clips += [
            DemoClip(f"{subject}_{label}", subject, label, person, take)
            for label, take in zip(EXPRESSIONS, takes, strict=True)
        ]
    return clips + _spoiled_copies({clip.label: clip for clip in clips[: len(EXPRESSIONS)]})


def _spoiled_copies(good: dict[str, DemoClip]) -> list[DemoClip]:
    """One clip for each cause of rejection, named after it."""
    short, turned = good["sadness"], good["surprise"]
    aside = replace(turned.take.start, yaw_deg=65)
    return [
        replace(good["anger"], name="bad_no_face", person=None),
        replace(good["disgust"], name="bad_empty", kept_bytes=0),
        replace(good["fear"], name="bad_damaged", kept_bytes=200),
        replace(short, name="bad_too_short", take=replace(short.take, frames=5)),
        replace(turned, name="bad_turned_away", take=replace(turned.take, start=aside, end=aside)),
    ]


def _write_clip(out: Path, clip: DemoClip) -> None:
    cv2.setNumThreads(1)
    path = out / clip.path
    with VideoWriter(path, FRAMES_PER_S, crf=25) as video:
        for frame in clip.take.film(clip.person, clip.label):
            video.write(frame)
    if clip.kept_bytes is not None:
        path.write_bytes(path.read_bytes()[: clip.kept_bytes])
