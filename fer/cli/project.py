"""Commands about the workspace as a whole."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import fer


def init(
    folder: Annotated[Path, Argument(metavar="DIR")],
    upgrade: Annotated[
        bool, Option("--upgrade", help="Bring a workspace up to this version instead.")
    ] = False,
) -> None:
    """Make a workspace: git, DVC, the pipeline and its params."""
    from fer.workspace.project import create
    from fer.workspace.upgrade import upgrade as bring_up

    if upgrade:
        print(f"Upgraded {folder} to fer {fer.__version__}.", *bring_up(folder), sep="\n")
        print("Review it with `git status` and `git diff`, then commit.")
    else:
        create(folder)
        print(f"Made {folder}. In it, `dvc repro` runs the demo and `fer add` brings your data.")


def new_model(name: str) -> None:
    """Write a small working model into plugins/, and its settings into params.yaml."""
    from fer.workspace import project

    print(f"Wrote {project.new_model(name)}. Next: fer add DATASET --models {name}")


def preset(name: Annotated[str, Argument(metavar="quick|paper")]) -> None:
    """Write a preset's sizes and schedules into params.yaml."""
    from fer.workspace.editing import apply_preset, edited_params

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
