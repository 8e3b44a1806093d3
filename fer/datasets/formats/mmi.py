"""MMI: `Sessions/2/S001-002.avi`, with the emotion in `S001-002.xml`."""

from pathlib import Path
from xml.etree import ElementTree

from fer.datasets.labels import numbered
from fer.datasets.limits import read_annotation
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Tree

_CLIPS = rf"(?P<session>\d+)/(?P<subject>S\d{{3}})-\d{{3}}(?:{VIDEO}|{IMAGE})"
_CODES = numbered("anger disgust fear happiness sadness surprise", first=1)
_VIEWS = {"0": "frontal", "1": "profile", "2": "frontal and profile"}


def read(source: DatasetSource) -> Listing:
    entries = [_entry(path, fields) for path, fields in Tree.scan(source.media).fields(_CLIPS)]
    return Listing(entries, shape="arc", sideways=True)


def _entry(path: Path, fields: dict[str, str]) -> Entry:
    entry = Entry(path, None, f"{fields['session']}/{path.name}", fields["subject"].upper())
    code = _attribute(path.with_suffix(".xml"), "Metatag[@Name='Emotion']", "Value")
    view = _attribute(path.with_name("session.xml"), "track[@view]", "view")
    if code is None or view is None:
        entry.problem = "its XML annotation is damaged"
        return entry
    entry.label = _CODES.get(code)
    if view:
        entry.meta["view"] = _VIEWS.get(view, view)
    if code and not entry.label:
        entry.problem = f"emotion code {code} is none of the six expressions"
    elif entry.label and _VIEWS.get(view) == "profile":
        entry.problem = "profile view"
    return entry


def _attribute(file: Path, element: str, name: str) -> str | None:
    """None if the file is damaged."""
    if not file.is_file():
        return ""
    xml = read_annotation(file)
    try:
        root = ElementTree.fromstring(xml)
    except ElementTree.ParseError, LookupError, ValueError:  # the last two: its stated encoding
        return None
    found = root.find(f".//{element}")
    return "" if found is None else found.get(name, "").strip()


FORMAT = Format("MMI", lambda tree, _: tree.places(_CLIPS), read)
