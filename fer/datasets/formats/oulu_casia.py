"""Oulu-CASIA: `OriginalImg/VL/Strong/P012/Anger/017.jpeg`, one camera and lighting at a time."""

from pathlib import Path

from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Place, Tree

_FRAMES = (
    r"(?P<subject>P\d{3})/(?P<label>Anger|Disgust|Fear|Happiness|Sadness|Surprise)"
    rf"/(?:FirstF_)?\d+{IMAGE}"
)
_USUAL = [("vl", "strong"), ("vl_acropped", "strong")]


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    bases = list(dict.fromkeys(found.base for found in tree.find_folders(_FRAMES)))
    if source.format != "oulu-casia":
        bases = [base for base in bases if _condition(base)[1] in ("strong", "weak", "dark")]
    usual = ([base for base in bases if _condition(base) == wanted] for wanted in _USUAL)
    return [Place(base, base) for base in next(filter(None, usual), bases)]


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    entries = [
        Entry(found.folder, found.fields["label"], subject=found.fields["subject"].upper())
        for found in tree.find_folders(_FRAMES)
    ]
    note = "One camera and lighting is read; for another, add its folder, such as NI/Dark."
    return Listing(entries, "onset", cropped="cropped" in _condition(tree.root)[0], notes=[note])


def _condition(folder: Path) -> tuple[str, str]:
    """The camera and the lighting."""
    return folder.parent.name.lower(), folder.name.lower()


FORMAT = Format("Oulu-CASIA", locate, read)
