"""Gives every clip its role in every fold."""

from fer.recipes.labels import Labels
from fer.recipes.split import make_split
from fer.runtime import layout
from fer.workspace.params import Params
from stages import run_stage


def main(params: Params, dataset: str, recipe: str) -> None:
    clips = Labels.load(layout.data("labels", dataset, recipe)).clips
    split = make_split(clips, params.split.protocols[recipe], params.split)
    split.save(layout.data("split", dataset, recipe))
    print(split.summary())


if __name__ == "__main__":
    run_stage(main)
