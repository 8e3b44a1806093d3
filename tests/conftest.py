import shutil
from pathlib import Path

import pytest
import torch

from fer.workspace import project
from tests.workspaces import prepare_recipes, run_stages, set_params

REPOSITORY = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data():
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"real clips are not part of the repository; none at {folder}")
    return folder


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """Keeps `.cache` and MLflow's store out of the checkout."""
    monkeypatch.setenv("DVC_ROOT", str(tmp_path_factory.mktemp("workspace")))
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)


@pytest.fixture(autouse=True)
def seeded():
    """So that no test's inputs or start values depend on the tests before it."""
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def preprocessed_demo(tmp_path_factory):
    """Six drawn people through the real detector, in two folds, flipped but not turned."""
    folder = tmp_path_factory.mktemp("demo") / "workspace"
    project.create(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("DVC_ROOT", str(folder))
        plain = {"flip": "original", "angles_deg": [], "brightness": [], "balance": False}
        set_params({"generate.demo.people": 6, "split.folds": 2})
        set_params({f"augment.{name}": dict(plain) for name in ("multirate", "sfcn", "mlcnn")})
        run_stages("generate ingest align frontal features", "demo")
        prepare_recipes("demo")
    return folder


@pytest.fixture
def demo(preprocessed_demo, tmp_path, monkeypatch):
    """A copy of that workspace, as the working folder."""
    folder = tmp_path / "workspace"
    shutil.copytree(preprocessed_demo, folder, ignore=shutil.ignore_patterns(".cache", ".git"))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVC_ROOT", str(folder))
    return folder
