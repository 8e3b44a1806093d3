"""Trains a run's model for every fold, then the final one."""

from fer.runtime import layout
from fer.training.logged import train_logged
from fer.workspace.params import Params
from fer.workspace.runs import training_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    run = params.all_runs[key]
    out = layout.model(run.dataset, run.name)
    train_logged(training_of(params, run), run.dataset, run.name, out)


if __name__ == "__main__":
    run_stage(main)
