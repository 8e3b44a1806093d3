"""FER+: ten votes per FER2013 face in `fer2013new.csv`, joined by row position.

The owners' repository has other votes for some faces in `data/FER2013Train/label.csv` and its two
siblings. Their training code reads those, so they win where they are present.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePath

from fer.datasets.formats.fer2013 import USAGES, pixel_tables, read_faces, tables_with
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.lists import read_lines
from fer.datasets.sheets import read_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree, nearest
from fer.runtime.errors import FerError

_CLASSES = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
_REJECTIONS = {"unknown": "voted unknown", "nf": "voted not a face"}
_CHOICES = (*_CLASSES, *_REJECTIONS)
_LABEL_FILES = r"data/FER2013(Train|Valid|Test)/label\.csv"

type Votes = dict[str, int]


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    votes = tables_with(tree, _CHOICES)
    if not votes:
        return []
    faces = pixel_tables(tree if tree.root.is_dir() else Tree.scan(tree.root.parent))
    label_files = Counter(found.base for found in tree.find(_LABEL_FILES))
    return [
        Place(
            table.parent if label_files[table.parent] == 3 else table,
            nearest(table, faces or [table.parent]),
        )
        for table in votes
    ]


def read(source: DatasetSource) -> Listing:
    if not Path(source.media).is_file():
        raise FerError(f"{source.path}: FER+ has only votes; put fer2013.csv beside it")
    tree = Tree.scan(source.path)
    table = next(iter(tables_with(tree, _CHOICES)), Path(source.path))
    rows = list(read_rows(table, dict.fromkeys(("usage", *_CHOICES), ())))
    entries = list(read_faces(Path(source.media).resolve()))
    if [USAGES.get(row.cells.get("usage", "")) for row in rows] != [e.split for e in entries]:
        raise FerError(
            f"{table}: its {len(rows)} rows do not line up with the {len(entries)} of "
            f"{source.media}; they are joined by position, so neither may be sorted or cut"
        )
    listed = _listed_votes(found.path for found in tree.find(_LABEL_FILES))
    seen: Counter[str] = Counter()
    for number, (entry, row) in enumerate(zip(entries, rows, strict=True), 2):
        name = PurePath(row.cells.get("image_name", "")).stem
        seen[name] += 1  # four of the owners' names stand for two rows each
        entry.name = f"{name} ({seen[name]})" if seen[name] > 1 else name
        if not name:
            entry.name = f"row {number}"
        if not name or (listed and not listed[name]):
            entry.label, entry.problem = None, "left out of FER+"
        elif listed:
            _label(entry, listed[name].pop(0))
        else:
            _label(entry, _votes([row.cells.get(choice, "0") for choice in _CHOICES], row.origin))
    note = (
        "The votes are those of the owners' label.csv files, which their training code reads."
        if listed
        else f"The votes are those of {table.name}. The owners' data/*/label.csv differ for some "
        "faces; to use those, give the folder that holds both."
    )
    return Listing(entries, cropped=True, notes=[note])


def _listed_votes(files: Iterable[Path]) -> dict[str, list[Votes]]:
    """From lines of a name, perhaps a box, and the counts."""
    votes = defaultdict(list)
    for file in files:
        for origin, words in read_lines(file):
            name, *cells = "".join(words).split(",")
            votes[PurePath(name).stem].append(_votes(cells[-len(_CHOICES) :], origin))
    return votes


def _votes(cells: list[str], origin: str) -> Votes:
    if len(cells) != len(_CHOICES) or not all(map(str.isdecimal, cells)):
        raise FerError(f"{origin}: votes must be whole numbers, {len(_CHOICES)} in a row")
    return dict(zip(_CHOICES, map(int, cells), strict=True))


def _label(entry: Entry, votes: Votes) -> None:
    """The owners' rule: lone votes are ignored, and the winner needs over half of the rest."""
    counted = sum(count for count in votes.values() if count > 1)
    winner = next((name for name, count in votes.items() if count > max(1, counted / 2)), None)
    entry.label = winner if winner in _CLASSES else None
    if entry.label is None:
        entry.problem = _REJECTIONS[winner] if winner else "no majority"
    total = max(1, sum(votes.values()))
    entry.votes = {name: votes[name] / total for name in _CLASSES}


FORMAT = Format("FER+", locate, read, checked_on_real_files=True)
