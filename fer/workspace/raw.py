"""Raw data that lies inside the workspace: kept from git, and from the pipeline's own folders."""

import os
import re
from pathlib import Path

from fer.datasets.source import DatasetSource
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.provenance import STAGES
from fer.workspace.params import Params

_OWN_FOLDERS = [
    *(layout.data(stage) for stage in ("check", "fingerprint", *STAGES) if stage != "train"),
    *(Path(name) for name in ("models", "reports", ".cache")),
]


def stored_path(path: str, root: Path) -> str:
    """Relative inside the workspace, so that a copy reads its own data."""
    return Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else path


def inside(source: DatasetSource, root: Path, given: Path | None = None) -> list[Path]:
    """Those of its paths that lie in the workspace, relative to it. `given` may hold more."""
    around = [str(given.resolve())] if given and given.resolve() != root else []
    paths = {Path(os.path.normpath(root / path)) for path in (source.path, source.media, *around)}
    return sorted(path.relative_to(root) for path in paths if path.is_relative_to(root))


def check_place(source: DatasetSource) -> None:
    for path in inside(source, layout.workspace_root()):
        for folder in _OWN_FOLDERS:
            if path.is_relative_to(folder) or folder.is_relative_to(path):
                raise FerError(
                    f"{path} overlaps {folder}, which the pipeline writes and deletes; "
                    "move the data into a folder of its own, such as data/raw/NAME"
                )


def keep_from_git(paths: list[Path], root: Path) -> list[Path]:
    """Adds the paths to .gitignore, and returns those that were not there."""
    file, added = root / ".gitignore", []
    for path in paths:
        lines = file.read_text("utf-8").splitlines() if file.exists() else []
        if not any(
            _pattern(p).rstrip("/") == line.rstrip("/")
            for p in (path, *path.parents)
            for line in lines
            if line
        ):
            file.write_text("\n".join([*lines, _pattern(path), ""]), "utf-8")
            added.append(path)
    return added


def prepare_raw_data(params: Params) -> None:
    """For paths that were written by hand, and for an experiment's copy of the workspace."""
    root = layout.workspace_root()
    for name, dataset in params.datasets.items():
        check_place(dataset)
        if keep_from_git(inside(dataset, root), root) and "DVC_EXP_NAME" in os.environ:
            # The experiment has read .gitignore already, and commits every dependency not in it.
            raise FerError(f".gitignore lacked the raw data of {name}, and now has it: run again")
        if Path(params.source(name).media).is_absolute():
            for path in inside(dataset, root):
                if not os.path.lexists(path) and (root / path).exists():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.symlink_to(root / path)


def _pattern(path: Path) -> str:
    return "/" + re.sub(r"([\\*?\[\] ])", r"\\\1", path.as_posix())
