"""The lists in which published datasets give each clip's label and its side of a split."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from fer.datasets.limits import read_annotation
from fer.datasets.listing import Entry
from fer.runtime.errors import FerError


def read_lines(file: Path) -> Iterator[tuple[str, list[str]]]:
    """The place and the words of each line that has any."""
    lines = read_annotation(file).decode("utf-8-sig", "replace").splitlines()
    for number, line in enumerate(lines, 1):
        if words := line.split():
            yield f"{file}, row {number}", words


def label_clip(entries: Mapping[str, Entry], name: str, label: str, origin: str) -> Entry:
    entry = entries.get(name)
    if entry is None:
        raise FerError(f"{origin}: missing clip {name}; is every archive unpacked?")
    if entry.label not in (None, label):
        raise FerError(f"{origin}: conflicting duplicate, {entry.origin} has another label")
    entry.label, entry.row = label, origin
    return entry


def place_clip(entry: Entry, column: str, value: str) -> None:
    """Sets the fold or the split, of which a clip has only one."""
    if getattr(entry, column) not in (None, value):
        raise FerError(f"{entry.origin}: {entry.name} is in {column} {getattr(entry, column)} too")
    setattr(entry, column, value)
