from pathlib import Path

import pytest

import fer  # noqa: F401  switches telemetry off before any dependency loads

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
