"""A run, worked out in full: which models it trains, on what, and starting from which."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fer.models.card import CARD, Card
from fer.recipes.split import Protocol
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.layout import FINAL
from fer.training.data import RunData

HISTORY = "history.json"
SEEN = "seen.parquet"  # whom and what a model learned from, hashed; its parent's included

_SEEN_COLUMNS = ["dataset", "person", "sha256"]


class Fit(NamedTuple):
    """One model to train."""

    fold: str
    seed: int
    is_first_seed: bool

    @property
    def name(self) -> str:
        return self.fold if self.is_first_seed else f"{self.fold}, seed {self.seed}"

    def folder(self, run: Path) -> Path:
        return layout.fold(run if self.is_first_seed else run / f"seeds/{self.seed}", self.fold)


@dataclass(frozen=True)
class Training:
    card: Card
    data: RunData
    seeds: list[int]
    folds: list[str]
    provenance: Mapping[str, str]  # of the code and the libraries
    parent: Path | None = None  # the model folder to start from
    same_people: Mapping[str, bool] = field(default_factory=dict)
    parent_teaches: bool = False  # by its answers, while the model starts afresh

    @property
    def fits(self) -> list[Fit]:
        """Further seeds serve the scores, so they train only what is tested."""
        tested = self.data.tested_folds
        return [
            Fit(fold, seed, seed == self.seeds[0])
            for seed in self.seeds
            for fold in self.folds
            if seed == self.seeds[0] or fold in tested
        ]

    @property
    def tested_fits(self) -> list[Fit]:
        tested = self.data.tested_folds
        return [fit for fit in self.fits if fit.fold in tested]

    @cached_property
    def key(self) -> str:
        """Of all that shapes the result."""
        data = self.data
        clips = data.samples[["dataset", "clip"]].itertuples(index=False)
        samples = data.samples.assign(
            rows=data.samples["rows"].map(bytes),
            faces=[data.faces(*clip).checksum() for clip in clips],
        ).filter(regex="^(?!meta_)")
        hashes = [_table_digest(table) for table in (samples, data.roles, data.plan)]
        parents = [Card.read(parent).model_dump() for parent in self.parents.values()]
        return digest(
            self.card.model_dump(), self.fits, hashes, parents, self.parent_teaches, self.provenance
        )

    @property
    def evaluation_key(self) -> str:
        """Of what the scores and the funnel take beyond the models."""
        return digest(self.key, _table_digest(self.data.clips), self.protocol)

    @cached_property
    def parents(self) -> dict[Fit, Path]:
        return {fit: self._parent_of(fit, self.parent) for fit in self.fits} if self.parent else {}

    @cached_property
    def protocol(self) -> Protocol:
        protocol = self.data.protocol
        people = self.data.clips["person"][self.data.clips["dataset"] == self.data.dataset].dropna()
        unsure = set()
        for parent in {self.parents[fit] for fit in self.tested_fits if self.parent}:
            seen = _seen_by(parent)
            may_match = seen["person"].isin(people) & ~seen["dataset"].isin([*self.same_people])
            unsure |= set(seen["dataset"][may_match | seen["person"].isna()])
        strangers = {name for name, same in self.same_people.items() if not same}
        for dataset in sorted(unsure - {self.data.dataset, *strangers}):
            protocol = protocol.in_doubt(f"started from {dataset}, which may share people")
        return protocol

    def seen_by(self, fit: Fit) -> pd.DataFrame:
        own = self.data.side(fit.fold, "train", "validation")[_SEEN_COLUMNS]
        inherited = [_seen_by(self.parents[fit])] if self.parent else []
        return pd.concat([own, *inherited]).drop_duplicates()

    def _parent_of(self, fit: Fit, run: Path) -> Path:
        """The final model, or else a fold's: the first that has met none of the test people."""
        folders = [run, fit.folder(run), layout.fold(run, fit.fold), *sorted(run.glob("folds/*"))]
        if fit.fold == FINAL and not (run / CARD).exists():
            raise FerError(f"{run} has no final model to start from")
        held_out, learned = (
            self.data.clips_of(fit.fold, *roles).loc[lambda c: c["dataset"] == self.data.dataset]
            for roles in (("test", "unused"), ("train", "validation"))
        )
        people = {*held_out["person"].dropna()} - {*learned["person"].dropna()}
        linked = [self.data.dataset, *(name for name, same in self.same_people.items() if same)]
        for folder in (folder for folder in folders if (folder / CARD).exists()):
            seen = _seen_by(folder)
            # A folder without a record may have met anyone in its datasets.
            met = seen["dataset"].isin(linked) & (
                seen["person"].isin(people) | seen["sha256"].isna()
            )
            if held_out.empty or not (met | seen["sha256"].isin(held_out["sha256"])).any():
                return folder
        raise FerError(
            f"every model in {run} has seen test people of {self.data.dataset}'s fold {fit.fold}, "
            "or has no record of whom it saw; start from a run on the same folds"
        )


def _table_digest(table: pd.DataFrame) -> str:
    return digest(list(table), pd.util.hash_pandas_object(table, index=False).tolist())


def _seen_by(folder: Path) -> pd.DataFrame:
    if (folder / SEEN).exists():
        return pd.read_parquet(folder / SEEN)
    datasets = pd.DataFrame({"dataset": Card.read(folder).trained_on})
    return datasets.reindex(columns=_SEEN_COLUMNS).astype("string")
