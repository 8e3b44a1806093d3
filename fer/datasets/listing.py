"""What a format is, and what its reader hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from fer.datasets.source import DatasetSource, Shape
from fer.datasets.spans import WHOLE, Span
from fer.datasets.tree import Place, Tree

UNLABELLED = "unlabelled"


@dataclass(slots=True)
class Entry:
    """One clip, as the dataset describes it."""

    path: Path
    label: str | None  # in the dataset's own spelling
    name: str | None = None  # None: its path. Entries of one name are copies of one recording.
    subject: str | None = None
    fold: str | None = None
    split: str | None = None
    level: int | None = None
    shape: str | None = None  # None: the listing's
    problem: str | None = None
    data: bytes | None = None
    meta: dict[str, str] = field(default_factory=dict)
    row: str | None = None  # the table and row that it comes from
    span: Span = WHOLE
    votes: dict[str, float] | None = None  # each label's share of all the raters' votes
    stray: bool = False  # a file that is listed only to be accounted for

    @property
    def origin(self) -> str:
        return self.row or str(self.path)


@dataclass
class Listing:
    entries: list[Entry]
    shape: Shape = "free"  # of the clips that move
    cropped: bool | None = False  # None: decide from the pictures
    sideways: bool = False
    levels: list[str] = field(default_factory=list)
    published_folds: int = 0  # how many a whole copy of the dataset has
    classes: tuple[str, ...] = ()  # its own, beyond the usual expressions
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Format:
    title: str
    locate: Callable[[Tree, DatasetSource], list[Place]]  # every such dataset in a tree
    read: Callable[[DatasetSource], Listing]
    checked_on_real_files: bool = False
    follows_links: bool = False  # a table's rows may lead through linked folders
    has_columns: bool = False  # which `DatasetSource.columns` can name
    shipped_tables: tuple[str, ...] = ()  # names not to mistake for a user's own label table
