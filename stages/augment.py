"""Plans the variants that each fold trains on."""

from fer.recipes.augment import make_plan
from fer.recipes.labels import Labels
from fer.recipes.split import Split
from fer.runtime import layout
from fer.workspace.params import Params
from fer.workspace.plan import planned_recipes
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    (out := layout.data("augment", dataset)).mkdir(parents=True, exist_ok=True)
    for recipe in planned_recipes(dataset):
        samples = Labels.load(layout.data("labels", dataset, recipe)).samples
        roles = Split.load(layout.data("split", dataset, recipe)).roles
        make_plan(samples, roles, params.augment[recipe]).to_parquet(out / f"{recipe}.parquet")


if __name__ == "__main__":
    run_stage(main)
