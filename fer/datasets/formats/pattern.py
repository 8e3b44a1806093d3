"""Labels and people in file and folder names: `{subject}-{_}-{label}_{_}.mp4`."""

import re
from pathlib import Path

from fer.datasets.columns import list_rows
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.sheets import Row
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Found, Place, Tree, common_folder
from fer.runtime.errors import FerError

_MEDIA = f"(?:{IMAGE}|{VIDEO})"


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    if source.format != "pattern":  # a pattern is never guessed
        return []
    bases = {found.base for found in _matches(tree, source).values()}
    return [Place(root := common_folder(bases), root)] if bases else []


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    matches = _matches(tree, source)
    listing = list_rows([(path, Row(str(path), found.fields)) for path, found in matches.items()])
    listing.entries += [
        Entry(found.path, None, problem="its name does not match the pattern")
        for found in tree.find(f".+{_MEDIA}")
        if found.folder not in matches and found.path not in matches
    ]
    return listing


def layout(pattern: str) -> str:
    """The pattern in the form that `Tree.find` takes. Each field is as short as it can be."""
    pieces = re.split(r"\{([A-Za-z_][A-Za-z0-9_]*)\}", pattern.replace("\\", "/").strip("/"))
    texts, fields = pieces[::2], [field.lower() for field in pieces[1::2]]
    named = [field for field in fields if field != "_"]
    if any(brace in text for text in texts for brace in "{}"):
        raise FerError(f"pattern {pattern!r}: braces must hold a field name, as in {{label}}")
    if "label" not in named or len(set(named)) < len(named):
        raise FerError(f"pattern {pattern!r}: it needs {{label}}, and only {{_}} may repeat")
    if "" in texts[1:-1]:
        raise FerError(f"pattern {pattern!r}: two fields need some text between them")
    groups = [".+?" if field == "_" else f"(?P<{field}>.+?)" for field in fields]
    return "".join(re.escape(t) + group for t, group in zip(texts, [*groups, ""], strict=True))


def _matches(tree: Tree, source: DatasetSource) -> dict[Path, Found]:
    """Files, with or without their extension in the pattern; failing that, folders of frames."""
    if source.pattern is None:
        raise FerError("the format 'pattern' needs --pattern, such as '{subject}_{label}.mp4'")
    rules = layout(source.pattern)
    folders, slash, name = rules.rpartition("/")
    files = tree.find(f"{folders}{slash}(?=.+{_MEDIA}$){name}{_MEDIA}?")
    if files:
        return {found.path: found for found in files}
    return {found.folder: found for found in tree.find_folders(f"{rules}/.+{IMAGE}")}


FORMAT = Format("Name pattern", locate, read, checked_on_real_files=True)
