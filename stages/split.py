"""Gives every clip its role in every fold."""

from fer.recipes.labels import Labels
from fer.recipes.split import make_split
from fer.runtime import layout
from fer.workspace.params import Params
from fer.workspace.plan import planned_recipes
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    (out := layout.data("split", dataset)).mkdir(parents=True, exist_ok=True)
    for recipe in planned_recipes(dataset):
        clips = Labels.load(layout.data("labels", dataset, recipe)).clips
        split = make_split(clips, params.split.protocols[recipe], params.split_of(dataset))
        split.save(out / recipe)
        print(f"{recipe}: {split.summary()}")


if __name__ == "__main__":
    run_stage(main)
