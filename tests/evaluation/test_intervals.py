import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from fer.evaluation.intervals import difference, estimates

CLASSES = np.array(["anger", "fear", "happiness", "neutral", "sadness", "surprise"])
STUDIES = 800  # one standard error of a coverage is then 0.8 points


def simulated(rng, skills, takes):
    """Predictions for people who are each read rightly with the log-odds in `skills`."""
    person = np.repeat(np.arange(len(skills)), len(CLASSES) * takes)
    actual = np.arange(len(person)) % len(CLASSES)
    wrong = rng.random(len(person)) >= special.expit(skills[person])
    answer = (actual + wrong * rng.integers(1, len(CLASSES), len(person))) % len(CLASSES)
    names = dict.fromkeys(["sample", "clip"], np.arange(len(person)))
    return pd.DataFrame(names | {"subject": person, "label": actual, "predicted": answer})


def population_uar(skill, spread):
    return stats.norm(skill, spread).expect(special.expit)


def covers(estimate, truth):
    return estimate.interval[0] <= truth <= estimate.interval[1]


@pytest.mark.parametrize(
    ("people", "takes", "skill", "spread"),
    [(8, 4, -0.3, 0.7), (8, 4, 2.0, 1.0), (8, 20, 0.5, 0.8), (30, 1, 0.5, 1.0)],
)
def test_intervals_cover_the_truth_about_95_times_in_100(people, takes, skill, spread):
    rng, truth = np.random.default_rng(0), population_uar(skill, spread)
    found = [
        estimates(simulated(rng, rng.normal(skill, spread, people), takes)) for _ in range(STUDIES)
    ]
    for score in "uar", "accuracy", "macro_f1":  # all equal in this population
        assert 0.92 <= np.mean([covers(one[score], truth) for one in found]) <= 0.98


@pytest.mark.parametrize("lead", [0.0, 0.6])
def test_paired_intervals_cover_the_true_lead_with_eight_people(lead):
    rng, hits = np.random.default_rng(0), []
    truth = population_uar(lead, 1) - population_uar(0, 1)
    for _ in range(STUDIES):
        shared = rng.normal(0, 0.8, 8)
        first, second = (simulated(rng, shared + rng.normal(by, 0.6, 8), 4) for by in (lead, 0))
        hits.append(covers(difference(first, second), truth))
    assert 0.92 <= np.mean(hits) <= 0.98


def test_a_paired_lead_on_balanced_people_is_the_paired_t_interval():
    rng = np.random.default_rng(1)
    first, second = (simulated(rng, rng.normal(skill, 1, 8), 4) for skill in (1, 0))
    own = [(t["label"] == t["predicted"]).groupby(t["subject"]).mean() for t in (first, second)]
    expected = stats.ttest_rel(*own).confidence_interval()
    assert difference(first, second[::-1]).interval == pytest.approx(tuple(expected))


@pytest.mark.parametrize("subject", [{}, {"subject": None}])
def test_testing_samples_again_does_not_narrow_the_interval(subject):
    once = simulated(np.random.default_rng(0), np.zeros(8), 4).assign(**subject)
    again = pd.concat([once] * 10)
    assert estimates(again)["uar"].interval == pytest.approx(estimates(once)["uar"].interval)


def test_without_ids_the_interval_is_wilsons_over_clips():
    table = simulated(np.random.default_rng(0), np.ones(8), 10).assign(subject=None)
    right = int((table["label"] == table["predicted"]).sum())
    expected = stats.binomtest(right, len(table)).proportion_ci(method="wilson")
    assert estimates(table)["accuracy"].interval == pytest.approx(tuple(expected), abs=1e-3)


def test_a_perfect_score_keeps_some_doubt():
    low, high = estimates(simulated(np.random.default_rng(0), np.full(8, 99), 1))["uar"].interval
    assert 0.85 < low < 0.95
    assert high == pytest.approx(1)


def test_one_person_gives_no_interval():
    table = simulated(np.random.default_rng(0), np.zeros(1), 4)
    assert estimates(table)["uar"].interval is None
    assert difference(table, table) == (0, None)
