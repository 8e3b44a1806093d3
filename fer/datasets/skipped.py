"""The pictures and videos among a dataset's media that its reader did not take."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from fer.datasets.listing import Entry
from fer.datasets.tree import Tree
from fer.media.kinds import is_image, is_video

_NAMES_SHOWN = 10
# Cameras have more formats than any list holds, so the list is of what is no picture or video.
_DOCUMENTS = re.compile(
    r"|[.](txt|md|rst|rtf|pdf|html?|docx?|odt|pptx?|log|ini|cfg|json|jsonl|xml|ya?ml|toml|dvc|lock"
    r"|csv|tsv|xls[xm]?|ods|numbers|parquet|np[yz]|mat|h5|pkl|pts|eaf|srt|vtt|xmp|aae|wrl|bnd|pse"
    r"|py|ipynb|m|r|sh|bat|wav|mp3|flac|m4a|aac|zip|rar|7z|tar|t?gz|bz2|xz|zst|[0-9]+)",
    re.IGNORECASE,
)


def _is_readable(name: PurePath) -> bool:
    return is_image(name) or is_video(name)


def _may_be_media(name: PurePath) -> bool:
    return _is_readable(name) or not _DOCUMENTS.fullmatch(name.suffix)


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
    return [
        file.name for file in files if not (are_frames and is_image(file)) and _may_be_media(file)
    ]


def skipped_notes(skipped: Sequence[str]) -> list[str]:
    unsupported = [name for name in skipped if not _is_readable(PurePath(name))]
    unclaimed = [name for name in skipped if _is_readable(PurePath(name))]
    causes = {
        "since files of this kind cannot be read": unsupported,
        "since neither the layout nor a label takes them in": unclaimed,
    }
    return [f"Skipped, {cause}: {_listed(names)}." for cause, names in causes.items() if names]


def _listed(names: list[str]) -> str:
    rest = len(names) - _NAMES_SHOWN
    more = f" and {rest} more, which ingest lists in dataset.json" if rest > 0 else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more
