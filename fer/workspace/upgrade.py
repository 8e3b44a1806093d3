"""Bringing a workspace up to the installed version. Nothing that the user made is lost."""

from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

import fer
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.workspace import raw
from fer.workspace.editing import derive_keys, edited_params, put
from fer.workspace.plan import section_of
from fer.workspace.project import (
    PACKAGE,
    RECORD,
    SHIPPED,
    TEMPLATES,
    pipeline_files,
    short_hash,
    write_pipeline,
)
from fer.workspace.tools import tracked_note


def upgrade(folder: Path) -> list[str]:
    """Returns what the user should know, in lines."""
    if not all((folder / name).exists() for name in (layout.PARAMS, "dvc.yaml")):
        raise FerError(f"{folder} is not a workspace: it needs params.yaml and dvc.yaml")
    root, lines = folder.resolve(), []
    shipped = YAML().load(TEMPLATES / layout.PARAMS)
    with edited_params(root / layout.PARAMS) as document:
        if "sample_sets" in document:
            _from_format_1(document, root)
        document["fer_version"] = fer.__version__
        _add_what_is_new(document, shipped)
        params = derive_keys(document)
    ignored = (root / ".gitignore").read_text("utf-8").splitlines()
    missing = [
        line for line in (SHIPPED / ".gitignore").read_text().splitlines() if line not in ignored
    ]
    (root / ".gitignore").write_text("\n".join([*ignored, *missing, ""]), "utf-8")
    for dataset in params.datasets.values():
        raw.keep_from_git(raw.inside(dataset, root), root)
        lines += tracked_note(raw.inside(dataset, root), root)
    if root != PACKAGE.parent.resolve():  # else git has brought this clone its new pipeline
        lines += _replace_pipeline(root)
    return lines


def _replace_pipeline(root: Path) -> list[str]:
    """Deletes what a release wrote, the library's copy included, and writes the new pipeline."""
    record = root / RECORD if (root / RECORD).exists() else TEMPLATES / "format-1.txt"
    unedited = {*record.read_text().split(), *(short_hash(SHIPPED / n) for n in pipeline_files())}
    old = [root / "dvc.yaml", *sorted(root.glob("stages/**/*")), *sorted(root.glob("fer/**/*"))]
    lines = []
    for file in (file for file in old if file.is_file() and file != root / RECORD):
        name = file.relative_to(root)
        is_cached = "__pycache__" in name.parts
        if is_cached or (
            short_hash(file) in unedited and (file.stat().st_size or file.name == "py.typed")
        ):
            file.unlink()
        elif name in (
            *pipeline_files(),
            Path("fer/__init__.py"),
        ):  # the last would hide the library
            free = (file.with_name(f"{file.name}.yours{number or ''}") for number in count())
            kept = file.rename(next(other for other in free if not other.exists()))
            lines.append(f"  your edited {name} is now {kept.relative_to(root)}")
        elif name.parts[0] == "fer":
            lines.append(
                f"  your {name} is kept, but no longer runs; models and readers go in plugins/"
            )
    for folder in sorted(root.glob("fer/**/"), reverse=True):
        with suppress(OSError):
            folder.rmdir()
    write_pipeline(root)
    return lines


def _from_format_1(document: Any, root: Path) -> None:
    """Three kinds of run become one, and paths inside the workspace become relative."""
    groups = [dict(document["runs"]), document.pop("followups"), document.pop("transfers")]
    del document["sample_sets"]
    document.insert([*document].index("runs") + 1, "fer_version", None)
    document.yaml_set_comment_before_after_key("fer_version", "\n")
    for key, run in (item for group in groups for item in group.items()):
        model, section = run["model"], run["params"]
        if section == section_of(model):
            section = model
        elif not section.startswith(f"{model}_"):  # now its name must tell whose section it is
            if section in document:
                document[f"{model}_{section}"] = document.pop(section)
            section = f"{model}_{section}"
        entry = {
            "dataset": run["dataset"],
            "model": section,
            "name": run["name"],
            "recipe": run["recipe"],
        }
        optional = {"train_on": run.get("train_on"), "start_from": run.get("parent")}
        put(
            document,
            "runs",
            key,
            entry | {name: value for name, value in optional.items() if value},
        )
    for dataset in document["datasets"].values():
        for key in "path", "media":
            dataset[key] = raw.stored_path(dataset[key], root)


def _add_what_is_new(document: Any, shipped: Any) -> None:
    """Recipes, their `hold` key, and models' sections that the workspace lacks."""
    for name, recipe in document["augment"].items():
        derives_neutral = document["labels"].get(name, {}).get("derive_neutral", False)
        recipe.setdefault("hold", shipped["augment"].get(name, {}).get("hold", derives_neutral))
    pairs = [(document[name], shipped[name]) for name in ("labels", "augment")]
    for own, theirs in (
        *pairs,
        (document["split"]["protocols"], shipped["split"]["protocols"]),
        (document, shipped),
    ):
        for key in (key for key in theirs if key not in own):
            own[key] = theirs[key]
