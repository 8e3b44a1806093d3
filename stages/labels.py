"""Applies a recipe's label rules: samples, and a reason for every clip left out."""

import pandas as pd

from fer.datasets.manifest import Manifest
from fer.recipes.labels import apply_rules
from fer.runtime import layout
from fer.runtime.shards import Shards
from fer.workspace.params import Params
from fer.workspace.plan import planned_recipes
from stages import run_stage


def main(params: Params, dataset: str) -> None:
    manifest, aligned = Manifest.load(layout.data("ingest", dataset)), layout.data("align", dataset)
    tracks = Shards(aligned)
    (out := layout.data("labels", dataset)).mkdir(parents=True, exist_ok=True)
    for recipe in planned_recipes(dataset):
        labels = apply_rules(
            manifest.clips,
            manifest.facts.levels,
            pd.read_parquet(aligned / "clips.parquet"),
            pd.read_parquet(layout.data("frontal", f"{dataset}.parquet")),
            lambda clip: tracks[clip].read("points"),
            params.labels[recipe],
        )
        labels.save(out / recipe)
        print(f"{recipe}: {labels.summary(params.labels[recipe])}")


if __name__ == "__main__":
    run_stage(main)
