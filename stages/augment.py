"""Plans the variants that each fold trains on."""

from fer.recipes.augment import make_plan
from fer.recipes.labels import Labels
from fer.recipes.split import Split
from fer.runtime import layout
from fer.runtime.files import atomic
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str, recipe: str) -> None:
    samples = Labels.load(layout.data("labels", dataset, recipe)).samples
    roles = Split.load(layout.data("split", dataset, recipe)).roles
    with atomic(layout.data("augment", dataset, f"{recipe}.parquet")) as file:
        make_plan(samples, roles, params.augment[recipe]).to_parquet(file)


if __name__ == "__main__":
    run_stage(main)
