"""Stops the pipeline at once at a mistake, and notes down what each later stage depends on."""

from fer.runtime import layout
from fer.runtime.files import write_json
from fer.training.store import anchor_artifacts
from fer.workspace.params import Params
from fer.workspace.plan import plan_stages
from fer.workspace.project import check_installation
from fer.workspace.raw import prepare_raw_data
from stages import run_stage


def main(params: Params) -> None:
    check_installation(params)
    prepare_raw_data(params)
    anchor_artifacts(layout.workspace_root())
    for file, content in plan_stages(params).items():
        write_json(file, content)
    for file in layout.data("check.json"), layout.data("evaluate", "check.json"):
        write_json(file, {"valid": True})


if __name__ == "__main__":
    run_stage(main)
