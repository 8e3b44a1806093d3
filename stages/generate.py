"""Draws a synthetic dataset."""

from fer.demo.generate import generate
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    generate(params.generate[dataset], layout.data("raw", dataset))


if __name__ == "__main__":
    run_stage(main)
