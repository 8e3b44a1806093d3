import numpy as np
import pytest

from fer.models import learners


def test_mlknn_on_a_worked_example():
    features = np.array([[0.0], [1.0], [10.0], [11.0], [12.5]])
    labels = np.array([[1], [1], [0], [0], [0]])
    score = learners.mlknn(features, labels, np.arange(5), neighbours=1, smoothing=1)
    # Priors 3/7 and 4/7. A labelled neighbour: (1 + 2) / 4 with the label, (1 + 0) / 5 without.
    near, far = 3 / 7 * 3 / 4, 3 / 7 * 1 / 4
    expected = [near / (near + 4 / 7 * 1 / 5), far / (far + 4 / 7 * 4 / 5)]
    assert score(np.array([[0.2], [12.0]]))[:, 0] == pytest.approx(expected)


def test_mlknn_learns_nothing_from_a_samples_own_copies():
    rng = np.random.default_rng(0)
    features, labels = rng.normal(size=(300, 8)), np.eye(6, dtype=int)[rng.integers(6, size=300)]
    samples = np.arange(300).repeat(4)
    score = learners.mlknn(features[samples], labels[samples], samples, 4, 1)
    assert score(rng.normal(size=(200, 8))).max() < 0.35


def test_mlaram_grows_a_prototype_only_within_its_vigilance():
    features = np.array([[0.0], [0.8], [0.5], [1.0]])
    labels = np.array([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    middle = np.array([[0.45]])
    assert learners.mlaram(features, labels, 0.9, 0.02)(middle).tolist() == [[0, 1, 0]]
    # With little vigilance, the first label's one prototype spans the middle.
    assert learners.mlaram(features, labels, 0.1, 0.02)(middle).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("learn", [learners.rakel_disjoint, learners.classifier_chain])
def test_scores_come_back_in_the_labels_order(learn):
    rng = np.random.default_rng(0)
    labels = np.hstack([np.eye(size, dtype=int)[rng.integers(size, size=300)] for size in (4, 3)])
    features = labels + rng.normal(scale=0.1, size=labels.shape)
    scores = learn(features[:250], labels[:250], 3, 0)(features[250:])
    assert ((scores > 0.5) == labels[250:]).mean() > 0.97
