"""The multilabel paper's baselines, on the networks' pixels reduced by PCA.

Their weights are the projection and the projected training set. The learner is fitted again from
those, with the stored seed, so that nothing needs pickling.
"""

from functools import cached_property

import numpy as np
import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor

from fer.models import learners
from fer.models.base import Batch, Examples, Share, Task
from fer.models.multilabel import MultilabelModel, PictureSettings
from fer.models.registry import register_model

_PCA_FRAMES = 4000  # enough for the leading components, in bounded memory


class BaselineSettings(PictureSettings):
    components: PositiveInt


class RakeldSettings(BaselineSettings):
    set_size: PositiveInt


class ChainSettings(BaselineSettings):
    trees: PositiveInt


class MlknnSettings(BaselineSettings):
    neighbours: PositiveInt
    smoothing: PositiveFloat


class MlaramSettings(BaselineSettings):
    vigilance: Share
    threshold: Share


class Baseline(MultilabelModel):
    settings: BaselineSettings
    mean: Tensor
    components: Tensor
    features: Tensor
    labels: Tensor
    samples: Tensor  # numbers the sample that each row is from
    seed: Tensor

    def __init__(self, settings: BaselineSettings, task: Task) -> None:
        super().__init__(settings, task)
        for name in "mean", "components", "features", "samples":
            self.register_buffer(name, torch.empty(0))
        self.register_buffer("labels", torch.empty(0, self.label_count))
        self.register_buffer("seed", torch.randint(2**31, ()))

    def learn(
        self, features: np.ndarray, labels: np.ndarray, samples: np.ndarray
    ) -> learners.Scorer:
        raise NotImplementedError

    def fit(self, training: Examples) -> None:
        share = _PCA_FRAMES / (len(training.table) * self.input.count)
        frames = (_pixels(batch) for batch in training.inputs())
        pixels = torch.cat([rows[torch.rand(len(rows)) < share] for rows in frames]).cpu()
        count = min(self.settings.components, len(pixels) - 1)
        self.components = torch.pca_lowrank(pixels, count, niter=4)[2].to(self.seed.device)
        self.mean = pixels.mean(0).to(self.seed.device)
        self.features = torch.cat([self._project(batch) for batch in training.inputs()])
        targets = {n: torch.tensor(training.table[n].to_numpy()) for n in ("emotion", "level")}
        self.labels = self.one_hot(targets)
        samples = training.table.groupby(["dataset", "sample"]).ngroup().to_numpy()
        self.samples = torch.tensor(samples.repeat(self.input.count)).float()

    def predict(self, inputs: Batch) -> Batch:
        queries = self._project(inputs).numpy(force=True).astype(float)
        on_all, on_levelled = self._scorers
        scores, classes = on_all(queries), len(self.task.classes)
        if on_levelled:
            scores[:, classes:] = on_levelled(queries)[:, classes:]
        return self.answer(torch.from_numpy(scores).float())

    def _project(self, inputs: Batch) -> Tensor:
        return (_pixels(inputs) - self.mean) @ self.components

    @cached_property
    def _scorers(self) -> tuple[learners.Scorer, learners.Scorer | None]:
        """An unknown level is not the absence of one: levels are learned where they are known."""
        known = self.labels[:, len(self.task.classes) :].any(1).numpy(force=True)
        partly = known.any() and not known.all()
        return self._scorer(np.ones_like(known)), self._scorer(known) if partly else None

    def _scorer(self, rows: np.ndarray) -> learners.Scorer:
        stored = self.features, self.labels, self.samples
        features, labels, samples = (t.numpy(force=True)[rows].astype(float) for t in stored)
        varying = (labels != labels[0]).any(0)  # what all rows agree on cannot be learned
        learned = self.learn(features, labels[:, varying].astype(int), samples.astype(int))

        def score(queries: np.ndarray) -> np.ndarray:
            scores = np.tile(labels[0], (len(queries), 1))
            scores[:, varying] = learned(queries)
            return scores

        return score


def _pixels(inputs: Batch) -> Tensor:
    return inputs["frames"].flatten(0, 1).flatten(1)


@register_model("rakeld")
class Rakeld(Baseline):
    settings: RakeldSettings

    def learn(
        self, features: np.ndarray, labels: np.ndarray, samples: np.ndarray
    ) -> learners.Scorer:
        return learners.rakel_disjoint(features, labels, self.settings.set_size, int(self.seed))


@register_model("chain")
class Chain(Baseline):
    settings: ChainSettings

    def learn(
        self, features: np.ndarray, labels: np.ndarray, samples: np.ndarray
    ) -> learners.Scorer:
        return learners.classifier_chain(features, labels, self.settings.trees, int(self.seed))


@register_model("mlknn")
class Mlknn(Baseline):
    settings: MlknnSettings

    def learn(
        self, features: np.ndarray, labels: np.ndarray, samples: np.ndarray
    ) -> learners.Scorer:
        settings = self.settings
        return learners.mlknn(features, labels, samples, settings.neighbours, settings.smoothing)


@register_model("mlaram")
class Mlaram(Baseline):
    settings: MlaramSettings

    def learn(
        self, features: np.ndarray, labels: np.ndarray, samples: np.ndarray
    ) -> learners.Scorer:
        return learners.mlaram(features, labels, self.settings.vigilance, self.settings.threshold)
