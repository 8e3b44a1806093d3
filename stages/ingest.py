"""Lists a dataset's clips, with their labels and content hashes."""

from fer.datasets.manifest import ingest
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    ingest(params.source(dataset), layout.data("ingest", dataset))


if __name__ == "__main__":
    run_stage(main)
