"""What the columns of a user's table, or the fields of a name pattern, mean."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from fer.datasets import people
from fer.datasets.labels import plain
from fer.datasets.listing import Entry, Listing
from fer.datasets.sheets import NOT_GIVEN, Row, column_name
from fer.datasets.source import Shape
from fer.datasets.spans import SPAN_MEANINGS, WHOLE, read_spans, span_columns
from fer.runtime.errors import FerError

SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["validation", "val", "valid", "dev"], "validation"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_SHAPES = {shape: shape for shape in get_args(Shape)}
_LEVEL_WORDS = (
    *("none", "very low", "lo", "low", "weak", "mild", "normal", "md", "mid", "medium"),
    *("moderate", "hi", "high", "strong", "very high", "very strong", "extreme"),
)
_MAX_LEVELS = 12
_HEADINGS = {
    "fold": ["fold"],
    "split": ["split", "partition"],
    "intensity": ["intensity", "level"],
    "shape": ["shape"],
}
_MEANINGS = ("path", "label", "subject", *_HEADINGS, *SPAN_MEANINGS)


def named_columns(columns: Mapping[str, str]) -> dict[str, str]:
    """The user's choice of a column for each meaning; "" says that there is none."""
    named = {plain(meaning): column_name(heading) for meaning, heading in columns.items()}
    if unknown := [meaning for meaning in named if meaning not in _MEANINGS]:
        raise FerError(
            f"--columns takes MEANING=HEADING, and {unknown[0]!r} is none of {', '.join(_MEANINGS)}"
        )
    if twice := [name for name in named.values() if name and [*named.values()].count(name) > 1]:
        raise FerError(f"--columns gives {twice[0]!r} two meanings")
    return named


def list_rows(clips: Sequence[tuple[Path, Row]], named: Mapping[str, str]) -> Listing:
    """The rows have their `label` under that name already. `named` is from `named_columns`."""
    if not clips:
        return Listing([])
    rows = [row for _, row in clips]
    columns = _choose_columns(rows, named)
    times = {meaning: columns[meaning] for meaning in SPAN_MEANINGS if meaning in columns}
    listing = Listing([_entry(path, row, columns) for path, row in clips], cropped=None)
    for entry, span in zip(listing.entries, read_spans(clips, times), strict=True):
        entry.span = span
    _rank_intensities(listing)
    headings = rows[0].headings
    if "subject" in columns and columns["subject"] != "subject":
        listing.notes.append(f"The subject ids are those under {headings[columns['subject']]!r}.")
    if any(entry.span != WHOLE for entry in listing.entries):
        which = " and ".join(repr(headings[name]) for name in times.values())
        listing.notes.append(f"Each row is the part of its recording given by {which}.")
    unused = {name for row in rows for name in row.cells} - {*columns.values()}
    if unused:
        names = ", ".join(repr(heading) for name, heading in headings.items() if name in unused)
        listing.notes.append(f"Not used, but kept as metadata: {names}. See --columns.")
    return listing


def _choose_columns(rows: Sequence[Row], named: Mapping[str, str]) -> dict[str, str]:
    """The column for each meaning that has one."""
    headings = rows[0].headings
    columns = dict(named) | {name: name for name in ("path", "label") if name in headings}
    for meaning, name in columns.items():
        if name and name not in headings:
            raise FerError(
                f"{rows[0].origin}: --columns names {name!r} as the {meaning}, but there are only "
                f"{', '.join(map(repr, headings.values()))}"
            )

    def free() -> list[str]:
        return [name for name in headings if name not in columns.values()]

    for meaning, usual in _HEADINGS.items():
        columns.setdefault(meaning, next((name for name in usual if name in free()), ""))
    if "path" in headings:  # times in a file's name say where it was cut from
        columns |= span_columns({name: headings[name] for name in free()}, named, rows[0].origin)
    if "subject" not in columns:
        columns["subject"] = people.subject_column(rows, free()) or ""
    return {meaning: name for meaning, name in columns.items() if name}


def _entry(path: Path, row: Row, columns: Mapping[str, str]) -> Entry:
    def take(meaning: str) -> str | None:
        value = row.cells.get(columns.get(meaning, ""))
        return None if value is None or value.lower() in NOT_GIVEN else value

    def choose(meaning: str, choices: dict[str, str]) -> str | None:
        value = take(meaning)
        if value is not None and plain(value) not in choices:
            allowed = ", ".join(dict.fromkeys(choices.values()))
            raise FerError(f"{row.origin}: unknown {meaning} {value!r}; use one of {allowed}")
        return value and choices[plain(value)]

    meta = {
        "other_intensity" if name == "intensity" else name: value
        for name, value in row.cells.items()
        if name not in columns.values()
    }
    if intensity := take("intensity"):
        meta["intensity"] = intensity
    return Entry(
        path,
        take("label"),
        subject=people.cell(row, columns.get("subject", "")) or None,
        fold=take("fold"),
        split=choose("split", SPLITS),
        shape=choose("shape", _SHAPES),
        meta=meta,
        row=row.origin,
    )


def _rank_intensities(listing: Listing) -> None:
    rated = [entry for entry in listing.entries if "intensity" in entry.meta]
    strengths = [_strength(entry) for entry in rated]
    for entry, (is_word, _, name) in zip(rated, strengths, strict=True):
        if is_word != strengths[0][0]:
            raise FerError(f"{entry.origin}: intensity {name!r} mixes words with numbers")
    ranked = sorted(set(strengths))
    if len(ranked) > _MAX_LEVELS:
        listing.notes.append(f"Intensity has over {_MAX_LEVELS} values, so it is only metadata.")
        return
    listing.levels = [name for _, _, name in ranked]
    for entry, strength in zip(rated, strengths, strict=True):
        entry.level = ranked.index(strength)
        del entry.meta["intensity"]


def _strength(entry: Entry) -> tuple[bool, float, str]:
    """Whether the intensity is a word, its rank among its kind, and its name."""
    word = plain(entry.meta["intensity"]).replace("_", " ")
    if word in _LEVEL_WORDS:
        return True, _LEVEL_WORDS.index(word), word
    if re.fullmatch(r"-?[0-9]*[.,]?[0-9]+(e[+-]?[0-9]+)?", word):
        number = float(word.replace(",", "."))
        return False, number, f"{number:g}"
    raise FerError(
        f"{entry.origin}: unknown intensity {word!r}; use numbers, or words such as low and high"
    )
