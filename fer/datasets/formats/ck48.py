"""CK+48, a repack of CK+'s peak frames: `CK+48/anger/S010_004_00000017.png`."""

from fer.datasets.formats.ckplus import FRAME_NAME
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, Tree

_STILLS = rf"(?P<label>[a-z]+)/(?P<name>{FRAME_NAME}){IMAGE}"


def read(source: DatasetSource) -> Listing:
    entries = [
        Entry(path, fields["label"], fields["name"], subject=fields["subject"].upper())
        for path, fields in Tree.scan(source.media).fields(_STILLS)
    ]
    note = "The stills of one sequence are near copies, so only a split by subject is honest."
    return Listing(entries, cropped=None, notes=[note])


FORMAT = Format("CK+48", lambda tree, _: tree.places(_STILLS), read)
