"""Which code and libraries shape each stage's output, so that a change reruns just that stage."""

import ast
import importlib.util
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from fer.runtime.cache import digest

_PACKAGE = Path(__file__).parents[1]

# Files and folders under fer/, then distributions. `train` also depends on its model's own code.
_STAGES = {
    "generate": ("demo media/writer.py", "av numpy opencv-python"),
    "ingest": ("datasets faces media", ""),
    "align": (
        "faces media runtime/npz.py runtime/shards.py",
        "ai-edge-litert av face-alignment numpy opencv-python pillow pillow-heif",
    ),
    "frontal": ("faces", ""),
    "features": (
        "features/lbp.py features/lbp_cache.py features/pictures.py",
        "numpy opencv-python",
    ),
    "labels": ("recipes/labels.py recipes/levels.py", ""),
    "split": ("recipes/split.py", "numpy"),
    "augment": ("recipes/augment.py", ""),
    "train": (
        "features models/storage.py recipes/augment.py runtime/device.py training/augmentation.py "
        "training/data.py training/folds.py training/loader.py training/loop.py training/run.py",
        "numpy opencv-python scikit-learn timm torch",
    ),
    "evaluate": ("evaluation studies/settings.py training/curves.py", ""),
    "report": ("evaluation report studies/results.py", ""),
}
STAGES = tuple(_STAGES)


@cache
def provenance(stage: str) -> dict[str, str]:
    code, libraries = (names.split() for names in _STAGES[stage])
    return {"code": code_digest(*code)} | {library: version(library) for library in libraries}


def code_digest(*names: str) -> str:
    """Of these files and folders, named relative to `fer/`."""
    paths = [_PACKAGE / name for name in names]
    files = [file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file()]
    kinds = ".py", ".html", ".css", ".js", ".yaml"
    return files_digest(file for file in files if file.suffix in kinds)


def files_digest(files: Iterable[Path]) -> str:
    return digest([file.read_text("utf-8") for file in files])


def sources_of(module: str, packages: tuple[str, ...]) -> list[Path]:
    """A module's file, and those of all that it imports from `packages`, directly or not."""
    files: dict[str, Path] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        try:
            spec = None if name in files else importlib.util.find_spec(name)
        except ModuleNotFoundError:  # a function or a class, and no module
            continue
        if spec and spec.origin and spec.origin.endswith(".py"):
            files[name] = Path(spec.origin)
            imported = _imported_names(files[name], spec.parent)
            waiting += [name for name in imported if name.startswith(packages)]
    return [files[name] for name in sorted(files)]


def _imported_names(file: Path, package: str | None) -> Iterable[str]:
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (parent, *(f"{parent}.{alias.name}" for alias in node.names))
