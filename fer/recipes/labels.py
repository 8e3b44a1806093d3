"""Which frames of which clips become samples, and why the other clips do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, PositiveInt

from fer.datasets.labels import canonical
from fer.recipes.levels import DERIVED_LEVELS, level_frames
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.settings import Settings

NEUTRAL_FRAMES = 3
_OPENING_SHARE = 1 / 4  # of a clip: a face that is first seen later may be expressive already
_NEUTRAL_CLASS_SHARE = 1 / 4  # of the median class; fewer neutral clips are strays

Label = Annotated[str, AfterValidator(canonical)]


class LabelRules(Settings):
    drop: list[Label]
    rename: dict[Label, Label]
    first_half: bool
    frontal_only: bool
    min_frames: PositiveInt
    derive_neutral: bool
    derive_levels: bool

    def shape_after(self, shape: str) -> str:
        return "onset" if shape == "arc" and self.first_half else shape

    def usable_rows(
        self, frames: np.ndarray, frontal: np.ndarray, shape: str, frame_count: int
    ) -> np.ndarray:
        """Rows of a track that a model may look at. Prediction applies the same rule."""
        usable = frontal.copy() if self.frontal_only else np.ones(len(frames), bool)
        if self.shape_after(shape) != shape:
            usable &= frames < frame_count / 2
        return np.flatnonzero(usable)

    def is_turned_away(self, frontal: np.ndarray) -> bool:
        """Whether a track is long enough, and has too few frontal frames."""
        return bool(self.frontal_only and frontal.sum() < self.min_frames <= len(frontal))


@dataclass(frozen=True)
class Labels:
    # Every clip found. `left_out_by` is null, "dataset", "label", "align" or "frames".
    clips: pd.DataFrame
    # A sample is a clip's `rows` (of its track) under a label; `derived` marks a derived neutral.
    samples: pd.DataFrame
    levels: list[str]
    levels_derived: bool

    def summary(self, rules: LabelRules) -> str:
        used = self.clips["reason"].isna().sum()
        lines = [f"{len(self.samples)} samples from {used} of {len(self.clips)} clips"]
        listed = self.clips[self.clips["left_out_by"] != "dataset"]
        if rules.derive_neutral and listed["shape"].isin(["onset", "arc"]).any():
            verdict = "make a class" if has_neutral_class(listed) else "make no class"
            given, derived = (listed["label"] == "neutral").sum(), self.samples["derived"].sum()
            lines.append(f"  {derived} neutral samples derived, as {given} neutral clips {verdict}")
        return "\n".join(lines + _reasons(self.clips))

    def save(self, folder: Path) -> None:
        write_json(folder / "levels.json", {"names": self.levels, "derived": self.levels_derived})
        self.clips.to_parquet(folder / "clips.parquet")
        self.samples.to_parquet(folder / "samples.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        levels = read_json(folder / "levels.json")
        clips, samples = (pd.read_parquet(folder / f"{n}.parquet") for n in ("clips", "samples"))
        return cls(clips, samples, levels["names"], levels["derived"])


def apply_rules(
    manifest: pd.DataFrame,
    levels: list[str],
    aligned: pd.DataFrame,
    frontal: pd.DataFrame,
    points_of: Callable[[str], np.ndarray],
    rules: LabelRules,
) -> Labels:
    clips = manifest.drop(columns=["data", "problem"])
    clips["given_label"] = clips["label"]
    clips["label"] = clips["label"].replace(rules.rename)
    derive_neutral = rules.derive_neutral and not has_neutral_class(
        clips[manifest["problem"].isna()]
    )
    derive_levels = rules.derive_levels and not levels
    outcomes = aligned.set_index("clip").to_dict("index")
    places = frontal.groupby("clip").indices
    frames, times_s, flags = (frontal[name].to_numpy() for name in ("frame", "time_s", "frontal"))
    clips["has_face"] = clips["clip"].isin(aligned["clip"][aligned["problem"].isna()])

    verdicts: list[tuple[str | None, str | None]] = []
    samples: list[dict[str, Any]] = []
    for clip, problem in zip(clips.to_dict("records"), manifest["problem"], strict=True):
        if pd.notna(problem):
            verdicts.append(("dataset", problem))
            continue
        outcome = outcomes[clip["clip"]]
        if clip["label"] in rules.drop:
            verdicts.append(("label", f"the recipe drops {clip['label']}"))
            continue
        if pd.notna(outcome["problem"]):
            verdicts.append(("align", outcome["problem"]))
            continue
        place = places[clip["clip"]]
        rows = rules.usable_rows(frames[place], flags[place], clip["shape"], outcome["frames"])
        if len(rows) < rules.min_frames:
            verdicts.append(("frames", _too_few(flags[place], rules)))
            continue
        verdicts.append((None, None))
        whole = {
            "sample": clip["clip"],
            "clip": clip["clip"],
            "label": clip["label"],
            "level": clip["level"],
            "shape": rules.shape_after(clip["shape"]),
            "derived": False,
            "rows": rows,
            "duration_s": np.ptp(times_s[place][rows]) + outcome["duration_s"] / outcome["frames"],
        }
        opens_neutral = clip["shape"] in {"onset", "arc"} and _sees_opening(
            rows, frames[place], outcome["frames"]
        )
        rises = opens_neutral and whole["shape"] == "onset" and clip["label"] != "neutral"
        if derive_levels and rises:
            samples.extend(_level_samples(whole, points_of(clip["clip"])[rows]))
        else:
            samples.append(whole)
        if derive_neutral and opens_neutral:
            samples.append(_neutral_sample(whole))

    clips[["left_out_by", "reason"]] = pd.DataFrame(verdicts, clips.index, dtype="str")
    if not samples:
        raise FerError("\n".join(["no clip is left to learn from", *_reasons(clips)]))
    table = pd.DataFrame(samples).astype({"level": "Int64"})
    if table["level"].isna().all():
        return Labels(clips, table, [], False)
    return Labels(clips, table, levels or DERIVED_LEVELS, derive_levels)


def has_neutral_class(clips: pd.DataFrame) -> bool:
    counts = clips["label"].value_counts()
    usual = np.nan_to_num(counts.drop("neutral", errors="ignore").median())
    return bool(counts.get("neutral", 0) >= min(usual, max(2, _NEUTRAL_CLASS_SHARE * usual)))


def _reasons(clips: pd.DataFrame) -> list[str]:
    return [f"  {count} left out: {why}" for why, count in clips["reason"].value_counts().items()]


def _too_few(frontal: np.ndarray, rules: LabelRules) -> str:
    if rules.is_turned_away(frontal):
        return f"turned away: fewer than {rules.min_frames} frontal frames"
    return f"too short: fewer than {rules.min_frames} frames with a face"


def _sees_opening(rows: np.ndarray, frames: np.ndarray, frame_count: int) -> bool:
    """Whether the first usable frames are the clip's first, and so still neutral."""
    unbroken = len(rows) > NEUTRAL_FRAMES and rows[NEUTRAL_FRAMES - 1] == NEUTRAL_FRAMES - 1
    return unbroken and frames[0] <= _OPENING_SHARE * frame_count


def _neutral_sample(whole: dict[str, Any]) -> dict[str, Any]:
    return whole | {
        "sample": f"{whole['clip']}#neutral",
        "label": "neutral",
        "level": None,
        "derived": True,
        "rows": whole["rows"][:NEUTRAL_FRAMES],
    }


def _level_samples(whole: dict[str, Any], points: np.ndarray) -> Iterator[dict[str, Any]]:
    for level, frame in level_frames(points).items():
        name = f"{whole['clip']}#{DERIVED_LEVELS[level]}"
        yield whole | {"sample": name, "level": level, "rows": whole["rows"][[frame]]}
