"""Tests each fold's model on its own test samples, and logs the final model to MLflow."""

from fer.evaluation.evaluate import evaluate
from fer.evaluation.publish import publish
from fer.runtime.layout import FINAL
from fer.studies.settings import settings_of
from fer.training.mlflow_model import log_model
from fer.workspace.params import Params
from fer.workspace.runs import training_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    run, training = params.runs[key], training_of(params, key)
    result = evaluate(training, run.name, settings_of(params, key))
    if (tracker := publish(result)) and FINAL in training.folds:
        log_model(tracker, result.mlflow_run, run.folder)


if __name__ == "__main__":
    run_stage(main)
