"""The augmentation plan: the variants of each sample that a fold trains on, without pixels."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from fer.runtime.settings import Settings


class Variant(NamedTuple):
    flip: bool = False
    angle_deg: float = 0.0
    brightness: float = 0.0  # gray levels added


class AugmentSettings(Settings):
    flip: Literal["none", "original", "all"]
    angles_deg: list[float]
    brightness: list[float]
    balance: bool

    def variants(self, derived: bool) -> list[Variant]:
        """Derived neutrals are as many as all other samples together, so they are only flipped."""
        variants = [Variant()]
        if not derived:
            variants += [Variant(angle_deg=angle) for angle in self.angles_deg]
            variants += [Variant(brightness=levels) for levels in self.brightness]
        flipped = {"none": [], "original": variants[:1], "all": variants}[self.flip]
        return variants + [variant._replace(flip=True) for variant in flipped]


def make_plan(
    samples: pd.DataFrame, roles: pd.DataFrame, settings: AugmentSettings
) -> pd.DataFrame:
    """A row per training example and fold: `fold`, `sample` and the fields of a Variant."""
    variants = pd.concat(
        pd.DataFrame(settings.variants(derived)).assign(derived=derived)
        for derived in (False, True)
    )
    training = roles[roles["role"] == "train"]
    plan = training.merge(samples[["sample", "clip", "label", "derived"]]).merge(variants)
    if settings.balance:
        plan = pd.concat(_balanced(fold) for _, fold in plan.groupby("fold", sort=False))
    return plan[["fold", "sample", *Variant._fields]].reset_index(drop=True)


def _balanced(plan: pd.DataFrame) -> pd.DataFrame:
    """Repeats the smaller classes' examples in turn until each has as many as the largest."""
    largest = plan["label"].value_counts().max()
    classes = plan.sample(frac=1, random_state=0).groupby("label")
    return pd.concat(rows.iloc[np.arange(largest) % len(rows)] for _, rows in classes)
