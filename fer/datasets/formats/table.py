"""A label table with one row per video, frame folder or still."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path, PureWindowsPath

from fer.datasets.columns import list_rows, named_columns
from fer.datasets.labels import plain
from fer.datasets.listing import Format, Listing
from fer.datasets.packed import PACKED
from fer.datasets.sheets import Columns, Row, has_columns, read_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree, common_folder
from fer.media.kinds import frame_files, is_video
from fer.runtime.errors import FerError

_REQUIRED = {
    "path": [
        *("path", "file_path", "filepath", "file", "filename", "file_name"),
        *("video", "image", "clip", "recording"),
    ],
    "label": ["label", "emotion", "expression", "class"],
}
TABLES = rf".+\.((csv|tsv){PACKED}|xlsx|xlsm)"
_TABLES_TRIED = 100  # some datasets keep a table of measurements beside every clip


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    if tree.root.is_file():
        return [Place(tree.root, None)]
    tables = [found.path for found in tree.find(TABLES)]
    shallowest = sorted(tables, key=lambda table: len(table.parts))[:_TABLES_TRIED]
    return [Place(table, None) for table in shallowest if has_columns(table, _required(source))]


def read(source: DatasetSource) -> Listing:
    clips = clip_rows(Path(source.path).absolute(), _required(source))
    return list_rows(clips, named_columns(source.columns))


def media_folder(table: Path, source: DatasetSource) -> Path:
    return common_folder({path.parent for path, _ in clip_rows(table, _required(source))})


def _required(source: DatasetSource) -> Columns:
    return required_columns(named_columns(source.columns), _REQUIRED)


def required_columns(named: Mapping[str, str], meanings: Iterable[str]) -> Columns:
    return {
        meaning: [named[meaning]]
        if named.get(meaning)
        else [heading for heading in _REQUIRED[meaning] if heading not in named.values()]
        for meaning in meanings
    }


def clip_rows(table: Path, required: Columns) -> list[tuple[Path, Row]]:
    names_in, real = cache(_names_in), cache(Path.resolve)
    clips = []
    for row in read_rows(table, required):
        text = row.cells.get("path")
        if text is None:
            raise FerError(f"{row.origin}: the path is empty")
        found = (_existing(path, names_in) for path in _meanings(table.parent, text))
        path = next(filter(None, found), None)
        if path is None:
            raise FerError(f"{row.origin}: missing file {text!r} (looked from {table.parent})")
        path = _video_or_frames(real(path)) if path.is_dir() else real(path.parent) / path.name
        clips.append((path, row))
    if not clips:
        raise FerError(f"{table}: no rows under the header")
    return clips


def _meanings(folder: Path, text: str) -> Iterator[Path]:
    """`D:\\study\\clips\\1.mp4` from another computer may be `clips/1.mp4` beside the table."""
    written = PureWindowsPath(text.strip('"'))  # Explorer's "Copy as path" adds the quotes
    if not written.drive.startswith("\\\\"):  # a network share is never opened
        yield folder / os.path.expanduser(written.as_posix())  # noqa: PTH111  never raises
    if written.drive:
        for start in range(1, len(written.parts)):
            yield folder.joinpath(*written.parts[start:])


def _existing(path: Path, names_in: Callable[[Path], dict[str, list[str]]]) -> Path | None:
    """Windows and macOS ignore letter case, so tables written there often have it wrong."""
    if path.exists():
        return path
    parent = None if path == path.parent else _existing(path.parent, names_in)
    names = names_in(parent).get(plain(path.name), []) if parent else []
    names = [path.name] if path.name in names else names
    return parent / names[0] if parent and len(names) == 1 else None


def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.exists():
            names.setdefault(plain(path.name), []).append(path.name)
    return names


def _video_or_frames(folder: Path) -> Path:
    videos = [] if frame_files(folder) else list(filter(is_video, folder.iterdir()))
    return videos[0] if len(videos) == 1 else folder


FORMAT = Format(
    "Label table", locate, read, checked_on_real_files=True, follows_links=True, has_columns=True
)
