"""Changing params.yaml while its comments and layout stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.workspace.params import Params, read_yaml


@contextmanager
def edited_params(file: Path = layout.PARAMS) -> Iterator[CommentedMap]:
    """The file is written only if the block succeeds."""
    yaml = YAML()
    yaml.width = 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    document = read_yaml(file, yaml)
    yield document
    with atomic(file) as scratch:
        yaml.dump(document, scratch)


def put(document: CommentedMap, section: str, key: str, values: dict[str, Any]) -> None:
    """Sets an entry; a run on one line."""
    entry = CommentedMap(values)
    if section == "runs":
        entry.fa.set_flow_style()
    document[section].fa.set_block_style()
    document[section][key] = entry


def remove(document: CommentedMap, section: str, key: str) -> None:
    document[section].pop(key, None)
    if not document[section]:
        document[section].fa.set_flow_style()


def derive_keys(document: CommentedMap) -> Params:
    """Completes every run's entry, also one that was written by hand."""
    for entry in document["runs"].values():
        if isinstance(entry, dict):
            entry.setdefault("name", entry.get("model"))
    params = Params.parse(document)
    for key, run in params.runs.items():
        document["runs"][key].update(params.derived_keys(run))
    return Params.parse(document)


def remove_dataset(document: CommentedMap, name: str) -> None:
    """Takes it, and every run that needs it, out of a params document. No file is touched."""
    params = Params.parse(document)
    params.dataset(name)
    for section in "generate", "datasets":
        remove(document, section, name)
    for dataset in document["datasets"].values():
        dataset.get("same_people", {}).pop(name, None)
    gone = [key for key, run in params.runs.items() if name in (run.dataset, *run.sources)]
    for key in gone:
        gone += [
            k for k, run in params.runs.items() if params.parent_key(run) == key and k not in gone
        ]
        remove(document, "runs", key)


def apply_preset(document: Any, name: str) -> list[str]:
    """Writes the preset's values into a params document, and describes each change."""
    presets = read_yaml(Path(__file__).with_name("presets.yaml"), YAML())
    if name not in presets:
        raise FerError(f"there is no preset called {name!r}; choose from {', '.join(presets)}")
    changes = []
    for section, values in presets[name].items():
        for key, value in values.items():
            if section in document and (old := document[section].get(key)) != value:
                changes.append(f"{section}.{key}: {old} -> {value}")
                document[section][key] = value
    return changes
