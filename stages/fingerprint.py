"""Sums up all that a run reads, so that it is trained and evaluated again only if that changes."""

from fer.runtime import layout
from fer.runtime.files import write_json
from fer.workspace.params import Params
from fer.workspace.runs import training_of
from stages import run_stage


def main(params: Params, key: str) -> None:
    training = training_of(params, key)
    write_json(layout.data("fingerprint", key, "train.json"), training.key)
    write_json(layout.data("fingerprint", key, "evaluate.json"), training.evaluation_key)


if __name__ == "__main__":
    run_stage(main)
