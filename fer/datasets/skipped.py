"""The pictures and videos among a dataset's media that its reader did not take."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from fer.datasets.listing import Entry
from fer.datasets.tree import Tree
from fer.media.kinds import is_image, is_unsupported_media, is_video

_NAMES_SHOWN = 10


def _is_media(name: PurePath) -> bool:
    return is_image(name) or is_video(name) or is_unsupported_media(name)


def skipped_files(tree: Tree, entries: Iterable[Entry] = ()) -> list[str]:
    """Paths within the tree."""
    taken: dict[Path, set[str]] = defaultdict(set)
    frame_folders = set()
    for path in {entry.path for entry in entries if not entry.stray}:
        taken[path.parent].add(path.name)
        frame_folders.add(path)
    top = tree.root if tree.root in tree.files else tree.root.parent
    return [
        # A name that is not valid Unicode must still be printable.
        (folder / name).relative_to(top).as_posix().encode(errors="replace").decode()
        for folder, names in tree.files.items()
        for name in _not_taken(names, taken[folder], folder in frame_folders)
    ]


def _not_taken(names: list[str], taken: set[str], are_frames: bool) -> list[str]:
    files = (PurePath(name) for name in names if name not in taken)
    return [file.name for file in files if not (are_frames and is_image(file)) and _is_media(file)]


def skipped_notes(skipped: Sequence[str]) -> list[str]:
    unsupported = [name for name in skipped if is_unsupported_media(PurePath(name))]
    unclaimed = [name for name in skipped if not is_unsupported_media(PurePath(name))]
    causes = {
        "since files of this kind cannot be read (convert them to PNG or MP4)": unsupported,
        "since neither the layout nor a label takes them in": unclaimed,
    }
    return [f"Skipped, {cause}: {_listed(names)}." for cause, names in causes.items() if names]


def _listed(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    more = f" and {rest} more, which ingest lists in dataset.json" if rest > 0 else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
