"""MAFW's single expressions: `data/frames/00019/*.png`, labelled in `single/no_caption/set_1/`."""

from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.lists import label_clip, place_clip, read_lines
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Place, Tree, pair_up
from fer.runtime.errors import FerError

_LISTS = r"set_(?P<fold>[1-5])/(?P<side>train|test)\.txt"
_FRAMES, _VIDEOS = rf"(?P<id>\d{{5}})/[^.]+{IMAGE}", rf"(?P<id>\d{{5}}){VIDEO}"
_OWN_CLASSES = ("anxiety", "helplessness", "disappointment")


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    folders = [found.folder.parent for found in tree.find(f"single/no_caption/{_LISTS}")]
    clips = (tree.find_folders(_FRAMES) or tree.find(_VIDEOS)) if folders else []
    return pair_up(folders, (found.base for found in clips))


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    frames = {found.fields["id"]: found.folder for found in tree.find_folders(_FRAMES)}
    paths = frames or {fields["id"]: path for path, fields in tree.fields(_VIDEOS)}
    entries = {name: Entry(path, None, name) for name, path in paths.items()}
    for file, fields in Tree.scan(source.path).fields(_LISTS):
        for origin, words in read_lines(file):
            if len(words) != 2:
                raise FerError(f"{origin}: expected a clip and a label, as in `00019.mp4 anger`")
            entry = label_clip(entries, words[0].partition(".")[0], words[1], origin)
            if fields["side"].lower() == "test":
                place_clip(entry, "fold", fields["fold"])
    for entry in entries.values():
        entry.problem = None if entry.fold else "in none of the official folds"
    return Listing(list(entries.values()), cropped=None, published_folds=5, classes=_OWN_CLASSES)


FORMAT = Format("MAFW", locate, read)
