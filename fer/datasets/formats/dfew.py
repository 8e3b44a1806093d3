"""DFEW: `Clip/clip_224x224/00001/*.jpg`, labelled by the fold files in `EmoLabel_DataSplit/`."""

from fer.datasets.labels import canonical, numbered
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.lists import label_clip, place_clip
from fer.datasets.sheets import read_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Place, Tree
from fer.runtime.errors import FerError

_FOLD_FILES = r"(?P<side>train|test)\(single[-_ ]labell?ed\)/set_(?P<fold>[1-5])\.csv"
_ORIGINALS = r"(?P<id>\d{1,5})\.mp4"
_FORMS = (  # the best first: face crops of every frame, as video, 16 frames, whole film frames
    rf"(?P<id>\d{{5}})/\d{{5}}_\d+(?P<frame>{IMAGE})",
    r"(?P<id>\d{5})\.avi",
    rf"(?P<id>\d{{5}})/\d+(?P<frame>{IMAGE})",
    _ORIGINALS,
)
_CODES = numbered("happiness sadness neutral anger surprise disgust fear", first=1)


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    labels = tree.base(_FOLD_FILES)
    if labels is None:
        return []
    return [Place(labels, next(filter(None, map(tree.base, _FORMS)), labels))]


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    form = next(filter(tree.find, _FORMS), _ORIGINALS)
    entries = {}
    for found in tree.find_folders(form) if "/" in form else tree.find(form):
        path = found.folder if "frame" in found.fields else found.path
        entries[canonical(found.fields["id"])] = Entry(path, None, found.fields["id"].zfill(5))
    for file, fields in Tree.scan(source.path).fields(_FOLD_FILES):
        for origin, cells, _ in read_rows(file, {"video_name": [], "label": []}):
            label = _CODES.get(cells.get("label", ""))
            if label is None:
                raise FerError(f"{origin}: unknown label {cells.get('label')!r}; expected 1 to 7")
            entry = label_clip(entries, canonical(cells.get("video_name", "")), label, origin)
            if fields["side"].lower() == "test":
                place_clip(entry, "fold", fields["fold"])
    for entry in entries.values():
        entry.problem = None if entry.fold else "in none of the official folds"
    return Listing(list(entries.values()), cropped=form != _ORIGINALS, published_folds=5)


FORMAT = Format("DFEW", locate, read)
