"""Scores of intensity levels, and of the multilabel paper's independent labels."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics


def label_names(classes: list[str], levels: list[str]) -> list[str]:
    """In the order of a multilabel model's scores."""
    return [*classes, *(f"level {name}" for name in levels)]


def level_scores(predictions: pd.DataFrame, levels: list[str]) -> dict[str, Any]:
    """Over the samples that have a level; empty if none has."""
    known = predictions.dropna(subset="level")
    if known.empty:
        return {}
    actual, predicted = (known[column].to_numpy(int) for column in ("level", "predicted_level"))
    ranks = range(len(levels))
    result = {
        "samples": len(known),
        "level_accuracy": float(np.mean(actual == predicted)),
        "level_error": float(np.abs(actual - predicted).mean()),
        "confusion": metrics.confusion_matrix(actual, predicted, labels=ranks).tolist(),
    }
    if len(set(actual)) > 1:
        kappa = metrics.cohen_kappa_score(actual, predicted, labels=ranks, weights="quadratic")
        result["weighted_kappa"] = float(kappa)
    return result


def multilabel_scores(
    predictions: pd.DataFrame, classes: list[str], levels: list[str]
) -> dict[str, Any]:
    """A label is given where its score reaches 0.5. With levels, over the samples that have one."""
    known = predictions.dropna(subset="level") if levels else predictions
    if known.empty:
        return {}
    names = label_names(classes, levels)
    scores = known[[f"score_{name}" for name in names]].to_numpy()
    is_level = known["level"].fillna(-1).to_numpy(int)[:, None] == np.arange(len(levels))
    actual = np.hstack([known["label"].to_numpy()[:, None] == np.array(classes), is_level])
    given = scores >= 0.5
    return {
        "samples": len(known),
        "label_accuracy": float((given == actual).mean()),
        "label_accuracy_of_always_no": float(1 - actual.mean()),
        "exact_match": float(metrics.accuracy_score(actual, given)),
        "hamming_loss": float(metrics.hamming_loss(actual, given)),
        "ranking_loss": float(metrics.label_ranking_loss(actual, scores)),
        "average_precision": float(metrics.label_ranking_average_precision_score(actual, scores)),
        "coverage": float(metrics.coverage_error(actual, scores) - 1),  # from 0, like the paper's
        "labels": {
            name: {"accuracy": float(counts.trace() / counts.sum()), "confusion": counts.tolist()}
            for name, counts in zip(
                names, metrics.multilabel_confusion_matrix(actual, given), strict=True
            )
        },
    }
