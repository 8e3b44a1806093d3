"""`[train|val|test/]<class>/`, holding videos, stills or folders of frames."""

from collections.abc import Iterator
from pathlib import Path

from fer.datasets.columns import SPLITS
from fer.datasets.labels import Vocabulary, plain
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Place, Tree, common_folder
from fer.media.kinds import is_animated

_MEDIA = rf".+(?:(?P<image>{IMAGE})|{VIDEO})"


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    if not tree.root.is_dir():
        return []
    vocabulary = Vocabulary(source.label_map)
    folders = [found.folder for found in tree.find_folders(_MEDIA) if found.folder != tree.root]
    roots = dict.fromkeys(root for f in folders for root in _root(f, tree.root, vocabulary))
    if not roots and source.format == "folders" and len(folders) > 1:  # classes of a user's own
        roots = {common_folder(folders): None}
    return [Place(root, root) for root in roots]


def _root(folder: Path, top: Path, vocabulary: Vocabulary) -> Iterator[Path]:
    """What lies above the outermost class folder on the way to `folder`, and above its split."""
    root = top
    for name in folder.relative_to(top).parts:
        if name in vocabulary:
            yield root.parent if root != top and plain(root.name) in SPLITS else root
            return
        root /= name


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    vocabulary = Vocabulary(source.label_map)
    entries: dict[Path, Entry] = {}
    for found in tree.find(_MEDIA):
        parts = found.folder.parts[len(tree.root.parts) :]
        split = SPLITS.get(plain(parts[0])) if parts else None
        label, *deeper = parts[1 if split else 0 :] or [None]
        if (
            label
            and label not in vocabulary
            and any(name and name in vocabulary for name in deeper)
        ):
            continue  # other class folders, such as a nested copy: named as skipped
        is_frame = deeper and found.fields["image"]
        if is_frame and found.folder in entries:
            continue
        path = found.folder if is_frame and not is_animated(found.path) else found.path
        problem = None if label else "not in a class folder"
        entries[path] = Entry(path, label, split=split, problem=problem, stray=not label)
    notes = []
    if not entries.keys().isdisjoint(tree.files):
        notes.append("Each folder of pictures inside a class folder is read as one clip's frames.")
    return Listing(list(entries.values()), cropped=None, notes=notes)


FORMAT = Format("Class folders", locate, read, checked_on_real_files=True)
