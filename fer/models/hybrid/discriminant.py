"""Linear discriminants, one per view of the data, fused into calibrated logits.

What varies within a class is mostly who the person is, and a discriminant looks past just that.
"""

import warnings

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold
from torch import Tensor

_ABSENT = -1e4  # the logit of a class without examples: probability 0
_FOLDS = 8
# The variance within classes, times this and over the number of rows, is added to every variance.
_SHRINKAGE = 1.5
_LOG_SHARPNESS_BOUNDS = -7, 2
_COMPONENTS = 512
_ROUNDING = 1e-5  # a feature that varies less is constant
_LEAST_DEVIATION = 0.05  # of its block's mean: a unit that hardly fired in training must not swamp


def principal_axes(blocks: list[Tensor]) -> Tensor:
    """(features, components) for (rows, features) blocks side by side, so that any amount fits.

    Features are standardised, and then each block weighs the same however many it has.
    NaN counts as average.
    """
    blocks = [(block - block.nanmean(0)).nan_to_num() for block in blocks]
    scales = []
    for block in blocks:
        deviation = block.std(0)
        scale = 1 / deviation.clamp(min=_LEAST_DEVIATION * deviation.mean())
        scales.append(torch.where(deviation > _ROUNDING, scale, 0) / block.shape[1] ** 0.5)
    scale = torch.cat(scales)
    scaled = torch.cat(blocks, 1) * scale
    axes = torch.pca_lowrank(scaled.cpu(), min(_COMPONENTS, *scaled.shape))[2]
    return scale[:, None] * axes.to(scale.device)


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
    present, counts = np.unique(targets, return_counts=True)
    if len(present) < 2 or len(present) == len(targets):  # nothing varies between or within them
        return np.zeros((features.shape[1], len(present))), np.zeros(len(present))
    ridge = _SHRINKAGE * features.shape[1] / len(features)  # in mean variances
    fitted = LinearDiscriminantAnalysis("lsqr", ridge / (1 + ridge))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a class of one row
        fitted.fit(features.astype(float), targets)
    weights, biases = fitted.coef_.T, fitted.intercept_
    if len(present) == 2:  # then scikit-learn gives only the second's lead over the first
        weights, biases = np.pad(weights, ((0, 0), (1, 0))), np.pad(biases, (1, 0))
    return weights / (1 + ridge), (biases - np.log(counts)) / (1 + ridge)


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
