"""New workspaces, each with its own copy of the code, so that its commits pin their results."""

import shutil
from pathlib import Path

import fer
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.workspace.editing import edited_params
from fer.workspace.presets import apply_preset
from fer.workspace.remove import remove_dataset
from fer.workspace.tools import git

_PACKAGE = Path(fer.__file__).parent
# A wheel carries the repository's own pipeline files in here; pyproject.toml lists them.
_PACKED = "_project"
_CODE = ("fer", "stages", "dvc.yaml")
_OWN = ("params.yaml", ".gitignore", ".dvcignore", ".dvc/.gitignore")

# Written afresh: a clone's own may name its owner's remotes and data.
_BLANK = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    # An experiment sees only what git tracks, and without this file it would align again.
    "dvc.lock": "schema: '2.0'\nstages: {}\n",
}


def create(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        hint = "`fer init --upgrade` refreshes a workspace's code"
        raise FerError(f"{folder} is not empty; {hint}")
    for name in _CODE + _OWN:
        _copy(name, folder)
    for name, text in _BLANK.items():
        (folder / name).write_text(text)
    with edited_params(folder / layout.PARAMS) as document:
        for name in document["datasets"].keys() - document["generate"].keys():
            remove_dataset(document, name)
        apply_preset(document, "quick")
    git("init", cwd=folder)
    git("add", ".", cwd=folder)
    # The user's own identity is used where git has one.
    configured = git("config", "--list", cwd=folder)
    fallback = [f"user.{key}=fer" for key in ("name", "email") if f"user.{key}=" not in configured]
    options = [word for setting in fallback for word in ("-c", setting)]
    git(*options, "commit", "-m", f"Start a workspace with fer {fer.__version__}", cwd=folder)


def upgrade(folder: Path) -> bool:
    """Replaces the code, and says whether that changed it. Params and outputs are kept."""
    if not all((folder / name).exists() for name in _CODE):
        raise FerError(f"{folder} is not a workspace: it needs {', '.join(_CODE)}")
    if (folder / "fer").samefile(_PACKAGE):
        raise FerError(f"{folder} holds the very code that is running; there is nothing newer")
    if edited := git("status", "--porcelain", "--untracked-files=all", "--", *_CODE, cwd=folder):
        raise FerError(f"{folder} has uncommitted edits; commit or undo them:\n{edited.rstrip()}")
    git("rm", "-r", "--quiet", "--", *_CODE, cwd=folder)
    for name in _CODE:
        _copy(name, folder)
    git("add", "--", *_CODE, cwd=folder)
    return bool(git("status", "--porcelain", "--", *_CODE, cwd=folder))


def _copy(name: str, folder: Path) -> None:
    root = _PACKAGE / _PACKED if (_PACKAGE / _PACKED).is_dir() else _PACKAGE.parent
    source, target = _PACKAGE if name == "fer" else root / name, folder / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        ignore = shutil.ignore_patterns("__pycache__", _PACKED)
        shutil.copytree(source, target, ignore=ignore, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, target)
