"""All that a run learns from and is tested on: samples, folds, plan and the stored faces."""

from dataclasses import dataclass, field
from typing import Self

import pandas as pd

from fer.datasets.manifest import Manifest
from fer.faces.track import Track
from fer.features.lbp_cache import LbpFrames
from fer.recipes.labels import Labels
from fer.recipes.split import FINAL, Protocol, Split, without_duplicates
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.npz import Stored
from fer.runtime.shards import Shards

_CLIP = ["dataset", "clip"]


@dataclass
class Corpus:
    clips: pd.DataFrame  # as in Labels, with `dataset`
    samples: pd.DataFrame  # the same, with the clip's `subject`, `sha256` and metadata
    roles: pd.DataFrame  # as in Split, with `dataset`
    plan: pd.DataFrame  # as from make_plan, with `dataset`
    protocol: Protocol
    levels: list[str]
    levels_derived: bool
    synthetic: bool
    cropped: bool
    _stores: dict[tuple[str, str], Shards] = field(default_factory=dict, init=False)

    @classmethod
    def load(cls, dataset: str, recipe: str) -> Self:
        labels = Labels.load(layout.data("labels", dataset, recipe))
        split = Split.load(layout.data("split", dataset, recipe))
        plan = pd.read_parquet(layout.data("augment", dataset, f"{recipe}.parquet"))
        facts = Manifest.load(layout.data("ingest", dataset)).facts
        samples = labels.samples.merge(labels.clips.filter(regex="^(clip$|subject|sha256|meta_)"))
        clips, samples, roles, plan = (
            table.assign(dataset=dataset) for table in (labels.clips, samples, split.roles, plan)
        )
        return cls(
            clips,
            samples,
            roles,
            plan,
            split.protocol,
            labels.levels,
            labels.levels_derived,
            facts.synthetic,
            facts.cropped,
        )

    @classmethod
    def across(cls, train_on: list[str], test_on: str, recipe: str) -> Self:
        """One fold: the training datasets' final folds against all of another dataset."""
        *sources, target = parts = [cls.load(name, recipe) for name in (*train_on, test_on)]
        shared = set(target.classes) & {name for source in sources for name in source.classes}
        if len(shared) < 2:
            raise FerError(f"{', '.join(train_on)} and {test_on} share fewer than two classes")
        clips = pd.concat([part.clips for part in parts], ignore_index=True)
        samples = pd.concat([part.samples for part in parts], ignore_index=True)
        samples = samples[samples["label"].isin(shared)].reset_index(drop=True)
        unshared = ~clips["label"].isin(shared) & (clips["left_out_by"] != "dataset")
        unshared &= ~clips.set_index(_CLIP).index.isin(samples.set_index(_CLIP).index)
        clips.loc[unshared, ["left_out_by", "reason"]] = ["label", "not a class of both sides"]

        finals = pd.concat([part.roles[part.roles["fold"] == FINAL] for part in parts])
        placed = finals.merge(clips[[*_CLIP, "sha256", "left_out_by"]])
        role = without_duplicates(placed["role"].mask(placed["dataset"] == test_on, "test"), placed)
        roles = placed[["fold", *_CLIP]].assign(role=role)
        plan = pd.concat([source.plan[source.plan["fold"] == FINAL] for source in sources])
        same_levels = len({(*part.levels, part.levels_derived) for part in parts}) == 1
        description = f"trained on {', '.join(train_on)}, tested on all of {test_on}"
        people = samples["subject"]
        on_both = people[samples["dataset"] != test_on].isin(target.samples["subject"].dropna())
        description += ", some subject ids on both sides" if on_both.any() else ""
        apart = bool(people.notna().all() and not on_both.any())
        return cls(
            clips,
            samples if same_levels else samples.assign(level=samples["level"] * pd.NA),
            roles,
            plan,
            Protocol(name="across_datasets", description=description, people_apart=apart),
            target.levels if same_levels else [],
            target.levels_derived and same_levels,
            any(part.synthetic for part in parts),
            all(source.cropped for source in sources),
        )

    @property
    def classes(self) -> list[str]:
        return sorted(self.samples["label"].unique())

    @property
    def folds(self) -> list[str]:
        return list(self.roles["fold"].unique())

    @property
    def tested_folds(self) -> list[str]:
        return list(self.roles["fold"][self.roles["role"] == "test"].unique())

    @property
    def data_hash(self) -> str:
        """Of the raw files' content and the labels given to it."""
        return digest(self.samples[["sha256", "label", "subject"]].to_numpy().tolist())

    def side(self, fold: str, role: str) -> pd.DataFrame:
        chosen = self.roles[(self.roles["fold"] == fold) & (self.roles["role"] == role)]
        return self.samples.merge(chosen)

    def training_examples(self, fold: str) -> pd.DataFrame:
        return self.side(fold, "train").merge(self.plan)

    def track(self, sample: pd.Series) -> Track:
        stored = self.stored("align", sample["dataset"], sample["clip"])
        return Track.from_arrays(stored.read).take(sample["rows"])

    def lbp(self, sample: pd.Series) -> LbpFrames:
        stored = self.stored("features", sample["dataset"], sample["clip"])
        return LbpFrames.read(stored).take(sample["rows"])

    def stored(self, stage: str, dataset: str, clip: str) -> Stored:
        if (stage, dataset) not in self._stores:
            self._stores[stage, dataset] = Shards(layout.data(stage, dataset))
        return self._stores[stage, dataset][clip]
