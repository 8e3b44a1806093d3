"""Classic multilabel learners. Each takes features and 0/1 labels and gives a scoring function."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import MinMaxScaler

type Scorer = Callable[[np.ndarray], np.ndarray]  # (n, features) to (n, labels) in [0, 1]


def classifier_chain(features: np.ndarray, labels: np.ndarray, trees: int, seed: int) -> Scorer:
    """Read et al., 2009, on random forests."""
    forest = RandomForestClassifier(trees, random_state=seed, n_jobs=-1)
    return ClassifierChain(forest).fit(features, labels).predict_proba


def rakel_disjoint(features: np.ndarray, labels: np.ndarray, set_size: int, seed: int) -> Scorer:
    """Tsoumakas et al., 2011: naive Bayes over the combinations within random sets of labels."""
    order = np.random.default_rng(seed).permutation(labels.shape[1])
    parts = []
    for start in range(0, len(order), set_size):
        subset = labels[:, order[start : start + set_size]]
        combinations, which = np.unique(subset, axis=0, return_inverse=True)
        parts.append((GaussianNB().fit(features, which), combinations))

    def score(queries: np.ndarray) -> np.ndarray:
        scores = [bayes.predict_proba(queries) @ combinations for bayes, combinations in parts]
        return np.hstack(scores)[:, order.argsort()]

    return score


def mlknn(
    features: np.ndarray, labels: np.ndarray, samples: np.ndarray, neighbours: int, smoothing: float
) -> Scorer:
    """Zhang and Zhou, 2007: each label's posterior, given how many neighbours carry it."""
    copies = int(np.bincount(samples).max())
    neighbours = max(1, min(neighbours, len(features) - copies))
    search = NearestNeighbors(n_neighbors=neighbours).fit(features)
    # A row's own sample, with all its frames and variants, is left out of its neighbours.
    near = search.kneighbors(features, min(neighbours + copies, len(features)), False)
    others = (samples[near] == samples[:, None]).argsort(1, kind="stable")[:, :neighbours]
    carried = labels[np.take_along_axis(near, others, 1)].sum(1)
    with_count = carried[:, :, None] == np.arange(neighbours + 1)  # (n, labels, counts)
    joint = []
    for members in labels, 1 - labels:
        prior = (smoothing + members.sum(0)) / (2 * smoothing + len(labels))
        histogram = smoothing + (with_count * members[:, :, None]).sum(0)
        joint.append(prior[:, None] * histogram / histogram.sum(1, keepdims=True))
    posterior = joint[0] / sum(joint)

    def score(queries: np.ndarray) -> np.ndarray:
        counts = labels[search.kneighbors(queries, return_distance=False)].sum(1)
        return posterior[np.arange(labels.shape[1]), counts]

    return score


def mlaram(features: np.ndarray, labels: np.ndarray, vigilance: float, threshold: float) -> Scorer:
    """Sapozhnikova, 2009: fuzzy ART prototypes per label set; the most active ones vote."""
    scaler = MinMaxScaler(clip=True).fit(features)

    def coded(values: np.ndarray) -> np.ndarray:
        scaled = scaler.transform(values)
        return np.hstack([scaled, 1 - scaled])

    label_sets, which = np.unique(labels, axis=0, return_inverse=True)
    groups = [_prototypes(coded(features[which == n]), vigilance) for n in range(len(label_sets))]
    prototypes = np.vstack(groups)
    votes = label_sets.repeat([len(group) for group in groups], axis=0)

    def score(queries: np.ndarray) -> np.ndarray:
        activity = _overlap(coded(queries), prototypes) / prototypes.sum(1)
        top = activity.max(1, keepdims=True)
        weights = activity * (top - activity <= threshold * np.ptp(activity, 1, keepdims=True))
        return weights @ votes / weights.sum(1, keepdims=True)

    return score


def _overlap(patterns: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
    """|min(x, w)| for every pair, since min(x, w) = (x + w - |x - w|) / 2."""
    sizes = patterns.sum(1)[:, None] + prototypes.sum(1)
    return (sizes - cdist(patterns, prototypes, "cityblock")) / 2


def _prototypes(patterns: np.ndarray, vigilance: float) -> np.ndarray:
    prototypes, count = patterns.copy(), 1
    for pattern in patterns[1:]:
        overlap = _overlap(pattern[None], prototypes[:count])[0]
        activity = overlap / prototypes[:count].sum(1) * (overlap >= vigilance * pattern.sum())
        if activity.any():
            best = activity.argmax()
            prototypes[best] = np.minimum(prototypes[best], pattern)
        else:
            prototypes[count] = pattern
            count += 1
    return prototypes[:count]
