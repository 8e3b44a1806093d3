"""The part of a recording that a table's row picks with `start` and `end`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from fer.datasets.labels import plain
from fer.datasets.sheets import NOT_GIVEN, Row
from fer.media.clips import Clip, read_frames
from fer.media.frame import ASSUMED_FRAMES_PER_S, MediaError
from fer.media.kinds import frame_files, is_animated, is_image
from fer.runtime.errors import FerError

SPAN_MEANINGS = ("start", "end", "duration")

_WORDS = {
    "start": "start(?:ing)?|begin(?:ning)?|first(?=_?frame)|tmin",
    "end": "end(?:ing)?|stop|finish|last(?=_?frame)|tmax",
    "duration": "duration|dur",
}
_WORDS_IN_PAIRS = {"start": "onset|from|in", "end": "offset|to|until|out"}  # alone, anything
_UNITS = {  # in the order of trying: `hh:mm:ss.ms` and `min:sec` are seconds
    "s": "s|ss|secs?|seconds?",
    "ms": "ms|msecs?|millis|milliseconds?",
    "min": "mins?|minutes?",
    "frames": "frames?",
}
_SECONDS = {"s": 1, "ms": 0.001, "min": 60}
_FILLER = "|".join(
    [*_UNITS.values(), "time|timestamp|t|in|at|clip|segment|hh?|mm?|no|number|index"]
)
_CLOCK = re.compile(r"(?:([0-9]+):(?=[0-5]?[0-9]:))?([0-9]+):([0-5]?[0-9](?:[.,][0-9]+)?)")
_NUMBER = re.compile(r"([0-9]*[.,]?[0-9]+(?:e[+-]?[0-9]{1,2})?) ?([a-z]*)")
_THOUSANDS = r"[1-9][0-9]{0,2}[.,][0-9]{3}"
_HINT = "If these are not times within the file, give --columns start=,end="


class Span(NamedTuple):
    start_s: float | None = None  # None: from the first frame
    end_s: float | None = None  # None: to the last

    def __str__(self) -> str:
        return "-".join("" if time_s is None else f"{time_s:.10g}" for time_s in self)


WHOLE = Span()


def span_columns(
    headings: Mapping[str, str], named: Mapping[str, str], origin: str
) -> dict[str, str]:
    """The columns that give spans, by meaning. `named` has the user's own choices, "" for none."""

    def columns(words: Mapping[str, str]) -> dict[str, str]:
        found = {}
        for meaning, word in words.items():
            rule = rf"(?:(?:{_FILLER})_?){{0,2}}(?:{word})(?:_?(?:{_FILLER})){{0,6}}"
            if names := [name for name in headings if re.fullmatch(rule, name)]:
                found[meaning] = min(names, key=lambda name: _unit(name) == "frames")
        return found

    paired = columns(_WORDS_IN_PAIRS)
    found = columns(_WORDS) | {m: named[m] for m in SPAN_MEANINGS if m in named}
    if "start" in paired | found and len(paired | found) > 1:
        found = paired | found
    found = {meaning: name for meaning, name in found.items() if name}
    if "end" in found or "start" not in found:
        found.pop("duration", None)
    if len(found) == 1 and not named.keys() & found.keys():
        heading = headings[next(iter(found.values()))]
        raise FerError(
            f"{origin}: the column {heading!r} gives only one end of a span; add the other, or "
            f"name both with --columns start=HEADING,end=HEADING. {_HINT}"
        )
    return found


def read_spans(clips: Sequence[tuple[Path, Row]], columns: Mapping[str, str]) -> list[Span]:
    """A span for each row, checked against its recording. `columns` is from `span_columns`."""
    if not columns:
        return [WHOLE] * len(clips)
    cells = [row.cells.get(name, "") for _, row in clips for name in columns.values()]
    decimal_comma = any("," in cell and not re.fullmatch(_THOUSANDS, cell) for cell in cells)
    timeline = cache(_Timeline.of)
    spans, latest = [], dict[Path, tuple[float, Row]]()
    for path, row in clips:
        times = {
            meaning: _time(row, name, decimal_comma)
            for meaning, name in columns.items()
            if plain(row.cells.get(name, "-")) not in NOT_GIVEN
        }
        if times and is_image(path) and not is_animated(path):
            raise FerError(f"{row.origin}: {path.name} is a still, so it has no parts. {_HINT}")
        if times and (empty := [name for meaning, name in columns.items() if meaning not in times]):
            raise FerError(
                f"{row.origin}: no time under {row.headings[empty[0]]!r}; fill it in, or leave "
                "both times empty for the whole recording"
            )
        if "duration" in times:
            (start, unit), (length, its_unit) = times["start"], times.pop("duration")
            if "frames" in (unit, its_unit):
                raise FerError(f"{row.origin}: with frame numbers, give the last, not a duration")
            times["end"] = start + length, "s"
        bounds = {
            f"{meaning}_s": round(
                timeline(path).time_s(time, meaning, row) if unit == "frames" else time, 6
            )
            for meaning, (time, unit) in times.items()
        }
        start_s, end_s = span = Span(**bounds)
        if end_s is not None and end_s <= (start_s or 0):
            raise FerError(
                f"{row.origin}: the end ({end_s:g} s) is not after the start ({start_s or 0:g} s)"
            )
        spans.append(span)
        # People round a recording's length up to whole seconds.
        reach_s = max(start_s or 0, (end_s or 0) - 1.1)
        if reach_s > latest.get(path, (0, row))[0]:
            latest[path] = reach_s, row
    for path, (reach_s, row) in latest.items():
        _check_reach(path, reach_s, row)
    return spans


