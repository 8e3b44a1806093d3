"""A workspace's own files: the pipeline's definition, its params and plugins, but no library."""

import keyword
import re
import shutil
import sys
from importlib.machinery import PathFinder
from pathlib import Path

from ruamel.yaml import YAML

import fer
from fer.models.registry import model_names
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.files import file_sha256
from fer.runtime.provenance import code_digest
from fer.workspace.editing import edited_params
from fer.workspace.params import Params
from fer.workspace.tools import git

PACKAGE = Path(fer.__file__).parent
# A wheel carries the repository's pipeline files inside the package; pyproject.toml lists them.
SHIPPED = PACKAGE / "_project" if (PACKAGE / "_project").is_dir() else PACKAGE.parent
TEMPLATES = Path(__file__).with_name("templates")
# Hashes of the pipeline files as fer wrote them, so that an upgrade can tell the user's edits.
RECORD = Path("stages/shipped.txt")

# Written afresh: a clone's own may name its owner's remotes and data.
_BLANK = {
    ".dvc/config": "[core]\n    analytics = false\n    check_update = false\n",
    # An experiment sees only what git tracks, and without this file it would align again.
    "dvc.lock": "schema: '2.0'\nstages: {}\n",
}


def create(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise FerError(f"{folder} is not empty; `fer init --upgrade` upgrades a workspace")
    write_pipeline(folder)
    for name in ".gitignore", ".dvcignore", ".dvc/.gitignore":
        _copy(SHIPPED / name, folder / name)
    _copy(TEMPLATES / layout.PARAMS, folder / layout.PARAMS)
    for name, text in _BLANK.items():
        (folder / name).write_text(text)
    git("init", cwd=folder)
    git("add", ".", cwd=folder)
    # The user's own identity is used where git has one.
    configured = git("config", "--list", cwd=folder)
    fallback = [f"user.{key}=fer" for key in ("name", "email") if f"user.{key}=" not in configured]
    options = [word for setting in fallback for word in ("-c", setting)]
    git(*options, "commit", "-m", f"Start a workspace with fer {fer.__version__}", cwd=folder)


def pipeline_files() -> list[Path]:
    stages = (file.relative_to(SHIPPED) for file in sorted(SHIPPED.glob("stages/*.py")))
    return [Path("dvc.yaml"), *stages]


def write_pipeline(folder: Path) -> None:
    for name in pipeline_files():
        _copy(SHIPPED / name, folder / name)
    (folder / RECORD).write_text("".join(f"{short_hash(folder / n)}\n" for n in pipeline_files()))
    if not (folder / layout.PLUGINS).exists():
        _copy(SHIPPED / layout.PLUGINS / "README.md", folder / layout.PLUGINS / "README.md")


def short_hash(file: Path) -> str:
    return file_sha256(file)[:10]


def new_model(name: str) -> Path:
    """Writes a small working model, and its section of params.yaml."""
    params, file = Params.load(), layout.PLUGINS / f"{name}.py"
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or keyword.iskeyword(name):
        raise FerError(f"{name!r} cannot name a model: use small letters, digits and _")
    if file.exists() or name in {*model_names(), *params.model_dump()}:
        raise FerError(f"{name!r} is taken: by a model, a plugin or a section of params.yaml")
    code = (TEMPLATES / "model.py.txt").read_text()
    file.parent.mkdir(exist_ok=True)
    file.write_text(
        code.replace("Example", name.title().replace("_", "") + "Net").replace("example", name)
    )
    with edited_params() as document:
        document[name] = YAML().load(TEMPLATES / "model.yaml")
    return file


def version_mismatch(params: Params) -> str:
    if params.fer_version == fer.__version__:
        return ""
    return (
        f"this workspace's results come from fer {params.fer_version}, and {fer.__version__} is "
        "installed: install that version, or run `fer init . --upgrade`"
    )


def check_installation(params: Params) -> None:
    """Stages import a `fer/` in the working folder, and the command imports the installed one."""
    if mismatch := version_mismatch(params):
        raise FerError(mismatch)
    is_own_copy = PACKAGE.parent.samefile(layout.workspace_root())
    installed = PathFinder.find_spec("fer", sys.path[1:]) if is_own_copy else None
    if (
        installed
        and installed.origin
        and code_digest(str(Path(installed.origin).parent)) != code_digest(".")
    ):
        raise FerError(
            f"the stages would run {PACKAGE}, and the fer command runs {installed.origin}, which "
            "differs: install this clone with `pip install --editable .`"
        )


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
