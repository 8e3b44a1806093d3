"""Stages that are killed, or run out of disk, in processes of their own."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.workspaces import run_stages, set_run


def kill_when(is_midway, *stage):
    command = [sys.executable, "-m", *stage]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while not is_midway():
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("stage", "begun"),
    [("align demo", ".cache/align/*/[!.]*.npz"), ("train demo-sfcn", ".cache/train/*/folds/1")],
)
def test_ctrl_c_prints_no_traceback(demo, stage, begun):
    shutil.rmtree("data/align" if "align" in stage else "data/frontal")
    command = [sys.executable, "-m", *f"stages.{stage}".split()]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE) as process:
        while not inodes(begun):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130


def contents(pattern):
    return {file: file.read_bytes() for file in Path().glob(pattern)}


def inodes(pattern):
    return {file.stat().st_ino for file in Path().glob(pattern)}


def test_a_killed_align_redoes_no_finished_clip(demo):
    unbroken, finished = contents("data/align/demo/*"), ".cache/align/*/[!.]*.npz"
    shutil.rmtree("data/align")
    kill_when(lambda: len(inodes(finished)) >= 10, "stages.align", "demo")
    before = inodes(finished)
    run_stages("align", "demo")
    assert before < inodes(finished)
    assert contents("data/align/demo/*") == unbroken


def test_a_killed_training_redoes_no_finished_fold_and_has_one_whole_curve_in_mlflow(demo):
    key, first_fold = set_run("sfcn", epochs=3), "folds/1/history.json"
    run_stages("")
    kill_when(lambda: inodes(f".cache/train/*/{first_fold}"), "stages.train", key)
    before = inodes(f".cache/train/*/{first_fold}")
    run_stages("train", key)
    assert inodes(f"models/demo/sfcn/{first_fold}") == before

    client = MlflowClient(f"sqlite:///{demo}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 4
    for run in (run for run in runs if run.data.tags["part"] != "run"):
        curve = client.get_metric_history(run.info.run_id, "curves/training_loss")
        assert [point.step for point in curve] == [1, 2, 3]


def with_little_room(*stage):
    """What it says when no file can grow past 5 kB."""
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (5000, 5000))
    command = [sys.executable, "-m", *stage]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}  # Python would keep cut .pyc files
    done = subprocess.run(command, env=environment, preexec_fn=limit, capture_output=True)
    said = done.stderr.decode()
    assert "Traceback" not in said
    return said


@pytest.mark.parametrize("stage", ["align", "features"])
def test_a_write_that_fails_is_named_and_spoils_nothing(demo, stage):
    unbroken = contents(f"data/{stage}/demo/*")
    for shard in sorted(unbroken)[-3:]:
        shard.unlink()
    said = with_little_room(f"stages.{stage}", "demo")
    assert f"error: [Errno 27] File too large: '{demo}" in said
    run_stages(stage, "demo")
    assert contents(f"data/{stage}/demo/*") == unbroken


def test_no_half_made_mlflow_store_is_left(demo):
    (demo / "mlflow.db").unlink()
    said = with_little_room("stages.train", "demo-sfcn")
    assert "error: MLflow cannot log to its store: " in said
    assert not (demo / "mlflow.db").exists()
