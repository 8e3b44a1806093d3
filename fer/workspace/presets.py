"""The `quick` and `paper` sizes."""

from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fer.runtime.errors import FerError
from fer.workspace.params import read_yaml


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
