"""Making MLflow's table of runs show what differs between a run's trainings, and which won."""

import json
import time

from mlflow.entities import Run

from fer.training.tracking import Tracker

_COMMIT = "mlflow.source.git.commit"
_GIVEN_NAME = "given_name"  # a run whose name differs from this tag was renamed by its user
_MOST_IN_A_NAME = 3
_VALIDATION = "metrics.`validation_uar`"


def show_differences(tracker: Tracker, run_id: str) -> None:
    tags = tracker.client.get_run(run_id).data.tags
    wanted = f"tags.run = '{tags['run']}' and tags.part = 'run'"
    runs = list(tracker.client.search_runs([tracker.experiment_id], wanted))
    view = _save_view(tracker, tags["run"], wanted, _varied(runs))
    link = f"[Compare the trainings of {tags['run']} on validation people]({view})"
    tracker.client.set_tag(run_id, "mlflow.note.content", link)
    if "dvc_experiment" in tags:
        _name_sweep(tracker, [run for run in runs if run.data.tags.get(_COMMIT) == tags[_COMMIT]])


def _varied(runs: list[Run]) -> list[str]:
    keys = sorted({key for run in runs for key in run.data.params})
    return [key for key in keys if len({run.data.params.get(key) for run in runs}) > 1]


def _save_view(tracker: Tracker, name: str, wanted: str, varied: list[str]) -> str:
    """As the UI's own "Views" menu stores one. Returns its address."""
    columns = [*(f"params.`{key}`" for key in varied), _VALIDATION]
    state = {"searchFilter": wanted, "orderByKey": _VALIDATION, "orderByAsc": False}
    view = {
        "name": f"{name}, by validation UAR",
        "createdAt": int(time.time() * 1000),
        "state": json.dumps(state | {"selectedColumns": columns}),
    }
    experiment = tracker.experiment_id
    tracker.client.set_experiment_tag(
        experiment, f"mlflow.sharedViewState.{name}", json.dumps(view)
    )
    return f"#/experiments/{experiment}/runs?viewStateShareKey={name}"


def _name_sweep(tracker: Tracker, runs: list[Run]) -> None:
    """The UI shows no param until it is asked to, and cuts long names, so names start with them."""
    varied = _varied(runs)[:_MOST_IN_A_NAME]
    for run in runs:
        tags, params = run.data.tags, run.data.params
        plain = f"{tags['run']} ({tags['dvc_experiment']})"
        values = [f"{key}={params[key][:40]}" for key in varied if key in params]
        name = " ".join([*values, plain])
        given = tags.get(_GIVEN_NAME, plain)
        if run.info.run_name == given != name:
            tracker.client.update_run(run.info.run_id, name=name)
            tracker.client.set_tag(run.info.run_id, _GIVEN_NAME, name)
