"""AffectNet's hand-labelled part, in either release.

The small one has `train_set/images/0.jpg` with `train_set/annotations/0_exp.npy`. The full one has
`Manually_Annotated_Images/689/NAME.jpg`, listed in `training.csv` and `validation.csv`.
"""

import io
from functools import lru_cache
from pathlib import Path

import numpy as np

from fer.datasets.columns import SPLITS
from fer.datasets.labels import canonical, numbered
from fer.datasets.limits import read_annotation
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.sheets import first_line, split_rows
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Place, Tree, pair_up
from fer.runtime.errors import FerError

_CROPS = rf"(?P<split>train|val)_set/images/(?P<id>\d+){IMAGE}"
_ANNOTATIONS = r"(train|val)_set/annotations/\d+_exp\.npy"
_LISTS = r"(?P<split>training|validation)\.csv"
_PICTURES = r"\d+/[0-9a-f]{20,}\.\w+"
_COLUMNS = 9  # the path, four for the face's box, landmarks, expression, valence, arousal
_CLASSES = numbered("neutral happiness sadness surprise fear disgust anger contempt", first=0)
_NO_CLASS = {"8": "none of the expressions", "9": "uncertain expression", "10": "not a face"}


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    if tree.find(_ANNOTATIONS):
        return tree.places(_CROPS)
    lists = [found.folder for found in tree.find(_LISTS) if _is_list(found.path)]
    bases = {found.base for found in tree.find_folders(_PICTURES)} if lists else set()
    return pair_up(lists, (base for base in bases if "automatically" not in base.name.lower()))


def _is_list(file: Path) -> bool:
    line = first_line(file)  # `validation.csv` also comes without its header
    return line.lower().startswith("subdirectory_filepath") or line.count(";") > 100


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    if crops := tree.fields(_CROPS):
        return Listing([_annotated(path, fields) for path, fields in crops], cropped=True)
    pictures = {f"{found.folder.name}/{found.name}": found.path for found in tree.find(r"\d+/.+")}
    entries, missing = [], []
    for file, fields in Tree.scan(source.path).fields(_LISTS):
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
            for number, cells in enumerate(split_rows(file, text, ","), 1):
                if not cells or cells[0].lower() == "subdirectory_filepath":
                    continue
                origin = f"{file}, row {number}"
                if len(cells) != _COLUMNS:
                    raise FerError(f"{origin}: expected {_COLUMNS} cells, not {len(cells)}")
                name, *_, code, valence, arousal = cells
                if name not in pictures:
                    missing.append(name)
                    continue
                entry = _entry(pictures[name], name, code, fields["split"], origin)
                entry.meta = {"valence": valence, "arousal": arousal}
                entries.append(entry)
    notes = [f"{len(missing)} listed pictures are missing, such as {name}." for name in missing[:1]]
    return Listing(entries, cropped=None, notes=notes)


def _annotated(picture: Path, fields: dict[str, str]) -> Entry:
    file = picture.parent.parent / "annotations" / f"{fields['id']}_exp.npy"
    name = "{split}/{id}".format_map(fields).lower()
    if not file.is_file():
        return Entry(picture, None, name)
    return _entry(picture, name, _code(read_annotation(file)), fields["split"], str(file))


@lru_cache(64)  # 290,000 files hold eight different contents
def _code(npy: bytes) -> str:
    try:
        return str(np.lib.format.read_array(io.BytesIO(npy), allow_pickle=False).item())
    except ValueError, EOFError, MemoryError:
        return ""


def _entry(picture: Path, name: str, code: str, split: str, origin: str) -> Entry:
    code = canonical(code)
    if code not in _CLASSES and code not in _NO_CLASS:
        raise FerError(f"{origin}: expected one expression code from 0 to 10")
    label, problem = _CLASSES.get(code), _NO_CLASS.get(code)
    return Entry(picture, label, name, split=SPLITS[split.lower()], problem=problem, row=origin)


FORMAT = Format("AffectNet", locate, read)
