import shutil
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from fer.runtime.layout import workspace_root
from fer.training.mlflow_model import log_model
from fer.training.tracking import Tracker
from tests.inference.untrained import probabilities

USER = """
import sys, mlflow
store, clip = sys.argv[1:]
mlflow.set_tracking_uri(store)
model = mlflow.pyfunc.load_model("models:/expressions/1")
model.predict([clip, "missing.mp4"], params={"clip": True}).to_parquet("table.parquet")
print(sys.modules["fer"].__file__)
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

    logged = Path(done.stdout.strip()).parents[2]
    assert (logged / "MLmodel").is_file()
    assert logged.is_relative_to(workspace_root() / "mlruns" / "faces")
    assert len([*logged.rglob("*.safetensors"), *logged.rglob("*.pkl")]) == 1
