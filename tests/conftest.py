import shutil
import sys
from pathlib import Path

import pytest
import torch

from fer.cli.main import main
from fer.datasets import registry as formats
from fer.models import registry
from fer.training.tracking import Tracker
from fer.workspace import project
from tests.workspaces import preprocess, run_stages, set_params

REPOSITORY = Path(__file__).parents[1]
# The repository is a workspace too, so its own params.yaml is the user's to change.
SHIPPED_PARAMS = project.TEMPLATES / "params.yaml"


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
def forgotten_plugins():
    """One process serves many workspaces here."""
    yield
    formats._added.clear()
    sys.modules.pop("plugins", None)
    for name in [name for name in sys.modules if name.startswith("plugins.")]:
        del sys.modules[name]
        registry.code_of.cache_clear()
    for name in registry._registered.keys() - registry.BUILT_IN.keys():
        del registry._registered[name]


@pytest.fixture
def fer(monkeypatch, capsys):
    def run(*arguments):
        """What the command printed, or the message that it stopped with."""
        monkeypatch.setattr(sys, "argv", ["fer", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run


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
        run_stages("generate", "demo")
        preprocess("demo")
        Tracker("demo")  # making the store takes seconds
    return folder


@pytest.fixture
def demo(preprocessed_demo, tmp_path, monkeypatch):
    """A copy of that workspace, as the working folder."""
    folder = tmp_path / "workspace"
    shutil.copytree(preprocessed_demo, folder, ignore=shutil.ignore_patterns(".cache", ".git"))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVC_ROOT", str(folder))
    return folder
