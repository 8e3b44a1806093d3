"""params.yaml, typed."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, NonNegativeInt, StringConstraints
from ruamel.yaml import YAML, YAMLError

from fer.datasets.source import DatasetSource
from fer.demo.settings import DemoSettings
from fer.faces.settings import AlignSettings, FrontalSettings
from fer.features.settings import FeatureSettings
from fer.recipes.augment import AugmentSettings
from fer.recipes.labels import LabelRules
from fer.recipes.split import SplitSettings
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.settings import Settings

# Names become folders, parts of commands and dotted keys.
NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,99}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]

RUN_GROUPS = ("runs", "followups", "transfers")


class SampleSet(Settings):
    dataset: Name
    recipe: Name


class Run(SampleSet):
    name: Name
    model: str
    params: Name  # the section that holds the model's settings
    reads: Literal["align", "features"] = "align"  # so that DVC watches what the model takes


class Followup(Run):
    parent: Name  # the run, on the same dataset and recipe, whose folds this one's start from


class Transfer(Run):
    train_on: list[Name]  # `dataset` is the one that is tested


class TrainSettings(Settings):
    seed: NonNegativeInt


class Params(Settings):
    # The other sections are models', and checking those takes torch: see check.py.
    model_config = ConfigDict(extra="allow")

    generate: dict[Name, DemoSettings]
    datasets: dict[Name, DatasetSource]
    sample_sets: dict[Name, SampleSet]
    runs: dict[Name, Run]
    followups: dict[Name, Followup]
    transfers: dict[Name, Transfer]
    align: AlignSettings
    frontal: FrontalSettings
    features: FeatureSettings
    labels: dict[Name, LabelRules]
    split: SplitSettings
    augment: dict[Name, AugmentSettings]
    train: TrainSettings

    @classmethod
    def load(cls) -> Self:
        return cls.parse(read_yaml(layout.PARAMS, YAML(typ="safe")))

    @property
    def all_runs(self) -> dict[str, Run]:
        return {**self.runs, **self.followups, **self.transfers}

    @property
    def model_sections(self) -> dict[str, Any]:
        return self.model_extra or {}

    def find_run(self, dataset: str, name: str) -> Run | None:
        wanted = (r for r in self.all_runs.values() if (r.dataset, r.name) == (dataset, name))
        return next(wanted, None)


def read_yaml(file: Path, yaml: YAML) -> Any:
    if not file.is_file():
        raise FerError(f"there is no {file} here: go to a workspace, or make one with `fer init`")
    try:
        return yaml.load(file)
    except YAMLError as error:
        raise FerError(f"{file} is not valid YAML: {error}") from error
