"""AFEW: `Train/Angry/000046280.avi`. Ids repeat across splits, and the test set has no labels."""

from fer.datasets.columns import SPLITS
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import VIDEO, Place, Tree

_LABELLED = rf"(?P<split>train|val)(?:_AFEW)?/(?P<label>[a-z]+)/(?P<id>\d{{9}}){VIDEO}"
_UNLABELLED = rf"(?P<split>test)(?:_AFEW)?/(?P<id>\d{{9}}){VIDEO}"


def locate(tree: Tree, _: DatasetSource) -> list[Place]:
    return tree.places(_LABELLED, _UNLABELLED) if tree.find(_LABELLED) else []


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    entries = [
        Entry(
            path,
            fields.get("label"),
            "{split}/{id}".format_map(fields).lower(),
            split=SPLITS[fields["split"].lower()] if "label" in fields else None,
        )
        for path, fields in tree.fields(_LABELLED) + tree.fields(_UNLABELLED)
    ]
    return Listing(entries)


FORMAT = Format("AFEW", locate, read)
