"""Rank-plus-probability fusion of the frame-sequence and the still-frame network."""

import numpy as np
import pandas as pd

from fer.evaluation.metrics import headline


def fuse(sequence: np.ndarray, still: np.ndarray, weight: float) -> np.ndarray:
    """Scores that add up to 1. They order the classes, and are no calibrated probabilities."""
    first, second = (p.argsort(1, kind="stable").argsort(1) + 1 + p for p in (sequence, still))
    fused = weight * first + (1 - weight) * second
    return fused / fused.sum(1, keepdims=True)


def fuse_predictions(sequence: pd.DataFrame, still: pd.DataFrame, weight: float) -> pd.DataFrame:
    columns = sequence.filter(regex="^p_").columns
    same_rows = sequence[["fold", "seed", "sample"]].merge(still, validate="one_to_one")
    fused = fuse(sequence[columns].to_numpy(), same_rows[columns].to_numpy(), weight)
    predicted = columns.str.removeprefix("p_")[fused.argmax(1)]
    return sequence.assign(predicted=predicted, **dict(zip(columns, fused.T, strict=True)))


def fusion_curve(sequence: pd.DataFrame, still: pd.DataFrame) -> list[dict[str, float]]:
    """Test scores at every weight, for display: the weight in use is never chosen from them."""
    weights = (np.arange(101) / 100).tolist()
    return [{"weight": w} | headline(fuse_predictions(sequence, still, w)) for w in weights]