@cache
def _unit(column: str) -> str:
    """`start_ms` and `OnsetFrame` both say theirs."""
    words = "|".join([*_WORDS.values(), "onset|offset|from|until|timestamp|time"])
    return _named_unit(re.sub(words, "_", column)) or "s"


def _named_unit(text: str) -> str | None:
    units = (unit for unit, rule in _UNITS.items() if re.search(rf"(^|_)({rule})(_|$)", text))
    return next(units, None)


def _time(row: Row, column: str, decimal_comma: bool) -> tuple[float, str]:
    """A cell as seconds and "s", or as a frame's number and "frames"."""
    text, unit = plain(row.cells[column]), _unit(column)
    where = f"{row.origin}: {row.cells[column]!r} under {row.headings[column]!r}"
    if unit != "frames" and (clock := _CLOCK.fullmatch(text)):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return hours * 3600 + minutes * 60 + seconds, "s"
    number = _NUMBER.fullmatch(text)
    if not number or (number[2] and not _named_unit(number[2])):
        raise FerError(f"{where} is not a time such as 62.5, 1:02.5 or 00:01:02. {_HINT}")
    unit = _named_unit(number[2]) or unit
    is_plain_decimal = unit in ("s", "min") and ("." in text or decimal_comma)
    if re.fullmatch(_THOUSANDS, number[1]) and not is_plain_decimal:
        raise FerError(
            f"{where} may have decimals or thousands; write decimals with a point, and "
            "thousands without a separator"
        )
    value = float(number[1].replace(",", "."))
    return (value, unit) if unit == "frames" else (value * _SECONDS[unit], "s")


@dataclass(frozen=True)
class _Timeline:
    """When each frame of a recording starts and ends, by its number."""

    times_s: dict[float, tuple[float, float]]

    @classmethod
    def of(cls, path: Path) -> Self:
        numbers: list[int] = []
        if path.is_dir():  # people go by the numbers in the names, which may start anywhere
            files = frame_files(path)
            starts = [place / ASSUMED_FRAMES_PER_S for place in range(len(files))]
            numbers = [int(n) for file in files for n in re.findall("[0-9]+", file.stem)[-1:]]
        else:
            starts = [frame.time_s for frame in read_frames(Clip(path))]
        if len(set(numbers)) != len(starts):
            numbers = list(range(len(starts)))
        step_s = starts[-1] - starts[-2] if starts[1:] else 1 / ASSUMED_FRAMES_PER_S
        ends = [*starts[1:], *(start + step_s for start in starts[-1:])]
        return cls(dict(zip(numbers, zip(starts, ends, strict=True), strict=True)))

    def time_s(self, frame: float, meaning: str, row: Row) -> float:
        if meaning == "end" and frame == len(self.times_s) and frame not in self.times_s:
            frame -= 1  # the last frame, to someone who counts from 1
        if frame not in self.times_s:
            raise FerError(f"{row.origin}: the recording has no frame {frame:.10g}. {_HINT}")
        return self.times_s[frame][meaning == "end"]


def _check_reach(path: Path, reach_s: float, row: Row) -> None:
    """Frame numbers or milliseconds taken for seconds would pick the wrong parts unnoticed."""
    try:
        next(read_frames(Clip(path)))
    except MediaError:
        return  # recorded by the stage that decodes every clip
    try:
        next(read_frames(Clip(path, start_s=reach_s)))
    except MediaError as error:
        raise FerError(
            f"{row.origin}: {error}. Times are seconds unless the heading has another unit, as "
            f"in start_ms or start_frame. {_HINT}"
        ) from None
