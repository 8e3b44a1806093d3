"""Trains a run's model for every fold, then the final one."""

from fer.studies.settings import inputs_of
from fer.training.logged import train_logged
from fer.workspace.params import Params
from fer.workspace.runs import training_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    run = params.runs[key]
    train_logged(training_of(params, key), run.name, run.folder, inputs_of(params, key))


if __name__ == "__main__":
    run_stage(main)
