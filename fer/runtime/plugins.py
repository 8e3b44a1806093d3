"""A user's own models and dataset readers: the Python files in a workspace's `plugins/`."""

import ast
import importlib
import os
import sys
import traceback
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from pathlib import Path

from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.provenance import sources_of

PACKAGE = layout.PLUGINS.name


def plugin_folders() -> list[Path]:
    """An experiment's copy of the workspace comes first, but lacks what git does not track."""
    if named := os.environ.get("FER_PLUGINS"):
        return [Path(named).resolve()]
    roots = dict.fromkeys([Path.cwd(), layout.workspace_root()])
    return [root / layout.PLUGINS for root in roots if (root / layout.PARAMS).is_file()]


def plugin_files() -> dict[str, Path]:
    """By module name."""
    files = (file for folder in plugin_folders()[::-1] for file in sorted(folder.glob("[!._]*.py")))
    return {f"{PACKAGE}.{file.stem}": file for file in files}


def load_plugins(*modules: str) -> None:
    """Imports these, or else all. Each registers what it defines."""
    files = plugin_files()
    package = sys.modules.setdefault(
        PACKAGE, module_from_spec(ModuleSpec(PACKAGE, None, is_package=True))
    )
    package.__path__ = [str(folder) for folder in plugin_folders()]
    importlib.invalidate_caches()
    for module in modules or files:
        try:
            importlib.import_module(module)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [f", line {f.lineno}" for f in frames if f.filename == str(files[module])]
            raise FerError(f"{files[module]}{''.join(lines[-1:])}: {error!r}") from error


def plugin_sources(module: str) -> list[Path]:
    return sources_of(module, (f"{PACKAGE}.",))


def all_plugins_digest() -> str:
    files = (file for folder in plugin_folders() for file in sorted(folder.rglob("[!.]*.py")))
    return digest(sorted({(file.name, file.read_text("utf-8")) for file in files}))


def plugin_digest(module: str) -> str:
    """Of what it and the plugins that it imports do: comments and layout do not count."""
    return digest([ast.unparse(ast.parse(file.read_bytes())) for file in plugin_sources(module)])
