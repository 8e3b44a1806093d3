"""Tests each fold's model on its own test samples, and logs the final model to MLflow."""

from fer.evaluation.evaluate import evaluate
from fer.evaluation.publish import publish
from fer.inference.logged import log_model
from fer.runtime import layout
from fer.workspace.params import Followup, Params
from fer.workspace.runs import corpus_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    run = params.all_runs[key]
    parent = run.parent if isinstance(run, Followup) else None
    result = evaluate(corpus_of(run), run.dataset, run.name, parent)
    if tracker := publish(result):
        log_model(tracker, result.mlflow_run, layout.model(run.dataset, run.name))


if __name__ == "__main__":
    run_stage(main)
