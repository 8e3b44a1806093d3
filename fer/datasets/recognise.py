"""From the path that a user gives to an entry for params.yaml."""

import shlex
from pathlib import Path
from typing import Any

from fer.datasets.formats.table import TABLES, media_folder
from fer.datasets.registry import FORMATS, format_named
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree, link_notes
from fer.runtime.cache import workspace_root
from fer.runtime.errors import FerError
from fer.runtime.files import is_present

_CANDIDATES_SHOWN = 8
_PATTERN_HINT = "--pattern '{subject}/{label}/{_}.mp4' reads labels and people from names"


def recognise(path: Path, format: str | None = None, **options: Any) -> DatasetSource:
    """`options` are further fields of `DatasetSource`; None stands for the default."""
    path = path.expanduser().resolve()
    if not is_present(path):
        raise FerError(f"{path}: no such file or folder")
    options = {name: value for name, value in options.items() if value is not None}
    if "pattern" in options and (format := format or "pattern") != "pattern":
        raise FerError(f"--pattern does not go with --format {format}")
    values = {"path": str(path), "media": str(path), "format": format or "", **options}
    draft = DatasetSource.parse(values, file="fer add")
    tree = Tree.scan(path)
    if format:
        candidates = [(format, place) for place in format_named(format).locate(tree, draft)]
    else:
        candidates = _candidates(tree, draft)
    if len(candidates) != 1:
        raise FerError(_several(path, candidates) if candidates else _none(tree, draft))
    name, place = candidates[0]
    media = place.media or media_folder(place.path)
    if workspace_root().is_relative_to(media):
        raise FerError(
            f"{path}: the narrowest folder with all its clips is {media}, which also holds this "
            "workspace, so DVC cannot watch it; move the clips into a folder of their own"
        )
    return draft.model_copy(update={"path": str(place.path), "media": str(media), "format": name})


def _candidates(tree: Tree, draft: DatasetSource) -> list[tuple[str, Place]]:
    places = {name: form.locate(tree, draft) for name, form in FORMATS.items()}
    tables, folders = places.pop("table"), places.pop("folders")
    found = [(name, place) for name in places for place in places[name]]
    taken = {place.path for _, place in found}
    shipped = {table for name, _ in found for table in FORMATS[name].shipped_tables}
    found += [("table", t) for t in tables if t.path not in taken and t.path.name not in shipped]
    # Several published datasets are class folders too, and their own readers know more.
    return found or [("folders", place) for place in folders]


def _several(path: Path, candidates: list[tuple[str, Place]]) -> str:
    lines = [
        f"  {shlex.quote(str(_holding(place, path)))} --format {name}"
        for name, place in candidates[:_CANDIDATES_SHOWN]
    ]
    if len(candidates) > len(lines):
        lines.append(f"  and {len(candidates) - len(lines)} more")
    if candidates[0][0] == "folders":
        lines.append(f"If these are parts of one dataset, {_PATTERN_HINT}.")
    return "\n".join([f"{path} can be read in several ways; give one of these:", *lines])


def _holding(place: Place, given: Path) -> Path:
    """The path to give so that this place is found again."""
    return place.path if place.media in (None, place.path) else given


def _none(tree: Tree, draft: DatasetSource) -> str:
    if draft.pattern:
        message = f"no video, picture or frame folder matches {draft.pattern!r}."
    elif draft.format:
        message = f"found nothing laid out as {draft.format}; see docs/datasets.md."
    else:
        message = (
            "found no known dataset, label table (columns path and label) or class folders. "
            f"Unpack any archives first. {_PATTERN_HINT}, and --format folders takes folders "
            "named after classes of your own."
        )
        if tables := tree.find(TABLES):
            message += f" Give {tables[0].path} as PATH to see why that table was passed over."
    return " ".join([f"{tree.root}: {message}", *link_notes(tree.root)])
