"""Flags the frames in which the face looks ahead, and those in which it cannot be read."""

from fer.faces.dataset import flag_frontal
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    out = layout.data("frontal", f"{dataset}.parquet")
    flag_frontal(layout.data("align", dataset), params.align.method, params.frontal, out)


if __name__ == "__main__":
    run_stage(main)
