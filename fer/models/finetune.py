"""Any timm network, trained end to end on single frames. A clip's answer pools its frames'."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from fer.features.inputs import Frames, PeakFrame, Segments
from fer.features.pictures import SizePx
from fer.models import pretrained
from fer.models.base import Batch, Examples, Model, Schedule, Task
from fer.models.layers import channels_last
from fer.models.registry import register_model
from fer.runtime.errors import FerError

_LEAST_DEVIATION = 0.01  # of a picture's values, so that a flat one's noise is not blown up
_TEMPERATURES = torch.logspace(-0.7, 1, 171)


def standardised(pictures: Tensor) -> Tensor:
    """Each by itself."""
    pictures = pictures - pictures.mean((1, 2, 3), keepdim=True)
    return pictures / (pictures.square().mean((1, 2, 3), keepdim=True).sqrt() + _LEAST_DEVIATION)


class FinetuneSettings(Schedule):
    backbone: str
    arguments: dict[str, Any] = Field(default_factory=dict)  # for timm's constructor
    pretrained: bool
    size_px: SizePx
    colour: bool
    frames: PositiveInt  # of a clip that has no known peak
    vote_power: PositiveFloat = 1.0  # above 1, stray votes count for less
    prior_removal: Annotated[float, Field(ge=0, le=1)] = 0.5  # at 1, all classes are equally likely
    person_calibration: bool = True


@register_model("finetune")
class Finetune(Model):
    settings: FinetuneSettings
    recipe = "finetune"
    architecture = ("backbone", "arguments", "pretrained", "size_px", "colour")
    log_prior: Tensor
    temperature: Tensor

    def __init__(self, settings: FinetuneSettings, task: Task) -> None:
        super().__init__(settings, task)
        look = settings.model_dump(include={"size_px", "colour"})
        self.input: Frames = Segments(count=settings.frames, **look)
        if task.shape in {"still", "onset"}:
            self.input = PeakFrame(**look)
        self.network = self._create(is_pretrained=False)
        classes = len(task.classes)
        self.register_buffer("log_prior", torch.zeros(classes), persistent=False)
        self.register_buffer("temperature", torch.ones(()))
        channels_last(self)

    def forward(self, frames: Tensor) -> Tensor:
        """(batch, time, channels, side, side) to each frame's logits, (batch, time, classes)."""
        logits = self.network(standardised(frames.flatten(0, 1)))
        return logits.unflatten(0, (-1, frames.shape[1])).float()

    def initialise(self, training: Examples) -> None:
        counts = np.bincount(training.table["emotion"], minlength=len(self.log_prior))
        self.log_prior.copy_(torch.tensor(counts + 0.5).log())
        if self.settings.pretrained:
            self.network.load_state_dict(self._create(is_pretrained=True).state_dict())

    @torch.no_grad()
    def start_from(self, parent: Model) -> None:
        """Classes that the parent knows keep their rows of the classifier."""
        super().start_from(parent)
        assert isinstance(parent, Finetune)
        self.temperature.fill_(1)
        for own, theirs in zip(*(m._classifier() for m in (self, parent)), strict=True):
            for row, name in enumerate(self.task.classes):
                known = name in parent.task.classes
                own[row] = theirs[parent.task.classes.index(name)] if known else 0

    def loss(self, inputs: Batch, targets: Batch) -> Tensor:
        """The share of the prior that is added here is what the network need not learn."""
        logits = self(**inputs).mean(1) + self.settings.prior_removal * self.log_prior
        shares = functional.normalize(targets["votes"] ** self.settings.vote_power, p=1)
        return functional.cross_entropy(logits, shares)

    def embed(self, inputs: Batch) -> Batch:
        """Once trained, the network sees a person's calibration footage only once."""
        return inputs if self.training else {"logits": self(**inputs).mean(1)}

    def predict(self, inputs: Batch) -> Batch:
        return {"emotion": (inputs["logits"] / self.temperature).softmax(-1)}

    def predict_calibrated(self, inputs: Batch, baseline: Batch) -> Batch:
        return self.predict({"logits": inputs["logits"] - baseline["logits"].mean(0)})

    @torch.no_grad()
    def calibrate(self, validation: Examples) -> None:
        logits = torch.cat([batch["logits"] for batch in validation.inputs()]).cpu()
        actual = torch.tensor(validation.table["emotion"].to_numpy())
        # As in Platt scaling, the targets hold some doubt: a few flawless rows prove no certainty.
        doubt = 1 / (len(actual) + 2)
        losses = [
            functional.cross_entropy(logits / temperature, actual, label_smoothing=doubt)
            for temperature in _TEMPERATURES
        ]
        self.temperature.copy_(_TEMPERATURES[torch.stack(losses).argmin()])

    def _classifier(self) -> list[Tensor]:
        return list(self.network.get_classifier().parameters())  # type: ignore[operator]

    def _create(self, is_pretrained: bool) -> torch.nn.Module:
        name, settings = self.settings.backbone, self.settings
        options = {"in_chans": 3 if settings.colour else 1, "num_classes": len(self.task.classes)}
        options |= pretrained.size_option(name, settings.size_px) | settings.arguments
        try:
            return pretrained.create(name, is_pretrained, **options)
        except (AssertionError, RuntimeError, TypeError) as error:
            raise FerError(f"timm cannot make {name} with {options}: {error}") from error
