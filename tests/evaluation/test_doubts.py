import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from fer.evaluation.doubts import doubtful_labels


def doubts(pixels, labels):
    model = LogisticRegression(max_iter=300)
    chances = cross_val_predict(model, pixels / 16, labels, cv=3, method="predict_proba")
    table = pd.DataFrame(chances).add_prefix("p_")
    return doubtful_labels(
        table.assign(sample=table.index, label=labels.astype(str), derived=False)
    )


def test_swapped_labels_are_found_and_few_others():
    pixels, labels = load_digits(return_X_y=True)
    swapped = np.arange(0, len(labels), 20)
    labels[swapped] = (labels[swapped] + np.random.default_rng(0).integers(1, 10, 90)) % 10
    found = doubts(pixels, labels)
    assert len(found & set(swapped)) > max(0.6 * len(swapped), 0.8 * len(found))


def test_a_model_that_guesses_doubts_nothing():
    pixels, labels = load_digits(return_X_y=True)
    assert doubts(pixels, np.random.default_rng(0).permutation(labels)) == set()
