import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from fer.runtime.layout import workspace_root
from fer.training.mlflow_model import log_model
from fer.training.tracking import Tracker
from tests.inference.untrained import probabilities
from tests.test_setup import names

USER = """
import sys, mlflow
store, clip = sys.argv[1:]
mlflow.set_tracking_uri(store)
model = mlflow.pyfunc.load_model("models:/expressions/1")
model.predict([clip, "missing.mp4"], params={"clip": True}).to_parquet("table.parquet")
print(sys.modules["fer"].__file__)
own = [module for name, module in sys.modules.items() if name.startswith("fer.")]
used = (value for module in own for value in vars(module).values())
names = {getattr(value, "__module__", None) or getattr(value, "__name__", "") for value in used}
print(*{str(name).partition(".")[0] for name in names} - sys.stdlib_module_names - {"fer", ""})
"""


@pytest.fixture(autouse=True)
def forget_the_store():
    yield
    mlflow.set_tracking_uri(None)


def test_a_registered_model_predicts_elsewhere_with_its_own_code(
    tmp_path, model_folder, predictor, smile
):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    shutil.copytree(model_folder, folder / "folds" / "0")
    tracker = Tracker("faces")
    with tracker.run("dfscn_small (try.2)", {}, {}) as run_id:
        pass
    ended = tracker.client.get_run(run_id).info.end_time
    mlflow.register_model(log_model(tracker, run_id, folder), "expressions")
    shutil.rmtree(folder)
    (entry,) = tracker.client.search_logged_models([tracker.experiment_id])
    assert entry.name == "dfscn_small (try_2)"
    assert tracker.client.get_run(run_id).info.end_time == ended

    command = [sys.executable, "-c", USER, tracker.uri, smile]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    table = pd.read_parquet(tmp_path / "table.parquet")
    assert table["status"].tolist() == ["ok", "unreadable"]
    expected = probabilities(predictor.predict(smile, clip=True))
    assert probabilities(table)[:1] == pytest.approx(expected, abs=1e-6)

    code, modules = done.stdout.splitlines()
    logged, owners = Path(code).parents[2], packages_distributions()
    pinned = names([*(logged / "requirements.txt").read_text().split(), "pydantic-core"])
    assert [m for m in modules.split() if m in owners and not names(owners[m]) & pinned] == []
    assert (logged / "MLmodel").is_file()
    assert logged.is_relative_to(workspace_root() / "mlruns" / "faces")
    assert len([*logged.rglob("*.safetensors"), *logged.rglob("*.pkl")]) == 1
