"""MLflow: a run per training, with its folds nested, in one store for the whole workspace."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient, MlflowException
from mlflow.entities import Metric, Param, RunTag
from sqlalchemy.exc import SQLAlchemyError

from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.layout import workspace_root

PARENT = "mlflow.parentRunId"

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

    def start(
        self, name: str, params: Mapping[str, Any], tags: Mapping[str, str], started: float
    ) -> str:
        """Returns the run's id. Times are Unix seconds."""
        run = self.client.create_run(self.experiment_id, _ms(started), dict(tags), name)
        self.client.log_batch(run.info.run_id, params=[Param(k, str(v)) for k, v in params.items()])
        return run.info.run_id

    def finish(self, run_id: str, ended: float, history: Mapping[str, Any]) -> None:
        params = [Param(key, str(history[key])) for key in ("best_epoch", "examples")]
        self.client.log_batch(run_id, params=params, tags=[RunTag("device", history["device"])])
        self.client.set_terminated(run_id, "FINISHED", _ms(ended))

    @contextmanager
    def run(
        self, name: str, params: Mapping[str, Any], tags: Mapping[str, str], started: float = 0
    ) -> Iterator[str]:
        """Yields the run's id. If the block fails, so do the run and its unfinished folds."""
        run_id = self.start(name, params, tags, started or time.time())
        status = "FAILED"
        try:
            yield run_id
            status = "FINISHED"
        except KeyboardInterrupt, SystemExit:
            status = "KILLED"
            raise
        finally:
            for own in *self._children(run_id, " and attributes.status = 'RUNNING'"), run_id:
                self.client.set_terminated(own, status)

    def delete_unfinished(self, training_key: str) -> None:
        """With their folds. The UI still lists them, as deleted."""
        wanted = f"tags.training_key = '{training_key}' and tags.part = 'run'"
        for run_id in self._find(f"{wanted} and attributes.status != 'FINISHED'"):
            for own in *self._children(run_id), run_id:
                if self.client.get_run(own).info.status == "RUNNING":
                    self.client.set_terminated(own, "KILLED")
                self.client.delete_run(own)

    def log_scores(self, run_id: str, scores: Mapping[str, float]) -> None:
        """At step 0, which the UI draws as bars. So a score never shares its name with a curve."""
        now = _ms(time.time())
        self.client.log_batch(run_id, [Metric(name, v, now, 0) for name, v in scores.items()])

    def log_curves(
        self,
        run_id: str,
        group: str,
        epochs: Sequence[Mapping[str, float]],
        times: Sequence[float],
        skipped: int = 0,
    ) -> None:
        points = [
            Metric(f"{group}/{name}", value, _ms(times[epoch]), epoch + 1)
            for epoch in range(skipped, len(epochs))
            for name, value in epochs[epoch].items()
        ]
        self.client.log_batch(run_id, points)

    def log_files(self, run_id: str, *files: Path) -> None:
        for file in files:
            self.client.log_artifact(run_id, str(file))

    def has_run(self, run_id: str) -> bool:
        """A model that came by `dvc pull` has its run in someone else's store."""
        return bool(self._find(f"attributes.run_id = '{run_id}'"))

    def _children(self, run_id: str, condition: str = "") -> list[str]:
        return self._find(f"tags.`{PARENT}` = '{run_id}'{condition}")

    def _find(self, wanted: str) -> list[str]:
        return [run.info.run_id for run in self.client.search_runs([self.experiment_id], wanted)]


def _ms(seconds: float) -> int:
    return int(seconds * 1000)


def _create_if_absent(database: Path) -> None:
    """Whole or not at all: MLflow cannot open a store whose tables it has half made."""
    if not database.exists():
        with atomic(database) as scratch:
            MlflowClient(f"{_SQLITE}{scratch}")
