"""Unregistering a dataset."""

from typing import Any

from fer.runtime.errors import FerError
from fer.workspace.editing import remove
from fer.workspace.params import RUN_GROUPS


def remove_dataset(document: Any, name: str) -> None:
    """Takes it, and all that uses it, out of a params document. No file is touched."""
    if name not in document["datasets"]:
        known = ", ".join(document["datasets"]) or "none"
        raise FerError(f"there is no dataset called {name!r}; this workspace has {known}")
    for section in "generate", "datasets":
        remove(document, section, name)
    for section in "sample_sets", *RUN_GROUPS:
        for key, entry in list(document[section].items()):
            if name in (entry["dataset"], *entry.get("train_on", [])):
                remove(document, section, key)
