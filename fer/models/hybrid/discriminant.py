"""Linear discriminants, one per view of the data, fused into calibrated logits.

What varies within a class is mostly who the person is, and a discriminant looks past just that.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.model_selection import GroupKFold

_ABSENT = -1e4  # the logit of a class without examples: probability 0
_FOLDS = 8
# The total variance, times this and over the number of rows, is added to every variance.
_SHRINKAGE = 1.5
_LOG_SHARPNESS_BOUNDS = -7, 2


def fit_logits(
    views: list[np.ndarray], targets: np.ndarray, groups: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (columns of all views, classes) and biases. A negative target is unknown.

    The views' scores are added, and get their temperature from held-out `groups`.
    All classes count as equally likely.
    """
    known = targets >= 0
    present, targets = np.unique(targets[known], return_inverse=True)
    weight = np.zeros((sum(view.shape[1] for view in views), classes))
    bias = np.full(classes, _ABSENT)
    bias[present] = 0
    if len(present) < 2:
        return weight, bias

    weights, biases = zip(*(_discriminant(view[known], targets) for view in views), strict=True)
    scores = [_held_out_scores(view[known], targets, groups[known]) for view in views]
    sharpness = _sharpness(np.sum(scores, 0), targets)
    weight[:, present] = sharpness * np.concatenate(weights)
    bias[present] = sharpness * np.sum(biases, 0)
    return weight, bias


def _discriminant(features: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights and biases for the classes that occur, in their order."""
    present, targets = np.unique(targets, return_inverse=True)
    means = np.stack([features[targets == target].mean(0) for target in range(len(present))])
    within = features - means[targets]
    covariance = (within.T @ within / len(within)).astype(float)
    total = covariance.trace() + means.var(0).sum() or 1
    ridge = _SHRINKAGE * total / len(within) * np.eye(len(covariance))
    weights = np.linalg.solve(covariance + ridge, means.T)
    return weights, -(means.T * weights).sum(0) / 2


def _held_out_scores(features: np.ndarray, targets: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each row's scores from a fit without its group; NaN for a class that this fit never saw."""
    scores = np.full((len(targets), targets.max() + 1), np.nan)
    folds = min(_FOLDS, len(np.unique(groups)))
    if folds > 1:
        for seen, unseen in GroupKFold(folds).split(features, groups=groups):
            weights, biases = _discriminant(features[seen], targets[seen])
            scores[unseen[:, None], np.unique(targets[seen])] = features[unseen] @ weights + biases
    return scores


def _sharpness(scores: np.ndarray, targets: np.ndarray) -> float:
    """The factor on the scores that gives the least log loss, every class weighing the same."""
    offered = ~np.isnan(scores)
    usable = offered[np.arange(len(targets)), targets] & (offered.sum(1) > 1)
    if not usable.any():
        return 1.0
    scores, offered, targets = scores[usable], offered[usable], targets[usable]
    # As in Platt scaling, the targets hold some doubt: a few flawless rows prove no certainty.
    doubt = 1 / (len(targets) + 2)
    wanted = doubt * offered / offered.sum(1, keepdims=True)
    wanted[np.arange(len(targets)), targets] += 1 - doubt
    wanted /= np.bincount(targets)[targets, None]

    def loss(log_sharpness: float) -> float:
        logits = np.where(offered, scores * np.exp(log_sharpness), _ABSENT)
        return float(-(wanted * log_softmax(logits, 1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_SHARPNESS_BOUNDS).x))
