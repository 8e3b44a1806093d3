"""Labels and people in file and folder names: `{subject}-{_}-{label}_{_}.mp4`."""

import re
from pathlib import Path

from fer.datasets.columns import list_rows, named_columns
from fer.datasets.listing import Entry, Format, Listing
from fer.datasets.sheets import Row
from fer.datasets.skipped import skipped_files
from fer.datasets.source import DatasetSource
from fer.datasets.tree import IMAGE, VIDEO, Found, Place, Tree, common_folder
from fer.runtime.cache import workspace_root
from fer.runtime.errors import FerError

MEDIA = f"(?:{IMAGE}|{VIDEO})"
_FIELD = re.compile(r"\{([A-Za-z_][A-Za-z0-9_]*)(?::([1-9][0-9]?))?\}")


def locate(tree: Tree, source: DatasetSource) -> list[Place]:
    if source.format != "pattern":  # a pattern is never guessed
        return []
    matches = _matches(tree, source)
    if not matches:
        return []
    root = common_folder({found.base for found in matches.values()})
    # Wider if that takes in files that do not match, so that they are named.
    skipped = skipped_files(tree, [Entry(path, None) for path in matches])
    wide = common_folder({root, *((tree.root / name).parent for name in skipped)})
    root = root if workspace_root().is_relative_to(wide) else wide
    return [Place(root, root)]


def read(source: DatasetSource) -> Listing:
    tree = Tree.scan(source.media)
    matches = _matches(tree, source)
    rows = [
        (path, Row(str(path), found.fields, {name: name for name in found.fields}))
        for path, found in matches.items()
    ]
    listing = list_rows(rows, named_columns(source.columns))
    listing.entries += [
        Entry(found.path, None, problem="its name does not match the pattern", stray=True)
        for found in tree.find(f".+{MEDIA}")
        if found.folder not in matches and found.path not in matches
    ]
    return listing


def layout(pattern: str, needs_label: bool = True) -> str:
    """The pattern in the form that `Tree.find` takes. A field without a width is kept short."""
    pieces = _FIELD.split(pattern.replace("\\", "/").strip("/"))
    texts, fields, widths = pieces[::3], [field.lower() for field in pieces[1::3]], pieces[2::3]
    named = [field for field in fields if field != "_"]
    if any(brace in text for text in texts for brace in "{}"):
        raise FerError(f"pattern {pattern!r}: braces must hold a field, as in {{label}} or {{_:2}}")
    if not named or (needs_label and "label" not in named) or len(set(named)) < len(named):
        needed = "{label}" if needs_label else "a field"
        raise FerError(f"pattern {pattern!r}: it needs {needed}, and only {{_}} may repeat")
    rules, is_open = re.escape(texts[0]), False
    for field, width, text in zip(fields, widths, texts[1:], strict=True):
        if is_open and not width:
            raise FerError(
                f"pattern {pattern!r}: of fields with no text between them, all but one need a "
                "width, as in {subject:3}{label}"
            )
        is_open = (is_open or not width) and not text
        rule = f"(?:(?!{MEDIA}$).){{{width}}}" if width else ".+?"
        rules += (rule if field == "_" else f"(?P<{field}>{rule})") + re.escape(text)
    return rules


def _matches(tree: Tree, source: DatasetSource) -> dict[Path, Found]:
    """Files, with or without their extension in the pattern; failing that, folders of frames."""
    if source.pattern is None:
        raise FerError("the format 'pattern' needs --pattern, such as '{subject}_{label}.mp4'")
    rules = layout(source.pattern)
    folders, slash, name = rules.rpartition("/")
    files = tree.find(f"{folders}{slash}(?=.+{MEDIA}$){name}{MEDIA}?")
    if files:
        return {found.path: found for found in files}
    return {found.folder: found for found in tree.find_folders(f"{rules}/.+{IMAGE}")}


FORMAT = Format("Name pattern", locate, read, checked_on_real_files=True, has_columns=True)
