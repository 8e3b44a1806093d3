"""Tests each fold's model on its own test samples."""

from fer.evaluation.evaluate import evaluate
from fer.evaluation.publish import publish
from fer.workspace.params import Followup, Params
from fer.workspace.runs import corpus_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    run = params.all_runs[key]
    parent = run.parent if isinstance(run, Followup) else None
    publish(evaluate(corpus_of(run), run.dataset, run.name, parent))


if __name__ == "__main__":
    run_stage(main)
