"""Changing params.yaml while its comments and layout stay."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from fer.runtime import layout
from fer.runtime.files import atomic
from fer.workspace.params import read_yaml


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
    """Sets an entry; on one line if it holds only names, since a path's colon is not safe there."""
    entry = CommentedMap(values)
    if section != "datasets":
        entry.fa.set_flow_style()
    document[section].fa.set_block_style()
    document[section][key] = entry


def remove(document: CommentedMap, section: str, key: str) -> None:
    document[section].pop(key, None)
    if not document[section]:
        document[section].fa.set_flow_style()
