"""Caches every frame's LBP image and z-score statistics."""

from fer.features.lbp_cache import write_lbp_cache
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    write_lbp_cache(
        layout.data("align", dataset), params.features, layout.data("features", dataset)
    )


if __name__ == "__main__":
    run_stage(main)
