"""The checks and rules that hold for every format, applied to a listing in place."""

import math
from collections import Counter, defaultdict
from pathlib import Path

from fer.datasets.labels import Vocabulary
from fer.datasets.listing import UNLABELLED, Entry, Listing
from fer.datasets.people import unify_spelling
from fer.datasets.source import DatasetSource
from fer.datasets.spans import WHOLE
from fer.media.kinds import frame_files, is_animated, is_image, is_lfs_stub
from fer.runtime.errors import FerError

_GROUPINGS = ("subject", "fold", "split")


def review(listing: Listing, source: DatasetSource, media: Path) -> list[Entry]:
    """Gives every entry a unique name, a class or a problem, and a shape; returns the usable."""
    own_classes = {name: name for name in listing.classes}
    _translate_labels(listing.entries, Vocabulary(own_classes | source.label_map))
    for column in ("subject", "fold"):
        listing.notes += unify_spelling(listing.entries, column)
    for entry in listing.entries:
        _inspect(entry, media, source.shape or listing.shape)
    _mark_copies(listing.entries)
    usable = [entry for entry in listing.entries if not entry.problem]
    if not usable:
        problems = Counter(entry.problem for entry in listing.entries).most_common(3)
        causes = "; ".join(f"{count} x {problem}" for problem, count in problems)
        raise FerError(f"{source.path}: no usable clips ({causes or f'none found in {media}'})")
    for column in _GROUPINGS:
        _require_all_or_none(usable, column)
    _settle_protocol(listing, usable)
    _check_overlaps(usable)
    return usable


def _translate_labels(entries: list[Entry], vocabulary: Vocabulary) -> None:
    origins: dict[str, str] = {}
    for entry in entries:
        for label in (entry.label, *(entry.votes or ())):
            if label is not None and label not in origins:
                origins[label] = entry.origin
    classes = vocabulary.translate(origins)
    for entry in entries:
        if entry.votes:
            shares: dict[str, float] = defaultdict(float)
            for label, share in entry.votes.items():
                shares[classes[label]] += share
            entry.votes = {name: share for name, share in shares.items() if name}
        if entry.label is None:
            entry.problem = entry.problem or UNLABELLED
        elif classes[entry.label]:
            entry.label = classes[entry.label]
        else:
            entry.label, entry.problem = None, entry.problem or "left out by the label map"


def _inspect(entry: Entry, media: Path, usual_shape: str) -> None:
    if entry.path.parts[: len(media.parts)] != media.parts:
        raise FerError(
            f"{entry.origin}: {entry.path} lies outside {media}, the folder that DVC watches; "
            "run `fer add` again"
        )
    entry.name = entry.name or "/".join(entry.path.parts[len(media.parts) :]) or media.name
    if entry.span != WHOLE:
        entry.name += f" @{entry.span}"
    try:
        entry.path.as_posix().encode()
    except UnicodeEncodeError:
        raise FerError(f"{entry.path!r}: the name is not valid Unicode; rename it") from None
    if entry.data is not None:
        entry.shape = "still"
        return
    if entry.path.is_dir():
        files = frame_files(entry.path)
    elif entry.path.is_file():
        files = [entry.path]
    else:
        raise FerError(f"{entry.origin}: missing file {entry.path.name!r}, or not a regular one")
    if files and is_lfs_stub(files[0]):
        entry.problem = entry.problem or "Git LFS stub; `git lfs pull` fetches the file"
    still = len(files) == 1 and is_image(files[0]) and not is_animated(files[0])
    entry.shape = "still" if still else entry.shape or usual_shape
    if entry.shape == "still" and not still:
        raise FerError(f"{entry.origin}: the shape is 'still', but this is not a single picture")


def _mark_copies(entries: list[Entry]) -> None:
    originals: dict[str | None, Entry] = {}
    copies: Counter[str | None] = Counter()
    for entry in sorted(entries, key=lambda entry: entry.problem is not None):
        first = originals.setdefault(entry.name, entry)
        if first is entry:
            continue
        for column in ("label", *_GROUPINGS, "level", "shape"):
            ours, theirs = getattr(entry, column), getattr(first, column)
            if ours != theirs and not entry.problem:
                raise FerError(
                    f"{entry.origin}: conflicting duplicate, {entry.name} has the {column} "
                    f"{ours!r} here but {theirs!r} at {first.origin}"
                )
        copies[first.name] += 1
        entry.name = f"{first.name} (duplicate {copies[first.name]})"
        entry.problem = entry.problem or "duplicate recording"


def _check_overlaps(usable: list[Entry]) -> None:
    """Parts of a recording that share frames must stay on one side of every split."""
    parts = [entry for entry in usable if entry.span != WHOLE]
    recordings = {entry.path for entry in parts}
    parts += [entry for entry in usable if entry.span == WHOLE and entry.path in recordings]
    furthest: dict[Path, tuple[float, Entry]] = {}
    for entry in sorted(parts, key=lambda entry: entry.span.start_s or 0):
        reach_s, other = furthest.get(entry.path, (0, entry))
        for column in _GROUPINGS if (entry.span.start_s or 0) < reach_s else ():
            ours, theirs = getattr(entry, column), getattr(other, column)
            if ours != theirs:
                raise FerError(
                    f"{entry.origin}: this part has the {column} {ours!r}, but shares frames with "
                    f"{other.origin}, which has {theirs!r}; they could be on both sides of a split"
                )
        if (end_s := entry.span.end_s or math.inf) > reach_s:
            furthest[entry.path] = end_s, entry


def _require_all_or_none(usable: list[Entry], column: str) -> None:
    without = [entry for entry in usable if getattr(entry, column) is None]
    if 0 < len(without) < len(usable):
        raise FerError(f"{without[0].origin}: no {column}, though other clips have one")


def _settle_protocol(listing: Listing, usable: list[Entry]) -> None:
    """Keeps the dataset's own folds and split only where they leave something to test on."""
    folds = {entry.fold for entry in usable} - {None}
    splits = {entry.split for entry in usable} - {None}
    if 0 < len(folds) < max(2, listing.published_folds):
        listing.notes.append("Its own folds are not used, since some of them have no clips.")
        for entry in listing.entries:
            entry.fold = None
    if splits == {"train", "validation"}:
        listing.notes.append("There is no labelled test set, so the validation set serves as one.")
        for entry in listing.entries:
            entry.split = "test" if entry.split == "validation" else entry.split
    elif splits and not splits >= {"train", "test"}:
        listing.notes.append("Its own split is not used, since it lacks training or test clips.")
        for entry in listing.entries:
            entry.split = None
    if usable[0].subject is None:
        unit = "recording" if any(entry.span != WHOLE for entry in usable) else "clip"
        listing.notes.append(
            f"There are no subject ids, so it is split by {unit}: a person may be on both sides, "
            "which flatters every score."
        )
