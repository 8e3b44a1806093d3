"""Scores of single-label predictions, as fractions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

CALIBRATION_BINS = 10

# The multi-rate paper tests on augmented copies too: 14 of a clip, 2 of a derived neutral.
_PAPER_COPIES = {False: 14, True: 2}


def confusion(predictions: pd.DataFrame, classes: Sequence[str]) -> np.ndarray:
    """Counts, with a row per actual class and a column per predicted one."""
    actual, predicted = (
        pd.Index(classes).get_indexer(predictions[column]) for column in ("label", "predicted")
    )
    count = len(classes)
    return np.bincount(actual * count + predicted, minlength=count**2).reshape(count, count)


def scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Of (..., classes, classes) confusion counts. Means run over the classes that occur."""
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    actual, predicted = counts.sum(-1), counts.sum(-2)
    occurring = (actual > 0).sum(-1)
    return {
        "uar": (right / np.where(actual, actual, 1)).sum(-1) / occurring,
        "accuracy": right.sum(-1) / actual.sum(-1),
        "macro_f1": (2 * right / np.where(actual, actual + predicted, 1)).sum(-1) / occurring,
    }


def headline(predictions: pd.DataFrame) -> dict[str, float]:
    classes = sorted({*predictions["label"], *predictions["predicted"]})
    return {name: float(value) for name, value in scores(confusion(predictions, classes)).items()}


class Spread(NamedTuple):
    mean: float
    sd: float  # with n - 1


def spread(predictions: pd.DataFrame, over: str, score: str = "uar") -> Spread | None:
    """Of each fold's score over all seeds, or each seed's over all folds. One alone has none."""
    values = pd.Series([headline(own)[score] for _, own in predictions.groupby(over)])
    return Spread(float(values.mean()), float(values.std())) if len(values) > 1 else None


def with_dropped(predictions: pd.DataFrame, dropped_labels: pd.Series) -> dict[str, float]:
    """Each test clip that preprocessing lost counts as errors: as many as a clip gives samples."""
    classes = sorted({*predictions["label"], *predictions["predicted"], *dropped_labels})
    clips = len(predictions.drop_duplicates(["fold", "seed", "clip"]))
    derived = predictions["label"][predictions["derived"]].value_counts()
    lost = dropped_labels.value_counts() * (len(predictions) - derived.sum()) / clips
    lost = lost.add(derived * len(dropped_labels) / clips, fill_value=0)
    counts = np.pad(confusion(predictions, classes).astype(float), (0, 1))  # one class for "none"
    counts[:-1, -1] = lost.reindex(classes, fill_value=0)
    return {f"{name}_with_dropped": float(scores(counts)[name]) for name in ("uar", "accuracy")}


def paper_weighted_accuracy(predictions: pd.DataFrame) -> float:
    right = predictions["label"] == predictions["predicted"]
    return float(np.average(right, weights=predictions["derived"].map(_PAPER_COPIES)))


def reliability(predictions: pd.DataFrame) -> pd.DataFrame:
    """Per bin of confidence: the mean `confidence`, the `accuracy` and the number of `samples`."""
    confidence = predictions.filter(regex="^p_").max(axis=1)
    right = predictions["label"] == predictions["predicted"]
    bins = np.ceil(confidence * CALIBRATION_BINS).clip(1, CALIBRATION_BINS)
    table = pd.DataFrame({"confidence": confidence, "accuracy": right}).groupby(bins)
    return table.mean().assign(samples=table.size()).reset_index(drop=True)


def calibration_error(predictions: pd.DataFrame) -> float:
    bins = reliability(predictions)
    return float(np.average((bins["confidence"] - bins["accuracy"]).abs(), weights=bins["samples"]))
