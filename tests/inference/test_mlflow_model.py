import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests
from requests.adapters import HTTPAdapter, Retry

import fer
from fer.inference.serving import requested_input
from fer.runtime.errors import FerError
from fer.runtime.layout import workspace_root
from fer.training.mlflow_model import log_model
from fer.training.tracking import Tracker
from tests.faces.scenes import portrait
from tests.inference.test_predictor import picture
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


def test_a_server_answers_posted_files_and_opens_no_paths(tmp_path, hybrid_folder, smile):
    with (tracker := Tracker("faces")).run("hybrid", {}, {}) as run_id:
        uri = log_model(tracker, run_id, hybrid_folder)
    photo = picture(tmp_path / "a.jpg", portrait())
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    environment = os.environ | {"MLFLOW_TRACKING_URI": tracker.uri}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = f"mlflow models serve -m {uri} --env-manager local --host 127.0.0.1 --port {port}"
    server = subprocess.Popen(command.split(), cwd=tmp_path, env=environment, process_group=0)
    session = requests.Session()
    session.trust_env = False
    session.mount("http://", HTTPAdapter(max_retries=Retry(200, backoff_factor=1, backoff_max=0.5)))

    def post(*inputs):
        body = {"inputs": inputs, "params": {"clip": True}}
        return session.post(f"http://127.0.0.1:{port}/invocations", json=body)

    try:
        contents = photo.read_bytes(), smile.read_bytes(), bytes(200)
        answer = post(*(base64.b64encode(content).decode() for content in contents))
        refusal = post(str(photo))
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
    rows = json.loads(answer.text, parse_constant=pytest.fail)["predictions"]
    assert [row["status"] for row in rows] == ["ok", "ok", "unreadable"]
    expected = probabilities(fer.load(hybrid_folder).predict([photo, smile], clip=True))
    assert probabilities(pd.DataFrame(rows[:2])) == pytest.approx(expected, abs=1e-5)
    assert (refusal.status_code, "opens no paths" in refusal.text) == (400, True)


def test_a_served_folder_gives_only_its_own_media(tmp_path, monkeypatch):
    (served := tmp_path / "served").mkdir()
    for file in served / "a.png", tmp_path / "private.png":
        file.touch()
    (served / "list.csv").write_text("path\n../private.png\n")
    (served / "linked").mkdir()
    (served / "linked/b.png").symlink_to(tmp_path / "private.png")
    monkeypatch.setenv("FER_SERVE_FOLDER", str(served))
    assert requested_input("a.png") == str(served / "a.png")
    for name in (
        "../private.png",
        str(tmp_path / "private.png"),
        "list.csv",
        "linked",
        "linked/b.png",
    ):
        with pytest.raises(FerError, match="inside the one that is served"):
            requested_input(name)
