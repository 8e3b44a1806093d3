"""Finding a dataset's files under any number of wrapper folders."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple, Self

from fer.media.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES, is_junk, natural_key
from fer.runtime.errors import FerError

MAX_FILES = 5_000_000

IMAGE = f"(?:{'|'.join(map(re.escape, sorted(IMAGE_SUFFIXES)))})"
VIDEO = f"(?:{'|'.join(map(re.escape, sorted(VIDEO_SUFFIXES)))})"


class Place(NamedTuple):
    path: Path
    media: Path | None  # None: wherever the rows of the table at `path` point


class Found(NamedTuple):
    folder: Path
    name: str
    base: Path  # where the layout starts
    fields: dict[str, str]

    @property
    def path(self) -> Path:
        return self.folder / self.name


@dataclass(frozen=True)
class Tree:
    """The names of all files under `root`, or of that one file, without junk, in natural order."""

    root: Path
    files: dict[Path, list[str]]  # by folder

    @classmethod
    def scan(cls, root: str | Path) -> Self:
        root = Path(root).resolve()
        if root.is_file():
            return cls(root, {root.parent: [root.name]})
        files, waiting, count = {}, [root], 0
        while waiting:
            folder = waiting.pop()
            with os.scandir(folder) as found:
                entries = [entry for entry in found if not is_junk(PurePath(entry.name))]
            if (count := count + len(entries)) > MAX_FILES:
                raise FerError(f"{root}: past the limit of {MAX_FILES:,} files")
            entries.sort(key=lambda entry: natural_key(entry.name))
            files[folder] = [entry.name for entry in entries if not entry.is_dir()]
            waiting += [folder / e.name for e in entries[::-1] if e.is_dir(follow_symlinks=False)]
        return cls(root, files)

    def under(self, root: Path) -> Tree:
        inside = {key: names for key, names in self.files.items() if key.is_relative_to(root)}
        return Tree(root, inside)

    def find(self, layout: str) -> list[Found]:
        """The files whose paths end in `layout`, regular expressions joined by `/`, in any case.

        `(?P<label>happy|sad)/.+\\.png` finds `root/unzipped/Sad/1.png` with base `root/unzipped`.
        """
        *folder_rules, name_rule = (re.compile(rule, re.IGNORECASE) for rule in layout.split("/"))
        depth = len(folder_rules)
        found = []
        for folder, names in self.files.items():
            if depth and len(folder.parts) - depth < len(self.root.parts):
                continue
            last_parts = folder.parts[len(folder.parts) - depth :]
            matches = list(map(re.Pattern.fullmatch, folder_rules, last_parts, strict=True))
            if all(matches):
                base = folder.parents[depth - 1] if depth else folder
                fields = {k: v for m in matches if m for k, v in m.groupdict().items()}
                found += [
                    Found(folder, name, base, fields | match.groupdict())
                    for name in names
                    if (match := name_rule.fullmatch(name))
                ]
        return found

    def fields(self, layout: str) -> list[tuple[Path, dict[str, str]]]:
        return [(found.path, found.fields) for found in self.find(layout)]

    def find_folders(self, layout: str) -> list[Found]:
        """As `find`, but only the first file of each folder: one per folder of frames."""
        firsts: dict[Path, Found] = {}
        for found in self.find(layout):
            firsts.setdefault(found.folder, found)
        return list(firsts.values())

    def base(self, *layouts: str) -> Path | None:
        """The narrowest folder in which `find` still gives every file of these layouts."""
        bases = {found.base for layout in layouts for found in self.find(layout)}
        return common_folder(bases) if bases else None

    def places(self, *layouts: str) -> list[Place]:
        """For a dataset whose labels lie among its media."""
        base = self.base(*layouts)
        return [Place(base, base)] if base else []


def link_notes(root: Path) -> list[str]:
    """A sentence on the linked folders that `Tree.scan` does not enter, if there are any."""
    folders = (Path(folder, name) for folder, names, _ in os.walk(root) for name in names)
    links = sorted(path.relative_to(root).as_posix() for path in folders if path.is_symlink())
    why = "Linked folders are not read, since DVC sees no change behind them"
    return [f"{why}: {', '.join(links[:5])}."] if links else []


def pair_up(labels: Iterable[Path], media: Iterable[Path]) -> list[Place]:
    """Each folder of labels with the media that lie nearest to it, as copies may be nested."""
    nearby: dict[Path, set[Path]] = {folder: set() for folder in labels}
    for folder in set(media) if nearby else ():
        nearby[nearest(folder, nearby)].add(folder)
    return [Place(folder, common_folder(its or [folder])) for folder, its in nearby.items()]


def nearest(path: Path, others: Iterable[Path]) -> Path:
    return max(others, key=lambda to: (len(common_folder([path, to]).parts), -len(to.parts)))


def common_folder(folders: Iterable[Path]) -> Path:
    return Path(os.path.commonpath(list(folders)))
