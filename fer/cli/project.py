"""Commands about the workspace as a whole."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    upgrade: Annotated[
        bool, Option("--upgrade", help="Refresh an existing workspace's code instead.")
    ] = False,
) -> None:
    """Make a workspace: git, DVC, the code and the params."""
    from fer.workspace import project

    if upgrade:
        changed = project.upgrade(folder)
        review = "Refreshed the code. Review it with `git diff --staged`, then commit."
        print(review if changed else "The workspace already has this version's code.")
    else:
        project.create(folder)
        print(f"Made {folder}. In it, `dvc repro` runs the demo and `fer add` brings your data.")


def preset(name: Annotated[str, Argument(metavar="quick|paper")]) -> None:
    """Write a preset's sizes and schedules into params.yaml."""
    from fer.workspace.editing import edited_params
    from fer.workspace.presets import apply_preset

    with edited_params() as document:
        changes = apply_preset(document, name)
    print("\n".join(changes) or f"params.yaml already holds the {name} preset.")


def preprocess(
    stage: Annotated[
        str | None, Argument(help="ingest, align, frontal, features, labels, split or augment")
    ] = None,
    dataset: Annotated[str | None, Option(metavar="NAME", help="Only this dataset.")] = None,
) -> None:
    """Run one preprocessing stage, or all, through DVC."""
    from fer.workspace import tools

    tools.preprocess(stage, dataset)


def clean() -> None:
    """Delete cached faces, backbone features and checkpoints. Outputs stay."""
    from fer.runtime.cache import cache_root
    from fer.workspace.params import Params

    Params.load()  # anywhere else, .cache may be another program's
    if cache_root().exists():
        shutil.rmtree(cache_root())
    print(f"Cleared {cache_root()}. For DVC's own cache: `dvc gc --all-commits --all-experiments`")
