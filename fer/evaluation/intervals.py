"""95% intervals that treat people, not samples, as what was drawn at random.

A jackknife leaves out one person at a time, and Student's t allows for their being few. A
percentile bootstrap has no such allowance, and over 8 people it is too narrow.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from fer.evaluation.metrics import scores


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # one person alone gives none


def has_people(predictions: pd.DataFrame) -> bool:
    return bool(predictions["subject"].notna().all())


def estimates(predictions: pd.DataFrame) -> dict[str, Estimate]:
    """Each headline score. A sample that several splits or trials test is still one sample."""
    whole, left_out = _jackknife(predictions)
    samples = predictions["sample"].nunique()
    return {name: Estimate(p, _wilson(p, left_out[name], samples)) for name, p in whole.items()}


def difference(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """The first's UAR less the second's, paired. Both must hold the same people."""
    (one, one_left_out), (other, other_left_out) = _jackknife(first), _jackknife(second)
    gap, gaps = one["uar"] - other["uar"], one_left_out["uar"] - other_left_out["uar"]
    if len(gaps) < 2:
        return Estimate(gap, None)
    reach = _quantile(gaps) * _variance(gaps) ** 0.5
    return Estimate(gap, (max(gap - reach, -1), min(gap + reach, 1)))


def _jackknife(predictions: pd.DataFrame) -> tuple[dict[str, float], dict[str, np.ndarray]]:
    """The scores, and the scores without each person (or, lacking ids, each clip) in turn."""
    column = "subject" if has_people(predictions) else "clip"
    unit, units = pd.factorize(predictions[column], sort=True)
    codes, classes = pd.factorize(pd.concat([predictions["label"], predictions["predicted"]]))
    counts = np.zeros((len(units), len(classes), len(classes)), np.int32)
    np.add.at(counts, (unit, *codes.reshape(2, -1)), 1)
    total = counts.sum(0)
    whole = {name: float(value) for name, value in scores(total).items()}
    return whole, scores(total - counts if len(units) > 1 else counts)


def _wilson(share: float, left_out: np.ndarray, samples: int) -> tuple[float, float] | None:
    """Wilson's interval, for as many independent samples as would vary this much.

    Never for more than there are, so that a few people who happen to agree prove little.
    """
    if len(left_out) < 2:
        return None
    variance, spread = _variance(left_out), share * (1 - share)
    worth = min(spread / variance, samples) if variance and spread else samples
    pull = _quantile(left_out) ** 2 / worth
    middle, reach = share + pull / 2, (pull * spread + pull**2 / 4) ** 0.5
    return max((middle - reach) / (1 + pull), 0), min((middle + reach) / (1 + pull), 1)


def _variance(left_out: np.ndarray) -> float:
    return float((len(left_out) - 1) * left_out.var())


def _quantile(left_out: np.ndarray) -> float:
    return float(stdtrit(len(left_out) - 1, 0.975))
