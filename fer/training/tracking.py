"""MLflow: a run per training, with its folds nested, in one store for the whole workspace."""

import logging
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param
from sqlalchemy.exc import SQLAlchemyError

from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.layout import workspace_root

_SQLITE = "sqlite:///"


@contextmanager
def plain_store_errors() -> Iterator[None]:
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        cause = getattr(error, "orig", None) or getattr(
            error.__cause__, "orig", error
        )  # without SQL
        raise FerError(f"MLflow cannot log to its store: {cause}") from error


class Tracker:
    def __init__(self, experiment: str) -> None:
        """All paths are anchored in the real workspace: an experiment's own copy is deleted."""
        logging.getLogger("mlflow").setLevel(logging.WARNING)
        logging.getLogger("mlflow.store.db.utils").disabled = True  # it prints what it then raises
        root = workspace_root()
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db"
        artifacts = None  # a server chooses for itself
        # Two first writers at once would both create the tables.
        with FileLock(root / "mlflow.db.lock"):
            if self.uri.startswith(_SQLITE):
                database, *options = self.uri.removeprefix(_SQLITE).partition("?")
                _create_if_absent(root / database)
                self.uri = "".join([_SQLITE, str(root / database), *options])
                artifacts = (root / "mlruns" / experiment).as_uri()
            self.client = MlflowClient(self.uri)
            found = self.client.get_experiment_by_name(experiment)
            if found and found.lifecycle_stage == "deleted":  # it keeps its name from a new one
                self.client.restore_experiment(old := found.experiment_id)
                self.client.rename_experiment(old, f"{experiment} (deleted, {old})")
                self.client.delete_experiment(old)
                found = None
            kind = {"mlflow.experimentKind": "custom_model_development"}
            self.experiment_id = (
                found.experiment_id
                if found
                else self.client.create_experiment(experiment, artifacts, kind)
            )

    @contextmanager
    def run(self, name: str, params: Mapping[str, Any], tags: Mapping[str, str]) -> Iterator[str]:
        """Yields the run's id; the run ends as failed if the block does."""
        run_id = self.client.create_run(self.experiment_id, None, dict(tags), name).info.run_id
        self.client.log_batch(run_id, params=[Param(k, str(v)) for k, v in params.items()])
        status = "FAILED"
        try:
            yield run_id
            status = "FINISHED"
        except KeyboardInterrupt, SystemExit:
            status = "KILLED"
            raise
        finally:
            self.client.set_terminated(run_id, status)

    def end_abandoned(self, tag: str, value: str) -> None:
        """A process that was killed has left its run marked as running."""
        wanted = f"tags.{tag} = '{value}' and attributes.status = 'RUNNING'"
        for run in self.client.search_runs([self.experiment_id], wanted):
            self.client.set_terminated(run.info.run_id, "KILLED")

    def log_metrics(self, run_id: str, *steps: Mapping[str, float]) -> None:
        now_ms = int(time.time() * 1000)
        metrics = [
            Metric(name, value, now_ms, step)
            for step, values in enumerate(steps, 1)
            for name, value in values.items()
        ]
        self.client.log_batch(run_id, metrics)

    def log_files(self, run_id: str, *files: Path) -> None:
        for file in files:
            self.client.log_artifact(run_id, str(file))

    def has_run(self, run_id: str) -> bool:
        """A model that came by `dvc pull` has its run in someone else's store."""
        wanted = f"attributes.run_id = '{run_id}'"
        return bool(self.client.search_runs([self.experiment_id], wanted))


def _create_if_absent(database: Path) -> None:
    """Whole or not at all: MLflow cannot open a store whose tables it has half made."""
    if not database.exists():
        with atomic(database) as scratch:
            MlflowClient(f"{_SQLITE}{scratch}")
