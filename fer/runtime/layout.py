"""Where each stage's output lies, relative to the workspace. dvc.yaml names the same paths."""

from pathlib import Path

PARAMS = Path("params.yaml")
REPORTS = Path("reports")


def data(stage: str, *names: str) -> Path:
    """`names` is the dataset, then the recipe or run for stages that have one."""
    return Path("data", stage, *names)


def model(dataset: str, run: str) -> Path:
    return Path("models", dataset, run)
