import json
import re
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
import pytest
from mlflow import MlflowClient

from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training import checkpoint, logged, loop
from fer.training.comparison import show_differences
from fer.training.tracking import Tracker
from tests.workspaces import run_stages, set_run


def runs_in(store):
    client = MlflowClient(f"sqlite:///{store}")
    experiment = client.get_experiment_by_name("demo").experiment_id
    return client, {run.info.run_name: run for run in client.search_runs([experiment])}


def curve(client, run, name):
    return [(m.step, m.value) for m in client.get_metric_history(run.info.run_id, name)]


def losses(folder):
    epochs = read_json(folder / "history.json")["epochs"]
    return [(number, epoch["training_loss"]) for number, epoch in enumerate(epochs, 1)]


def test_a_run_has_its_folds_params_curves_metrics_and_artifacts(demo, capsys):
    run_stages("train evaluate", set_run("sfcn", epochs=2))
    said = capsys.readouterr().err
    assert re.search(r"fold 1: epoch 1/2, loss .*, validation UAR .*%; \d:\d\d:\d\d left\n", said)
    assert said.count(": epoch ") == 6

    client, runs = runs_in(demo / "mlflow.db")
    assert set(runs) == {"sfcn", "fold 1 of sfcn", "fold 2 of sfcn", "final model of sfcn"}
    run, fold, folder = runs["sfcn"], runs["fold 1 of sfcn"], demo / "models/demo/sfcn"
    assert fold.data.tags["mlflow.parentRunId"] == run.info.run_id
    assert curve(client, fold, "curves/training_loss") == losses(folder / "folds/1")
    seconds = read_json(folder / "folds/1/history.json")["seconds"]
    assert fold.info.end_time - fold.info.start_time == pytest.approx(1000 * seconds, abs=2)
    assert run.info.start_time <= fold.info.start_time < fold.info.end_time <= run.info.end_time

    mean = np.mean([losses(folder / f"folds/{n}") for n in (1, 2)], axis=0)
    assert np.allclose(curve(client, run, "mean_of_folds/training_loss"), mean)
    plotted = read_json(demo / "reports/demo/sfcn/curves.json")
    assert np.allclose([epoch["training_loss"] for epoch in plotted], mean[:, 1])
    for own, score in product([run, fold], ["uar", "validation_uar"]):
        assert [step for step, _ in curve(client, own, score)] == [0]

    metrics = read_json(demo / "reports/demo/sfcn/metrics.json")
    by_fold = [runs[f"fold {n} of sfcn"].data.metrics["uar"] for n in (1, 2)]
    assert metrics["uar_fold_sd"] == pytest.approx(np.std(by_fold, ddof=1))
    assert metrics["uar_low"] < metrics["uar"] < metrics["uar_high"]
    assert metrics["uar_seed_sd"] is None
    assert run.data.params["augment.flip"] == "original"
    assert (run.data.params["epochs"], run.data.params["align.method"]) == ("2", "eyes")
    assert run.data.metrics["uar"] == read_json(demo / "reports/demo/sfcn/metrics.json")["uar"]
    assert (run.data.tags["synthetic"], len(run.data.tags["data_hash"])) == ("true", 24)
    artifacts = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"model.json", "metrics.json", "plain.parquet"} <= artifacts


def test_curves_appear_live_and_outlast_a_break_without_doubling(demo, monkeypatch):
    key, train_epoch = set_run("sfcn", epochs=3), loop.Trainer.train_epoch

    def stops_once_two_epochs_show(trainer, epoch, seed):
        for _ in range(1200 * (epoch == 2)):
            client, runs = runs_in(demo / "mlflow.db")
            fold = runs.get("fold 1 of sfcn")
            if fold and len(curve(client, fold, "curves/training_loss")) == 2:
                assert fold.info.status == "RUNNING"
                raise KeyboardInterrupt
            time.sleep(0.05)
        return train_epoch(trainer, epoch, seed) + 1  # so an epoch that is redone differs

    with monkeypatch.context() as patch:
        patch.setattr(logged, "_POLL_S", 0.05)
        patch.setattr(checkpoint, "_MAX_SHARE_OF_TIME", 1e-9)  # only the first epoch is saved
        patch.setattr(loop.Trainer, "train_epoch", stops_once_two_epochs_show)
        with pytest.raises(KeyboardInterrupt):
            run_stages("train", key)
    assert {run.info.status for run in runs_in(demo / "mlflow.db")[1].values()} == {"KILLED"}

    run_stages("train", key)
    client, runs = runs_in(demo / "mlflow.db")
    assert len(client.search_runs([runs["sfcn"].info.experiment_id])) == 4
    stored = losses(demo / "models/demo/sfcn/folds/1")
    assert curve(client, runs["fold 1 of sfcn"], "curves/training_loss") == stored


def test_a_sweeps_names_and_view_show_what_differs():
    tracker, ids = Tracker("demo"), []
    for name, depths in ("a", [3]), ("b", [5]), ("c", [5, 10]):
        tags = {"run": "net", "part": "run", "dvc_experiment": name}
        tags["mlflow.source.git.commit"] = "c0ffee"
        with tracker.run(f"net ({name})", {"depths": depths, "epochs": 2}, tags) as run_id:
            show_differences(tracker, run_id)
        ids.append(run_id)
        if name == "b":
            tracker.client.update_run(run_id, name="my favourite")
    names = [tracker.client.get_run(run_id).info.run_name for run_id in ids]
    assert names == ["depths=[3] net (a)", "my favourite", "depths=[5, 10] net (c)"]
    saved = tracker.client.get_experiment(tracker.experiment_id).tags["mlflow.sharedViewState.net"]
    view = json.loads(json.loads(saved)["state"])
    assert view["selectedColumns"] == ["params.`depths`", "metrics.`validation_uar`"]
    assert len(tracker.client.search_runs([tracker.experiment_id], view["searchFilter"])) == 3


def test_the_tracking_uri_is_honoured_and_a_failed_run_is_marked(demo, monkeypatch):
    (demo / "mlflow.db").rename("other.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{demo}/other.db")
    with pytest.raises(FerError):
        run_stages("train", set_run("sfcn", learning_rate=1e30))
    runs = runs_in(demo / "other.db")[1]
    assert runs["sfcn"].info.status == runs["fold 1 of sfcn"].info.status == "FAILED"
    assert not (demo / "mlflow.db").exists()


def test_a_model_from_someone_elses_store_is_still_evaluated(demo, monkeypatch):
    run_stages("train", key := set_run("sfcn", epochs=1))
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    run_stages("evaluate", key)
    assert read_json(demo / "reports/demo/sfcn/metrics.json")["samples"] > 0


def test_first_writers_can_start_together():
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        trackers = list(pool.map(Tracker, ["demo"] * 3))
    assert len({tracker.experiment_id for tracker in trackers}) == 1


def test_an_experiment_that_was_deleted_stays_so_and_blocks_nothing():
    first = Tracker("demo")
    first.client.delete_experiment(first.experiment_id)
    second = Tracker("demo")
    with second.run("again", {}, {}) as run_id:
        assert second.has_run(run_id)
    assert second.client.get_experiment(first.experiment_id).lifecycle_stage == "deleted"
