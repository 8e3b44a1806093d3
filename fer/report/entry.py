"""What the report is made from."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from fer.evaluation.doubts import doubtful_labels
from fer.evaluation.intervals import Estimate, estimates, has_people
from fer.evaluation.result import Result, read_predictions


@dataclass(frozen=True, eq=False)
class Entry:
    """One set of predictions: a run's plain ones, or its fused or person-calibrated ones."""

    result: Result
    predictions: pd.DataFrame
    validation: pd.DataFrame  # the run's plain predictions for its validation samples
    left_out: pd.DataFrame
    variant: str = "plain"
    method: str = ""  # equal for two runs that differ in their protocol alone
    data_format: str = ""
    off_paper: tuple[str, ...] = ()  # the settings that are not the paper's

    def with_variants(self, folder: Path) -> list[Self]:
        return [self] + [
            replace(self, variant=name, predictions=read_predictions(folder, name))
            for name in self.result.variants
        ]

    @property
    def name(self) -> str:
        suffix = {"plain": "", "fused": " fused", "person_calibrated": " calibrated"}
        return self.result.run + suffix[self.variant]

    @property
    def stem(self) -> str:
        """Starts its files' names. No dataset's or run's name holds a dot."""
        return f"{self.result.dataset}.{self.name.replace(' ', '.')}"

    @property
    def calibrated(self) -> bool:
        return self.variant == "person_calibrated"

    @property
    def is_transfer(self) -> bool:
        return self.result.protocol.name == "across_datasets"

    @property
    def classes(self) -> list[str]:
        return self.result.card["task"]["classes"]

    @property
    def protocol(self) -> str:
        """All that must be said beside any of its figures."""
        marks = {
            self.result.protocol.description: True,
            "no subject ids": self.is_transfer and not has_people(self.predictions),
            "people may be on both sides": not self.result.protocol.people_apart,
            "calibrated on each test person's own footage": self.calibrated,
            "synthetic data": self.result.synthetic,
        }
        return "; ".join(mark for mark, applies in marks.items() if applies)

    @property
    def context(self) -> str:
        return f"{self.name} on {self.result.dataset}: {self.protocol}"

    @cached_property
    def scores(self) -> dict[str, Estimate]:
        return estimates(self.predictions)

    @cached_property
    def doubtful(self) -> set[str]:
        """The samples whose label is likely to be wrong. Fused scores are no probabilities."""
        return set() if self.variant == "fused" else doubtful_labels(self.predictions)


def chance(predictions: pd.DataFrame) -> float:
    """The UAR of guessing."""
    return 1 / predictions["label"].nunique()
