"""Stops the pipeline at once if params.yaml holds a mistake.

Every other stage follows this one, and none reruns for it, since its output never changes.
"""

from fer.runtime import layout
from fer.runtime.files import write_json
from fer.workspace.check import check_params
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params) -> None:
    check_params(params)
    for file in layout.data("check.json"), layout.data("evaluate", "check.json"):
        write_json(file, {"valid": True})


if __name__ == "__main__":
    run_stage(main)
