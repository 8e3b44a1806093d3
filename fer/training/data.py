"""All that a run learns from and is tested on: samples, folds, plan and the stored faces."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from fer.datasets.labels import person_key
from fer.datasets.manifest import Facts
from fer.faces.track import Track
from fer.recipes.augment import planned_examples
from fer.recipes.labels import Labels
from fer.recipes.split import Protocol, Split, without_duplicates
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.runtime.layout import FINAL
from fer.runtime.npz import Stored
from fer.runtime.shards import Shards

_CLIP = ["dataset", "clip"]
_OF_CLIPS = "^(clip$|subject|person|sha256|meta_|votes_)"


@dataclass
class RunData:
    dataset: str  # the one that is tested
    recipe: str
    clips: pd.DataFrame  # as in Labels, with `dataset` and the subject's `person` key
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
        facts = Facts(**read_json(layout.data("ingest", dataset, "dataset.json")))
        people = labels.clips["subject"].map(lambda id: digest(person_key(id)), "ignore")
        clips = _renamed_votes(labels.clips).assign(person=people.astype("string"))
        samples = labels.samples.merge(clips.filter(regex=_OF_CLIPS))
        clips, samples, roles, plan = (
            table.assign(dataset=dataset) for table in (clips, samples, split.roles, plan)
        )
        about = labels.levels, labels.levels_derived, facts.synthetic, facts.cropped
        return cls(dataset, recipe, clips, samples, roles, plan, split.protocol, *about)

    def trained_on(self, sources: list[Self], same_people: Mapping[str, bool]) -> Self:
        """Adds the other datasets' final training sides to each fold.

        Unless this dataset is among `sources`, there is one fold, which tests all of it.
        `same_people` says for another dataset whether a matching id means the same person.
        """
        others = [source for source in sources if source.dataset != self.dataset]
        names = ", ".join(source.dataset for source in sources)
        shared = set(self.classes) & {name for source in sources for name in source.classes}
        if len(shared) < 2:
            raise FerError(f"{names} and {self.dataset} share fewer than two classes")
        parts = [self, *others]
        clips = pd.concat([part.clips for part in parts], ignore_index=True)
        samples = pd.concat([part.samples for part in parts], ignore_index=True)
        samples = samples[samples["label"].isin(shared)].reset_index(drop=True)
        unshared = ~clips["label"].isin(shared) & (clips["left_out_by"] != "dataset")
        unshared &= ~clips.set_index(_CLIP).index.isin(samples.set_index(_CLIP).index)
        clips.loc[unshared, ["left_out_by", "reason"]] = ["label", "not a class of both sides"]

        own, protocol = self.roles, self.protocol
        if len(others) == len(sources):
            own = _final(own).assign(fold=FINAL, role="test")
            description = f"trained on {names}, tested on all of {self.dataset}"
            protocol = Protocol(name="across_datasets", description=description, people_apart=True)
        folds = own[["fold"]].drop_duplicates()
        added = folds.merge(pd.concat(_final(other.roles) for other in others), "cross")
        placed = pd.concat([own, added]).merge(clips[[*_CLIP, "sha256", "left_out_by", "person"]])
        roles = pd.concat(
            fold.assign(role=without_duplicates(self._one_role_each(fold, same_people), fold))
            for _, fold in placed.groupby("fold", sort=False)
        )
        plan = folds.merge(pd.concat(_final(other.plan) for other in others), "cross")
        for other in others:
            people = other.samples["person"]
            has_ids = people.notna().all() and self.samples["person"].notna().all()
            if (
                other.dataset not in same_people
                and people.dropna().isin(self.clips["person"]).any()
            ):
                protocol = protocol.in_doubt(f"ids match {other.dataset}'s")
            elif same_people.get(other.dataset) is not False and not has_ids:
                protocol = protocol.in_doubt()

        same_levels = len({(*part.levels, part.levels_derived) for part in parts}) == 1
        return replace(
            self,
            clips=clips,
            samples=samples if same_levels else samples.assign(level=samples["level"] * pd.NA),
            roles=roles[["fold", *_CLIP, "role"]],
            plan=pd.concat([self.plan, plan]),
            protocol=protocol,
            levels=self.levels if same_levels else [],
            levels_derived=self.levels_derived and same_levels,
            synthetic=any(part.synthetic for part in parts),
            cropped=all(source.cropped for source in sources),
        )

    def _one_role_each(self, fold: pd.DataFrame, same_people: Mapping[str, bool]) -> pd.Series:
        """A person's clips in another dataset go unused, unless they have the same role here."""
        here = fold[fold["dataset"] == self.dataset].dropna(subset="person")
        linked = fold["dataset"].isin([name for name, same in same_people.items() if same])
        agrees = fold.set_index(["person", "role"]).index.isin(
            here.set_index(["person", "role"]).index
        )
        return fold["role"].mask(linked & fold["person"].isin(here["person"]) & ~agrees, "unused")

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

    def clips_of(self, fold: str, *roles: str) -> pd.DataFrame:
        """Used or not."""
        return self.clips.merge(self._placed(fold, roles)[_CLIP])

    def side(self, fold: str, *roles: str) -> pd.DataFrame:
        return self.samples.merge(self._placed(fold, roles))

    def training_examples(self, fold: str) -> pd.DataFrame:
        return planned_examples(self.side(fold, "train"), self.plan)

    def track(self, sample: Mapping) -> Track:
        stored = self.faces(sample["dataset"], sample["clip"])
        return Track.from_arrays(stored.read).take(sample["rows"])

    def faces(self, dataset: str, clip: str) -> Stored:
        return self.shards("align", dataset)[clip]

    def shards(self, stage: str, dataset: str) -> Shards:
        if (stage, dataset) not in self._stores:
            self._stores[stage, dataset] = Shards(layout.data(stage, dataset))
        return self._stores[stage, dataset]

    def _placed(self, fold: str, roles: tuple[str, ...]) -> pd.DataFrame:
        return self.roles[(self.roles["fold"] == fold) & self.roles["role"].isin(roles)]


def _renamed_votes(clips: pd.DataFrame) -> pd.DataFrame:
    """Votes follow the recipe's `rename`, as the labels have."""
    for old, new in clips[["given_label", "label"]].dropna().drop_duplicates().to_numpy():
        if old != new and f"votes_{old}" in clips:
            votes = clips.get(f"votes_{new}", 0) + clips[f"votes_{old}"]
            clips = clips.drop(columns=f"votes_{old}").assign(**{f"votes_{new}": votes})
    return clips


def _final(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["fold"] == FINAL].drop(columns="fold")
