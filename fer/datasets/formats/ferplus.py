"""FER+: ten votes per FER2013 face in `fer2013new.csv`, joined by row position."""

from pathlib import Path

from fer.datasets.formats.fer2013 import USAGES, header, pixel_tables, read_faces
from fer.datasets.listing import Format, Listing
from fer.datasets.sheets import Row, read_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree
from fer.runtime.errors import FerError

_CLASSES = ("neutral", "happiness", "surprise", "sadness", "anger", "disgust", "fear", "contempt")
_REJECTIONS = {"unknown": "voted unknown", "nf": "voted not a face"}
_CHOICES = (*_CLASSES, *_REJECTIONS)


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    votes = [found.path for found in tree.find(r".+\.csv") if set(_CHOICES) <= header(found.path)]
    if not votes:
        return []
    faces = pixel_tables(tree if tree.root.is_dir() else Tree.scan(tree.root.parent))
    return [Place(table, faces[0] if faces else table) for table in votes]


def read(source: DatasetSource) -> Listing:
    if source.path == source.media:
        raise FerError(f"{source.path}: FER+ has only votes; put fer2013.csv beside it")
    entries = list(read_faces(Path(source.media).resolve()))
    rows = list(read_rows(Path(source.path), dict.fromkeys(("usage", *_CHOICES), ())))
    if [USAGES.get(row.cells.get("usage", "")) for row in rows] != [e.split for e in entries]:
        raise FerError(
            f"{source.path}: its {len(rows)} rows do not line up with the {len(entries)} of "
            f"{source.media}; they are joined by position, so neither may be sorted or cut"
        )
    for entry, row in zip(entries, rows, strict=True):
        winner = _majority(row)
        entry.label = winner if winner in _CLASSES else None
        if "image_name" not in row.cells:
            entry.problem = "left out of FER+"
        elif entry.label is None:
            entry.problem = _REJECTIONS[winner] if winner else "no majority"
    return Listing(entries, cropped=True)


def _majority(row: Row) -> str | None:
    """The owners' rule: lone votes are ignored, and the winner needs over half of the rest."""
    try:
        votes = {choice: int(row.cells.get(choice, 0)) for choice in _CHOICES}
    except ValueError:
        raise FerError(f"{row.origin}: votes must be whole numbers") from None
    total = sum(count for count in votes.values() if count > 1)
    return next((name for name, count in votes.items() if count > max(1, total / 2)), None)


FORMAT = Format("FER+", locate, read)
