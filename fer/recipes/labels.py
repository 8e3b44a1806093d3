"""Which frames of which clips become samples, and why the other clips do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, PositiveInt

from fer.datasets.labels import canonical
from fer.faces.quality import Unclear, commonest_cause
from fer.media.frame import ASSUMED_FRAMES_PER_S
from fer.recipes.levels import DERIVED_LEVELS, farthest_frame, level_frames
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.settings import Settings

MOMENT_S = 3 / ASSUMED_FRAMES_PER_S  # the length of a derived neutral: the paper's three frames
_SHARE = 1 / 4  # of a window: an answer may rest on no less
_LONGEST_EXPECTED_S = 2.0  # of a longer window, only the face's own stay counts: people come and go
_SLACK_S = 1e-4  # for the rounding of times
_OPENING_SHARE = 1 / 4  # of a clip: a face that is first seen later may be expressive already
_NEUTRAL_CLASS_SHARE = 1 / 4  # of the median class; fewer neutral clips are strays

Label = Annotated[str, AfterValidator(canonical)]


class Sighting(NamedTuple):
    """One face in a clip, or in a window of one. The arrays have a row per frame that shows it."""

    times_s: np.ndarray  # since the start
    frontal: np.ndarray
    unclear: np.ndarray
    frame_count: int  # with or without the face
    duration_s: float

    @property
    def frame_s(self) -> float:
        return self.duration_s / self.frame_count


class Refusal(NamedTuple):
    status: str  # in the table of predictions
    cause: str

    def __str__(self) -> str:
        return f"{self.status.replace('_', ' ')}: {self.cause}"


class LabelRules(Settings):
    drop: list[Label]
    rename: dict[Label, Label]
    first_half: bool
    frontal_only: bool
    min_frames: PositiveInt  # counted at 25 frames/s, the rate of folders of frames
    derive_neutral: bool
    derive_levels: bool

    def shape_after(self, shape: str) -> str:
        return "onset" if shape == "arc" and self.first_half else shape

    def usable_rows(self, seen: Sighting, shape: str) -> tuple[np.ndarray, Refusal | None]:
        """Rows of a track that a model may look at, and why they are too few, if they are.

        Prediction applies the same rule.
        """
        is_halved = self.shape_after(shape) != shape and seen.duration_s > 0
        duration_s = seen.duration_s / 2 if is_halved else seen.duration_s
        found = seen.times_s < (duration_s - _SLACK_S if is_halved else np.inf)
        clear = found & (seen.unclear == Unclear.NO)
        usable = clear & seen.frontal if self.frontal_only else clear
        rows, cause = np.flatnonzero(usable), commonest_cause(seen.unclear[found])
        least_s = self.min_frames / ASSUMED_FRAMES_PER_S

        def is_short(flags: np.ndarray) -> bool:
            if self.min_frames == 1 or flags.sum() < 2:
                return flags.sum() < self.min_frames
            return flags.sum() * seen.frame_s < least_s - _SLACK_S

        def is_scarce(flags: np.ndarray) -> bool:
            stay_s = np.ptp(seen.times_s[found]) + seen.frame_s
            expected_s = max(stay_s, min(duration_s, _LONGEST_EXPECTED_S))
            return is_short(flags) or flags.sum() * seen.frame_s < _SHARE * expected_s - _SLACK_S

        if clear.sum() < found.sum() / 2:  # then the rest may only have slipped through the checks
            return rows, Refusal("unclear", cause)
        if is_short(found):
            return rows, Refusal("too_short", f"the face is seen for under {least_s:g} s")
        if is_scarce(clear):
            return rows, Refusal("unclear", cause or "the face is seen in too few of the frames")
        if is_scarce(usable):
            return rows, Refusal("turned_away", "too few of the frames are frontal")
        return rows, None


@dataclass(frozen=True)
class Labels:
    # Every clip found. `left_out_by` is null, "dataset", "label", "align" or "frames".
    clips: pd.DataFrame
    # A sample is a clip's `rows` (of its track) under a label; `derived` marks a derived neutral.
    # `rows[peak_start:peak_stop]` show the full expression, where the shape tells when that is.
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
    columns = [frontal[name].to_numpy() for name in ("time_s", "frontal", "unclear")]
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
        times_s, flags, unclear = (column[places[clip["clip"]]] for column in columns)
        seen = Sighting(times_s, flags, unclear, outcome["frames"], outcome["duration_s"])
        rows, refusal = rules.usable_rows(seen, clip["shape"])
        if refusal:
            verdicts.append(("frames", str(refusal)))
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
            "peak_start": 0,
            "peak_stop": 0,
            "duration_s": np.ptp(times_s[rows]) + seen.frame_s,
        }
        opens_neutral = clip["shape"] in {"onset", "arc"} and _sees_opening(rows, seen)
        rises = opens_neutral and whole["shape"] == "onset" and clip["label"] != "neutral"
        if derive_levels and rises:
            samples.extend(_level_samples(whole, points_of(clip["clip"])[rows]))
        elif whole["shape"] in {"onset", "arc"}:
            is_arc = whole["shape"] == "arc"
            peak = farthest_frame(points_of(clip["clip"])[rows]) if is_arc else -1
            start, stop = rows.searchsorted(_moment(rows, times_s, rows[peak]))[[0, -1]] + (0, 1)
            samples.append(whole | {"peak_start": start, "peak_stop": stop})
        else:
            samples.append(whole)
        if derive_neutral and opens_neutral:
            samples.append(_neutral_sample(whole, times_s))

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


def _moment(rows: np.ndarray, times_s: np.ndarray, at: int) -> np.ndarray:
    """Those of `rows` that follow or precede row `at` within a moment."""
    return rows[abs(times_s[rows] - times_s[at]) < MOMENT_S - _SLACK_S]


def _sees_opening(rows: np.ndarray, seen: Sighting) -> bool:
    """Whether the first usable frames are the clip's first, and so still neutral."""
    opening = _moment(np.arange(len(seen.times_s)), seen.times_s, 0)
    unbroken = len(rows) > len(opening) and rows[opening[-1]] == opening[-1]
    return unbroken and seen.times_s[0] <= _OPENING_SHARE * seen.duration_s


def _neutral_sample(whole: dict[str, Any], times_s: np.ndarray) -> dict[str, Any]:
    return whole | {
        "sample": f"{whole['clip']}#neutral",
        "label": "neutral",
        "level": None,
        "derived": True,
        "rows": _moment(whole["rows"], times_s, 0),
    }


def _level_samples(whole: dict[str, Any], points: np.ndarray) -> Iterator[dict[str, Any]]:
    for level, frame in level_frames(points).items():
        name = f"{whole['clip']}#{DERIVED_LEVELS[level]}"
        yield whole | {"sample": name, "level": level, "rows": whole["rows"][[frame]]}
