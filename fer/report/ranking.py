"""Which runs may be compared, and how they stand on what they share."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import pandas as pd

from fer.evaluation.intervals import Estimate, difference, estimates
from fer.report.entry import Entry

_SAMPLE = ["fold", "clip", "derived", "label"]


class Place(NamedTuple):
    entry: Entry
    predictions: pd.DataFrame  # on the shared samples, among the shared classes
    scores: dict[str, Estimate]


@dataclass(frozen=True)
class Group:
    """The entries of one dataset under one protocol. No others are ever ranked together."""

    entries: list[Entry]

    @property
    def protocol(self) -> str:
        return self.entries[0].protocol

    @property
    def context(self) -> str:
        return f"{self.entries[0].result.dataset}: {self.protocol}"

    @cached_property
    def places(self) -> list[Place]:
        """Best first; none if the entries share fewer than two classes."""
        tables = on_shared(self.entries) if len(self.entries) > 1 else [self.entries[0].predictions]
        if not tables:
            return []
        places = [Place(e, t, estimates(t)) for e, t in zip(self.entries, tables, strict=True)]
        return sorted(places, key=lambda place: -place.scores["uar"].value)

    @cached_property
    def has_two_scores(self) -> bool:
        """Whether what the entries share is less than some of them were tested on."""
        return any(
            len(place.predictions) < len(place.entry.predictions)
            or place.scores["uar"].value != place.entry.scores["uar"].value
            for place in self.places
        )

    @property
    def ranked(self) -> list[Entry]:
        return [place.entry for place in self.places] or self.entries


class Gap(NamedTuple):
    """One method under two protocols, on the samples that both tested."""

    strict: Place
    loose: Place
    size: Estimate


@dataclass(frozen=True)
class Standings:
    dataset: str
    groups: list[Group]  # the most trustworthy first

    @property
    def entries(self) -> list[Entry]:
        return [entry for group in self.groups for entry in group.ranked]

    @property
    def runs(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.variant == "plain"]

    @property
    def synthetic(self) -> bool:
        return all(entry.result.synthetic for group in self.groups for entry in group.entries)

    @cached_property
    def gaps(self) -> list[Gap]:
        pairs = combinations([run for run in self.runs if not run.is_transfer], 2)
        twins = [(a, b) for a, b in pairs if a.method == b.method and a.protocol != b.protocol]
        return [gap for pair in twins if (gap := _gap(*pair))]


def standings(entries: Sequence[Entry]) -> list[Standings]:
    """Per dataset, real ones first."""
    datasets: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        datasets[entry.result.dataset][entry.protocol].append(entry)
    found = [
        Standings(name, [Group(group) for group in sorted(groups.values(), key=_doubt)])
        for name, groups in datasets.items()
    ]
    return sorted(found, key=lambda dataset: dataset.synthetic)


def on_shared(entries: Sequence[Entry]) -> list[pd.DataFrame]:
    """Each entry's answers for the samples that all tested, among the classes that all know."""
    classes = sorted(set.intersection(*(set(entry.classes) for entry in entries)))
    tables = [_per_clip(e.predictions[e.predictions["label"].isin(classes)]) for e in entries]
    shared = reduce(pd.merge, (table[_SAMPLE].drop_duplicates() for table in tables))
    if shared["label"].nunique() < 2:
        return []
    return [_choosing_among(shared.merge(table), classes) for table in tables]


def _per_clip(predictions: pd.DataFrame) -> pd.DataFrame:
    """Where a clip gave a sample per intensity level, its peak answers for it."""
    by_level = predictions.sort_values("level", kind="stable")
    return by_level.drop_duplicates([*_SAMPLE, "seed"], keep="last")


def _choosing_among(predictions: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    best = predictions[[f"p_{name}" for name in classes]].to_numpy().argmax(1)
    return predictions.assign(predicted=pd.Index(classes)[best])


def _doubt(group: list[Entry]) -> tuple[bool, bool, bool, int]:
    first = group[0]
    return not first.result.protocol.people_apart, first.calibrated, first.is_transfer, -len(group)


def _gap(first: Entry, second: Entry) -> Gap | None:
    both = set(first.predictions["sample"]) & set(second.predictions["sample"])
    if not both:
        return None
    tables = [e.predictions[e.predictions["sample"].isin(both)] for e in (first, second)]
    strict, loose = (
        Place(entry, table, estimates(table))
        for entry, table in zip((first, second), tables, strict=True)
    )
    return Gap(strict, loose, difference(loose.predictions, strict.predictions))
