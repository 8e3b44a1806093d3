"""params.yaml, typed."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    StringConstraints,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from fer import builtin
from fer.datasets.source import DatasetSource
from fer.demo.settings import DemoSettings
from fer.faces.settings import AlignSettings, FrontalSettings
from fer.features.lbp_cache import FeatureSettings
from fer.recipes.augment import AugmentSettings
from fer.recipes.labels import LabelRules
from fer.recipes.split import SplitSettings
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.settings import Settings

# Names become folders, parts of commands and dotted keys.
NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_-]{0,99}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]

type Several[T] = Annotated[
    list[T],
    Field(min_length=1),
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
    AfterValidator(lambda given: list(dict.fromkeys(given))),
]


class Dataset(DatasetSource):
    folds: Annotated[int, Field(ge=2)] | None = None  # None: split.folds
    # For another dataset: whether an id that matches one of its own means the same person.
    same_people: dict[Name, bool] = Field(default_factory=dict)


class Run(Settings):
    dataset: Name  # the one that is tested
    model: Name  # or a section of its settings, such as hybrid_fast
    name: Name
    recipe: Name | None = None  # None: the model's own
    train_on: Several[Name] | None = None  # None: `dataset`
    start_from: str | None = None  # a run or a model folder
    teacher: str | None = None  # the same, to learn from its answers
    seeds: Several[NonNegativeInt] | None = None  # None: train.seed
    settings: dict[str, Any] = Field(default_factory=dict)  # laid over the model's section
    folds: Several[PositiveInt] | None = None  # None: all
    final: bool = True
    # DVC can derive no dependency, so these two are written out; see `Params.derived_keys`.
    watch: str = ""
    after: str = ""

    @model_validator(mode="after")
    def _has_one_parent(self) -> Self:
        if self.start_from and self.teacher:
            raise ValueError("a run has either start_from or a teacher")
        return self

    @property
    def parent(self) -> str | None:
        return self.start_from or self.teacher

    @property
    def folder(self) -> Path:
        return layout.model(self.dataset, self.name)

    @property
    def sources(self) -> list[str]:
        return self.train_on or [self.dataset]


class TrainSettings(Settings):
    seed: NonNegativeInt


class Params(Settings):
    # The other sections are models', and checking those takes torch: see plan.py.
    model_config = ConfigDict(extra="allow")

    fer_version: str
    generate: dict[Name, DemoSettings]
    datasets: dict[Name, Dataset]
    runs: dict[Name, Run]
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

    @model_validator(mode="before")
    @classmethod
    def _is_current(cls, values: Any) -> Any:
        if isinstance(values, dict) and "sample_sets" in values:
            raise FerError("this workspace is from an earlier fer: run `fer init . --upgrade`")
        for section in "generate", "datasets", "runs":
            if isinstance(values, dict) and values.get(section, {}) is None:
                raise FerError(f"params.yaml: write an empty section as `{section}: {{}}`")
        return values

    @property
    def model_sections(self) -> dict[str, Any]:
        return self.model_extra or {}

    def dataset(self, name: str) -> Dataset:
        if name not in self.datasets:
            raise FerError(f"{name!r} is not one of the datasets: {', '.join(self.datasets)}")
        return self.datasets[name]

    def source(self, name: str) -> Dataset:
        """With paths that also hold in an experiment's copy, which has only generated data."""
        dataset = self.datasets[name]
        drawn = [layout.data("raw", generated) for generated in self.generate]
        root = (
            Path()
            if any(map(Path(dataset.media).is_relative_to, drawn))
            else layout.workspace_root()
        )
        paths = {"path": str(root / dataset.path), "media": str(root / dataset.media)}
        return dataset.model_copy(update=paths)

    def split_of(self, dataset: str) -> SplitSettings:
        return self.split.model_copy(
            update={"folds": self.datasets[dataset].folds or self.split.folds}
        )

    def same_people(self, dataset: str) -> dict[str, bool]:
        """Said under either of the two datasets."""
        theirs = {
            n: d.same_people[dataset] for n, d in self.datasets.items() if dataset in d.same_people
        }
        return theirs | self.datasets[dataset].same_people

    def parent_key(self, run: Run) -> str | None:
        """The run that is its parent, by its name, its key, DATASET/NAME or its folder."""
        for key, other in self.runs.items() if run.parent else ():
            names = (
                key,
                f"{other.dataset}/{other.name}",
                other.name * (other.dataset == run.dataset),
            )
            if run.parent in names or _as_path(str(run.parent)).is_relative_to(other.folder):
                return key
        return None

    def parent_folder(self, run: Run) -> Path | None:
        given, key = run.parent and _as_path(run.parent), self.parent_key(run)
        if run.parent == builtin.NAME and not key:
            return builtin.FOLDER
        if key and given:
            return given if given.is_relative_to(folder := self.runs[key].folder) else folder
        return layout.workspace_root() / given if given else None

    def derived_keys(self, run: Run) -> dict[str, str]:
        """The data that DVC watches for a run, and what has to be built before it."""
        parent = self.parent_key(run)
        return {
            "watch": run.dataset if run.sources == [run.dataset] else ".",
            "after": (self.runs[parent].folder if parent else layout.data("check.json")).as_posix(),
        }


def _as_path(given: str) -> Path:
    """Relative to the workspace, wherever it lies inside."""
    root = layout.workspace_root()
    path = Path(os.path.normpath(root / given))
    return path.relative_to(root) if path.is_relative_to(root) else path


def read_yaml(file: Path, yaml: YAML) -> Any:
    if not file.is_file():
        raise FerError(f"there is no {file} here: go to a workspace, or make one with `fer init`")
    try:
        return yaml.load(file)
    except YAMLError as error:
        raise FerError(f"{file} is not valid YAML: {error}") from error
