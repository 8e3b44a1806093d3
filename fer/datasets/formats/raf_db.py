"""RAF-DB's basic set: `Image/aligned/train_00001_aligned.jpg`, labelled in `EmoLabel/`."""

from pathlib import Path

from fer.datasets.labels import numbered
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.lists import read_lines
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Place, Tree
from fer.runtime.errors import FerError

_NAME = r"(?P<name>(?P<split>train|test)_\d{4,5})"
_ALIGNED, _ORIGINAL = f"{_NAME}_aligned{IMAGE}", f"{_NAME}{IMAGE}"
_BY_CLASS = f"(?:train|test)/(?P<code>[1-7])/{_ALIGNED}"  # Kaggle's form
_CODES = numbered("surprise fear disgust happiness sadness anger neutral", first=1)


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    places = []
    for labels in tree.find(r"list_par?tition_label\.txt"):
        top = labels.folder.parent if labels.folder.name == "EmoLabel" else labels.folder
        pictures = tree.under(top).base(_ALIGNED) or tree.under(top).base(_ORIGINAL)
        if pictures and top.name.lower() != "compound":  # same file names, other codes
            places.append(Place(labels.path, pictures))
    return places or tree.places(_BY_CLASS)


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    aligned = tree.fields(_ALIGNED)
    entries = [
        Entry(path, None, fields["name"].lower(), split=fields["split"].lower())
        for path, fields in aligned or tree.fields(_ORIGINAL)
    ]
    if Path(source.path).is_file():
        codes = _listed_codes(Path(source.path), {entry.name for entry in entries})
    else:
        codes = {fields["name"].lower(): fields["code"] for _, fields in tree.fields(_BY_CLASS)}
    for entry in entries:
        entry.label = _CODES.get(codes.get(entry.name or "", ""))
    return Listing(entries, cropped=bool(aligned))


def _listed_codes(file: Path, present: set[str | None]) -> dict[str, str]:
    codes: dict[str, str] = {}
    for origin, words in read_lines(file):
        name = words[0].partition(".")[0].lower()
        if len(words) != 2 or words[1] not in _CODES:
            raise FerError(f"{origin}: expected a file name and a code from 1 to 7")
        if name not in present:
            raise FerError(f"{origin}: missing file {words[0]!r}")
        if codes.setdefault(name, words[1]) != words[1]:
            raise FerError(f"{origin}: conflicting duplicate, {name} has another code above")
    return codes


FORMAT = Format("RAF-DB", locate, read, shipped_tables=("train_labels.csv", "test_labels.csv"))
