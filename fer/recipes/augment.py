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
    # Also trains on each clip's peak alone. Else only neutral faces ever stand still.
    hold: bool = False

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
    """A row per training example and fold: `fold`, `sample`, `held` and a Variant's fields."""
    variants = pd.concat(
        pd.DataFrame(settings.variants(derived)).assign(derived=derived)
        for derived in (False, True)
    )
    training = roles[roles["role"] == "train"]
    kinds = samples[["sample", "clip", "label", "derived"]].assign(held=False)
    if settings.hold:  # just like derived neutrals, so that the face alone tells them apart
        held = kinds[samples["peak_stop"] > 0].assign(derived=True, held=True)
        # About half as many as those that move, or neutrals would still outnumber each class's.
        copies = max(1, len(settings.variants(False)) // len(settings.variants(True)) // 2)
        kinds = pd.concat([kinds, *[held] * copies])
    plan = training.merge(kinds).merge(variants)
    if settings.balance:
        plan = pd.concat(_balanced(fold) for _, fold in plan.groupby("fold", sort=False))
    return plan[["fold", "sample", "held", *Variant._fields]].reset_index(drop=True)


def planned_examples(samples: pd.DataFrame, plan: pd.DataFrame) -> pd.DataFrame:
    """The plan's rows with their sample's columns. A held example is cut down to its peak."""
    examples = samples.merge(plan)
    cuts = examples[["rows", "held", "peak_start", "peak_stop"]].itertuples(index=False)
    return examples.assign(
        rows=[rows[start:stop] if held else rows for rows, held, start, stop in cuts],
        sample=examples["sample"].mask(examples["held"], examples["sample"] + "#held"),
    )


def _balanced(plan: pd.DataFrame) -> pd.DataFrame:
    """Repeats the smaller classes' examples in turn until each has as many as the largest."""
    largest = plan["label"].value_counts().max()
    classes = plan.sample(frac=1, random_state=0).groupby("label")
    return pd.concat(rows.iloc[np.arange(largest) % len(rows)] for _, rows in classes)
