from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from mlflow import MlflowClient

from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training.tracking import Tracker
from tests.workspaces import run_stages, set_run


def runs_in(store):
    client = MlflowClient(f"sqlite:///{store}")
    experiment = client.get_experiment_by_name("demo").experiment_id
    return client, {run.info.run_name: run for run in client.search_runs([experiment])}


def test_a_run_has_its_folds_params_curves_metrics_and_artifacts(demo):
    run_stages("train evaluate", set_run("sfcn", epochs=2))
    client, runs = runs_in(demo / "mlflow.db")
    assert set(runs) == {"sfcn", "fold 1", "fold 2", "fold final"}
    run, fold = runs["sfcn"], runs["fold 1"]
    assert fold.data.tags["mlflow.parentRunId"] == run.info.run_id
    assert [m.step for m in client.get_metric_history(fold.info.run_id, "training_loss")] == [1, 2]
    assert "uar" in fold.data.metrics
    assert (run.data.params["epochs"], run.data.params["align.method"]) == ("2", "eyes")
    assert run.data.metrics["uar"] == read_json(demo / "reports/demo/sfcn/metrics.json")["uar"]
    assert (run.data.tags["synthetic"], len(run.data.tags["data_hash"])) == ("true", 24)
    artifacts = {file.path for file in client.list_artifacts(run.info.run_id)}
    assert {"model.json", "metrics.json", "plain.parquet"} <= artifacts


def test_the_tracking_uri_is_honoured_and_a_failed_run_is_marked(demo, monkeypatch):
    (demo / "mlflow.db").rename("other.db")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{demo}/other.db")
    with pytest.raises(FerError):
        run_stages("train", set_run("sfcn", learning_rate=1e30))
    assert runs_in(demo / "other.db")[1]["sfcn"].info.status == "FAILED"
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
