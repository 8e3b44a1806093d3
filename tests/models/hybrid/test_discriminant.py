import numpy as np
import pytest
from scipy.special import softmax

from fer.models.hybrid.discriminant import fit_logits


def people(count, seed, strength=1.0):
    """Thirty rows each. A person's own look lies over the class, in many dimensions."""
    rng = np.random.default_rng(seed)
    person, targets = np.repeat(np.arange(count), 30), np.tile(np.arange(3), 10 * count)
    features = rng.normal(size=(count, 40))[person] + 0.3 * rng.normal(size=(len(person), 40))
    features[np.arange(len(person)), targets] += strength
    return features, targets, person


def probabilities(features, fitted):
    weight, bias = fitted
    return softmax(features @ weight + bias, 1)


def test_confidence_holds_for_new_people_only_if_people_were_held_out():
    studies = [people(10, seed) for seed in range(1, 26)]  # a single one strays by 0.07
    new, truth, _ = people(300, seed=0)
    person = studies[0][2]

    def overconfidence(groups):
        fits = (fit_logits([features], targets, groups, 3) for features, targets, _ in studies)
        found = np.stack([probabilities(new, fitted) for fitted in fits])
        return found.max(2).mean() - (found.argmax(2) == truth).mean()

    assert abs(overconfidence(person)) < 0.08
    assert overconfidence(np.arange(len(person))) > 0.2


def test_a_rare_class_is_found_as_often_as_a_common_one():
    features, targets, person = people(200, seed=0, strength=2)
    kept = (targets != 0) | (np.arange(len(targets)) % 30 == 0)
    fitted = fit_logits([features[kept]], targets[kept], person[kept], 3)
    new, _, _ = people(300, seed=1, strength=2)
    assert (probabilities(new, fitted).argmax(1) == 0).mean() == pytest.approx(1 / 3, abs=0.05)


def test_an_absent_class_gets_nothing_and_unknown_targets_are_ignored():
    features, targets, person = people(6, seed=0, strength=5)
    fitted = fit_logits([features], np.where(targets == 1, -100, targets), person, 3)
    found = probabilities(features, fitted)
    assert not found[:, 1].any()
    assert (found.argmax(1) == targets)[targets != 1].all()


def test_without_any_known_target_all_classes_are_alike():
    features, targets, person = people(2, seed=0)
    fitted = fit_logits([features], np.full_like(targets, -100), person, 3)
    assert probabilities(features, fitted) == pytest.approx(1 / 3)


@pytest.mark.parametrize("groups", [lambda targets: targets, np.zeros_like])
def test_it_still_learns_where_nobody_can_be_held_out(groups):
    features, targets, _ = people(4, seed=0, strength=5)
    fitted = fit_logits([features], targets, groups(targets), 3)
    assert (probabilities(features, fitted).argmax(1) == targets).all()
