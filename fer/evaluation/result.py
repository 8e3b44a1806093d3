"""What one run's evaluation leaves for the report: result.json and the prediction tables."""

from pathlib import Path
from typing import Any, Self

import pandas as pd

from fer.recipes.split import Protocol
from fer.runtime.files import read_json, write_json
from fer.runtime.settings import Settings


class LeftOut(Settings):
    stage: str  # "dataset", "label", "align" or "frames"
    reason: str
    clips: int


class Funnel(Settings):
    clips_found: int
    left_out: list[LeftOut]
    clips_used: int
    samples: int
    derived_neutrals: int
    duplicates: int  # clips kept out of training, in some fold, as copies of a held-out file


class Result(Settings):
    dataset: str
    run: str
    model: str
    recipe: str
    card: dict[str, Any]  # its model.json: settings, task and preprocessing
    settings: dict[str, Any]  # all params that reach the run but its seeds, by dotted key
    protocol: Protocol
    synthetic: bool
    levels_derived: bool
    funnel: Funnel
    metrics: dict[str, int | float]
    # Headline scores of `fused` or `person_calibrated` predictions, never mixed with `metrics`.
    variants: dict[str, dict[str, float]]
    fusion_curve: list[dict[str, float]]
    levels: dict[str, Any]
    multilabel: dict[str, Any]
    histories: dict[str, dict[str, Any]]  # per tested fold and seed: its history.json
    training_s: float  # of all its models, the final one included
    parameters: int
    weights_bytes: int
    predict_ms: float  # one sample, from stored crops to probabilities
    device: str
    data_hash: str
    mlflow_run: str

    def save(self, folder: Path) -> None:
        write_json(folder / "result.json", self.model_dump())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.parse(read_json(folder / "result.json"), file=str(folder / "result.json"))


def predictions_file(folder: Path, variant: str = "plain") -> Path:
    """A row per tested sample, fold and seed.

    Columns: fold, seed, sample, clip, subject, label, level, derived, meta_*, predicted, p_<class>;
    from models that have them, predicted_level and score_<label>.
    """
    return folder / f"{variant}.parquet"


def left_out_file(folder: Path) -> Path:
    """A row per clip that gave no sample: dataset, clip, subject, label and reason."""
    return folder / "left_out.parquet"


def read_predictions(folder: Path, variant: str = "plain") -> pd.DataFrame:
    return pd.read_parquet(predictions_file(folder, variant))
