"""Training a run and recording it in MLflow."""

import os
from pathlib import Path
from typing import Any

from fer.models.card import CARD
from fer.runtime.files import write_json
from fer.training.folds import train_run
from fer.training.run import Training
from fer.training.tracking import Tracker, plain_store_errors

RUN_IDS = "mlflow.json"


@plain_store_errors()
def train_logged(training: Training, name: str, out: Path) -> None:
    card, data = training.card, training.data
    params = card.settings | {"model": card.model, "seed": ", ".join(map(str, training.seeds))}
    params |= {"lbp_px": card.task.lbp_px} | _flat(card.preprocessing.model_dump())
    tags = {
        "dataset": data.dataset,
        "data_hash": data.data_hash,
        "training_key": training.key,
        "protocol": training.protocol.description,
        "synthetic": str(data.synthetic).lower(),
    }
    if experiment := os.environ.get("DVC_EXP_NAME"):
        tags |= {"dvc_experiment": experiment}
        tags |= {"mlflow.source.git.commit": os.environ.get("DVC_EXP_BASELINE_REV", "")}
        name = f"{name} ({experiment})"

    tracker = Tracker(data.dataset)
    fold_ids = {}
    tracker.end_abandoned("training_key", training.key)
    with tracker.run(name, params, tags) as run_id:
        for fit, history in train_run(training, out):
            fold = fit.name
            fold_tags = tags | {"mlflow.parentRunId": run_id, "device": history["device"]}
            facts = {"fold": fold} | {key: history[key] for key in ("best_epoch", "examples")}
            with tracker.run(f"fold {fold}", facts, fold_tags) as fold_ids[fold]:
                tracker.log_metrics(fold_ids[fold], *history["epochs"])
            if history["missing_classes"]:
                print(f"fold {fold} had no {', '.join(history['missing_classes'])} to train on")
        tracker.log_metrics(run_id, *history["epochs"])  # the last model's
        tracker.log_files(run_id, fit.folder(out) / CARD)
    write_json(out / RUN_IDS, {"run": run_id, "folds": fold_ids})


def _flat(values: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        nested = isinstance(value, dict) and value
        flat |= _flat(value, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat
