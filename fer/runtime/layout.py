"""Where things lie in a workspace. dvc.yaml names the same paths."""

import os
from pathlib import Path

PARAMS = Path("params.yaml")
PLUGINS = Path("plugins")
REPORTS = Path("reports")

FINAL = "final"  # the fold whose model is the one to use


def workspace_root() -> Path:
    """The user's workspace, also while DVC runs an experiment in a temporary copy of it."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def data(stage: str, *names: str) -> Path:
    """`names` is the dataset, then the recipe or run for stages that have one."""
    return Path("data", stage, *names)


def planned(stage: str, key: str) -> Path:
    """What `check` has worked out for one stage, such as `train@demo-hybrid`."""
    return data("check", stage, f"{key}.json")


def model(dataset: str, run: str) -> Path:
    return Path("models", dataset, run)


def fold(run: Path, name: str) -> Path:
    return run if name == FINAL else run / "folds" / name
