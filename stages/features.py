"""Caches every frame's LBP image and z-score statistics."""

from fer.features.lbp_cache import write_lbp_cache
from fer.runtime import layout
from fer.runtime.files import read_json
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    is_read = read_json(layout.planned("features", dataset))["is_read"]
    size_px = params.features.size_px if is_read else None
    write_lbp_cache(layout.data("align", dataset), size_px, layout.data("features", dataset))


if __name__ == "__main__":
    run_stage(main)
