"""model.json: all that is needed, beside the weights, to use a model."""

from pathlib import Path
from typing import Any, Self

from pydantic import field_validator

from fer.faces.settings import AlignSettings, FrontalSettings
from fer.recipes.labels import LabelRules
from fer.runtime.errors import FerError
from fer.runtime.files import file_sha256, is_present, read_json
from fer.runtime.settings import Settings

FORMAT_VERSION = 2
CARD = "model.json"


class Task(Settings):
    """What a model must know of its data."""

    classes: list[str]
    levels: list[str]  # of intensity, weakest first
    shape: str  # of its samples: "still", "onset", "arc" or "free"
    lbp_px: int | None = None  # features.size_px, for a model with an `lbp` setting

    @field_validator("classes")
    @classmethod
    def _as_trained(cls, classes: list[str]) -> list[str]:
        if classes != sorted(set(classes)):
            raise ValueError("were edited: training lists each once, in alphabetical order")
        return classes


class Plugin(Settings):
    module: str
    digest: str  # of its code


class Preprocessing(Settings):
    align: AlignSettings
    frontal: FrontalSettings
    labels: LabelRules
    cropped: bool  # the training pictures were face crops already
    clip_shape: str  # of the training clips, before the label rules
    window_s: float  # the median training sample's duration


class Card(Settings):
    format_version: int = FORMAT_VERSION
    model: str
    plugin: Plugin | None = None  # that defines the model
    settings: dict[str, Any]
    task: Task
    preprocessing: Preprocessing
    trained_on: list[str]
    synthetic: bool
    weights: dict[str, str] = {}  # noqa: RUF012  path from the card's folder: SHA-256

    @classmethod
    def read(cls, folder: Path) -> Self:
        file = folder / CARD
        if not is_present(file):
            raise FerError(f"{folder} is not a model folder: it has no {CARD}")
        try:
            return cls.of(read_json(file), file)
        except ValueError as error:
            raise FerError(f"{file} is damaged: {error!r}") from error

    @classmethod
    def of(cls, values: Any, file: Path) -> Self:
        try:
            newer = values["format_version"] > FORMAT_VERSION
        except (KeyError, TypeError) as error:
            raise FerError(f"{file} is damaged: {error!r}") from error
        if newer:
            raise FerError(
                f"{file} has format {values['format_version']}, and this version of fer reads up "
                f"to {FORMAT_VERSION}: upgrade fer"
            )
        return cls.parse(values, file=f"{file} is damaged")

    def intact_weights(self, folder: Path) -> list[Path]:
        for name, sha256 in self.weights.items():
            if not (file := folder / name).is_file() or file_sha256(file) != sha256:
                raise FerError(
                    f"{file} is missing or damaged: it is not the file that {CARD} lists"
                )
        return [folder / name for name in self.weights]

    @property
    def calibrates_to_people(self) -> bool:
        """Then the model has `predict_calibrated`."""
        return bool(self.settings.get("person_calibration"))
