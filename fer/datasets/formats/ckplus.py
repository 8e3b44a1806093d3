"""CK+: `cohn-kanade-images/S005/001/*.png`, labelled in `Emotion/S005/001/*_emotion.txt`."""

from pathlib import Path

from fer.datasets.labels import numbered
from fer.datasets.limits import read_annotation
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Found, Place, Tree
from fer.runtime.errors import FerError

FRAME_NAME = r"(?P<subject>S\d{3})_(?P<sequence>\d{3})_\d{8}"
_FRAMES = rf"S\d{{3}}/\d{{3}}/{FRAME_NAME}{IMAGE}"
_LABELS = rf"S\d{{3}}/\d{{3}}/{FRAME_NAME}_emotion\.txt"
_CODES = numbered("neutral anger contempt disgust fear happiness sadness surprise", first=0)


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    frames = tree.base(_FRAMES)
    return [Place(tree.base(_LABELS) or frames, frames)] if frames else []


def read(source: DatasetSource) -> Listing:
    labels = {_name(found): found.path for found in Tree.scan(source.path).find(_LABELS)}
    if not labels:
        raise FerError(
            f"{source.path}: CK+ frames without labels; unpack Emotion_labels.zip beside them "
            "and give `fer add` the folder that holds both"
        )
    sequences = Tree.scan(source.media).find_folders(_FRAMES)
    if missing := sorted(labels.keys() - map(_name, sequences)):
        raise FerError(f"{labels[missing[0]]}: its frames are missing from {source.media}")
    entries = [
        Entry(
            found.folder,
            _label(labels[_name(found)]) if _name(found) in labels else None,
            _name(found),
            subject=found.fields["subject"].upper(),
        )
        for found in sequences
    ]
    return Listing(entries, shape="onset")


def _name(found: Found) -> str:
    return "{subject}_{sequence}".format_map(found.fields).upper()


def _label(file: Path) -> str:
    try:
        return _CODES[f"{float(read_annotation(file)):g}"]  # written as 3.0000000e+00
    except KeyError, ValueError:
        raise FerError(f"{file}: expected one emotion code from 0 to 7") from None


FORMAT = Format("CK+", locate, read)
