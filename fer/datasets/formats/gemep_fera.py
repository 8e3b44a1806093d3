"""GEMEP-FERA: `training/train_001/train_001.avi`, labelled by the user's own table."""

from fer.datasets.formats import table
from fer.datasets.listing import Format, Listing
from fer.datasets.source import DatasetSource
from fer.datasets.tree import Place, Tree
from fer.runtime.errors import FerError

_CLIPS = r"(train|test)_\d{3}/(train|test)_\d{3}\.avi"
_WHY = "The form of GEMEP-FERA's own emotion label files is unconfirmed"


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    if source.format != "gemep-fera" and not tree.find(_CLIPS):
        return []
    return table.locate(tree, source) or tree.places(_CLIPS)


def read(source: DatasetSource) -> Listing:
    if source.path == source.media:
        raise FerError(
            f"{source.path}: {_WHY}. Write a table with the columns path, label and subject, "
            "and run `fer add NAME TABLE --format gemep-fera`"
        )
    listing = table.read(source)
    listing.notes.append(f"{_WHY}, so labels and subjects come from your table.")
    return listing


FORMAT = Format("GEMEP-FERA", locate, read, follows_links=True, has_columns=True)
