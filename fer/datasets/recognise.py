"""From the path that a user gives to an entry for params.yaml."""

import shlex
from pathlib import Path
from typing import Any

from fer.datasets.formats.table import TABLES, media_folder
from fer.datasets.registry import all_formats, format_named
from fer.datasets.skipped import skipped_files, skipped_notes
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree, common_folder, link_notes
from fer.media.kinds import is_unsupported_media
from fer.runtime.errors import FerError
from fer.runtime.files import is_present
from fer.runtime.layout import workspace_root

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
        candidates = [(format, place) for place in _places(tree, draft, format)]
    else:
        candidates = _candidates(tree, draft)
    if len(candidates) != 1:
        raise FerError(_several(tree, draft, candidates) if candidates else _none(tree, draft))
    name, place = candidates[0]
    media = place.media or media_folder(place.path, draft)
    if workspace_root().is_relative_to(media):
        raise FerError(
            f"{path}: the narrowest folder with all its clips is {media}, which also holds this "
            "workspace, so DVC cannot watch it; move the clips into a folder of their own"
        )
    return draft.model_copy(update={"path": str(place.path), "media": str(media), "format": name})


def _places(tree: Tree, draft: DatasetSource, format: str) -> list[Place]:
    """A dataset that starts right at the given folder wins over copies further down."""
    places = format_named(format).locate(tree, draft.model_copy(update={"format": format}))
    outermost = [place for place in places if _holding(place) == tree.root]
    return outermost if len(outermost) == 1 else places


def _holding(place: Place) -> Path:
    return common_folder([place.path, place.media or place.path])


def _candidates(tree: Tree, draft: DatasetSource) -> list[tuple[str, Place]]:
    places = {name: form.locate(tree, draft) for name, form in all_formats().items()}
    tables, folders = places.pop("table"), places.pop("folders")
    found = [(name, place) for name in places for place in places[name]]
    taken = {place.path for _, place in found}
    shipped = {table for name, _ in found for table in format_named(name).shipped_tables}
    found += [("table", t) for t in tables if t.path not in taken and t.path.name not in shipped]
    # Several published datasets are class folders too, and their own readers know more.
    return found or [("folders", place) for place in folders]


def _several(tree: Tree, draft: DatasetSource, candidates: list[tuple[str, Place]]) -> str:
    lines = [
        f"  {shlex.quote(str(_way_to(place, name, tree, draft)))} --format {name}"
        for name, place in candidates[:_CANDIDATES_SHOWN]
    ]
    if len(candidates) > len(lines):
        lines.append(f"  and {len(candidates) - len(lines)} more")
    if candidates[0][0] == "folders":
        lines.append(f"If these are parts of one dataset, {_PATTERN_HINT}.")
    return "\n".join([f"{tree.root} can be read in several ways; give one of these:", *lines])


def _way_to(place: Place, format: str, tree: Tree, draft: DatasetSource) -> Path:
    """The path to give so that this place, and no other, is found again."""
    holding = _holding(place)
    above = [folder for folder in holding.parents if folder.is_relative_to(tree.root)]
    for path in (place.path, holding, *above):
        part = Tree.scan(path) if path.is_file() else tree.under(path)
        if _places(part, draft, format) == [place]:
            return path
    return holding


def _none(tree: Tree, draft: DatasetSource) -> str:
    if draft.pattern:
        message = f"no video, picture or frame folder matches {draft.pattern!r}."
    elif draft.format:
        message = f"found nothing laid out as {draft.format}; see docs/datasets.md."
    else:
        message = (
            "found no known dataset, label table (columns path and label) or class folders. "
            f"Unpack any archives first. {_PATTERN_HINT}, and --format folders takes folders "
            "named after classes of your own. --columns path=HEADING,label=HEADING names a "
            "table's columns."
        )
        if tables := tree.find(TABLES):
            message += f" Give {tables[0].path} as PATH to see why that table was passed over."
    unreadable = [name for name in skipped_files(tree) if is_unsupported_media(Path(name))]
    return " ".join([f"{tree.root}: {message}", *skipped_notes(unreadable), *link_notes(tree.root)])
