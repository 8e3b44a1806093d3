"""What the columns of a user's table, or the fields of a name pattern, mean."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from fer.datasets.labels import plain
from fer.datasets.listing import Entry, Listing
from fer.datasets.sheets import Row
from fer.datasets.source import Shape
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
_NOT_GIVEN = {"-", "?", "n/a", "#n/a", "na", "nan", "null"}
_MAX_LEVELS = 12
_AS_TYPED = str.maketrans("\u2018\u2019\u2013\u2014", "''--")  # before a word processor curled them


def list_rows(clips: Sequence[tuple[Path, Row]]) -> Listing:
    listing = Listing([_entry(path, row) for path, row in clips], cropped=None)
    _rank_intensities(listing)
    _unify_spelling(listing, "subject")
    _unify_spelling(listing, "fold")
    return listing


def _entry(path: Path, row: Row) -> Entry:
    cells = dict(row.cells)

    def take(column: str) -> str | None:
        value = cells.pop(column, None)
        # NA may be someone's initials
        missing = _NOT_GIVEN - {"na"} if column == "subject" else _NOT_GIVEN
        return None if value is None or value.lower() in missing else value

    def choose(column: str, choices: dict[str, str]) -> str | None:
        value = take(column)
        if value is not None and plain(value) not in choices:
            allowed = ", ".join(dict.fromkeys(choices.values()))
            raise FerError(f"{row.origin}: unknown {column} {value!r}; use one of {allowed}")
        return value and choices[plain(value)]

    cells.pop("path", None)
    if intensity := take("intensity"):
        cells["intensity"] = intensity
    return Entry(
        path,
        take("label"),
        subject=take("subject"),
        fold=take("fold"),
        split=choose("split", SPLITS),
        shape=choose("shape", _SHAPES),
        meta=cells,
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


def _unify_spelling(listing: Listing, column: str) -> None:
    """`Ana` and `ana` are one person; taken for two, she could be on both sides of a split."""
    spellings: dict[str, str] = {}
    for entry in listing.entries:
        if value := getattr(entry, column):
            value = re.sub(r"^([0-9]+)\.0$", r"\1", value)  # pandas' way with a column with gaps
            setattr(entry, column, spellings.setdefault(plain(value).translate(_AS_TYPED), value))
    unpadded: dict[str, str] = {}
    for value in filter(str.isdecimal, spellings.values()):
        if (twin := unpadded.setdefault(value.lstrip("0"), value)) != value:
            listing.notes.append(f"The {column}s {twin} and {value} count as two; if one, fix it.")
            return
