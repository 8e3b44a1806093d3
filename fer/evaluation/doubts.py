"""Samples whose label is likely to be wrong, by the answers of models that never saw them."""

import pandas as pd

_LEAST_PRECISION = 0.8
_FEWEST_RIGHT = 5
_MOST_FOR_LABEL = 0.1


def doubtful_labels(predictions: pd.DataFrame) -> set[str]:
    """Those that get another answer, as surely as answers that are nearly always right.

    A class's sure answers are those above the lower quartile of its right ones. A model that is
    often wrong even then doubts nothing.
    """
    by_sample = predictions.groupby("sample")
    chances = by_sample[list(predictions.filter(regex="^p_"))].mean()
    chances.columns = chances.columns.str.removeprefix("p_")
    labels = by_sample["label"].first()
    answers, confidence = chances.idxmax(axis=1), chances.max(axis=1)
    for_label = chances.to_numpy()[range(len(labels)), chances.columns.get_indexer(labels)]
    right = answers == labels
    sure = confidence >= confidence.where(right).groupby(answers).transform("quantile", 0.25)
    found = (right & sure).groupby(answers).transform("sum")
    trusted = (found >= _FEWEST_RIGHT) & (
        found >= _LEAST_PRECISION * sure.groupby(answers).transform("sum")
    )
    is_given = ~by_sample["derived"].first()
    return set(labels.index[sure & trusted & ~right & is_given & (for_label < _MOST_FOR_LABEL)])
