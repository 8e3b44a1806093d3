"""The results in sentences, claiming no more than the intervals allow."""

from typing import NamedTuple

import pandas as pd

from fer.evaluation.intervals import Estimate, difference, has_people
from fer.report.entry import chance
from fer.report.ranking import Gap, Group
from fer.report.table import percent, points


class Verdict(NamedTuple):
    claim: str
    evidence: str


def verdict(group: Group) -> Verdict:
    if not group.places:
        return Verdict("These runs cannot be ranked", "They share fewer than two classes.")
    best, *others = group.places
    name, uar, guess = best.entry.name, best.scores["uar"], chance(best.predictions)
    figure = f"{percent(uar).figure}% UAR"
    tested = extent(best.predictions)
    basis = f"On the {tested} that these runs share" if others else f"On {tested}"
    beats_chance = uar.interval and uar.interval[0] > guess
    against = "against" if beats_chance else "not clearly above"
    evidence = f"{basis}, {name} reaches {figure}{_range(uar)}, {against} {guess:.1%} by chance."
    if not others:
        return Verdict(f"{name} scores {figure}", evidence)

    leads = {other.entry.name: difference(best.predictions, other.predictions) for other in others}
    rivals = [other for other, lead in leads.items() if not is_clear(lead)]
    nearest = next(iter(rivals or leads))
    lead = leads[nearest]
    evidence += f" It leads {nearest} by {percent(lead).figure} points{_range(lead)}"
    if not rivals:
        return Verdict(f"{name} is best, at {figure}", f"{evidence}.")
    claim = f"{name} scores highest, at {figure}, but {nearest} may be as good"
    return Verdict(claim, f"{evidence}, which is too little to tell them apart.")


def own_samples_note(group: Group) -> str:
    return group.has_two_scores * (
        "These runs keep different clips or classes, so each has two scores. Rank them by the "
        "shared samples. Quote a run alone by its own samples, as its metrics.json does."
    )


def gap_sentence(gap: Gap) -> str:
    strict, loose = (
        f"{percent(place.scores['uar']).figure}% under {place.entry.result.protocol.description}"
        for place in (gap.strict, gap.loose)
    )
    return (
        f"The protocol alone moves {gap.strict.entry.name}'s UAR by {points(gap.size).figure} "
        f"points{_range(gap.size)}: from {strict} to {loose}."
    )


def is_clear(gap: Estimate) -> bool:
    return gap.interval is not None and (gap.interval[0] > 0 or gap.interval[1] < 0)


def extent(predictions: pd.DataFrame) -> str:
    """Such as `120 samples of 20 people in 6 classes`."""
    count = predictions["subject"].nunique()
    people = f" of {count} {'person' if count == 1 else 'people'}" * has_people(predictions)
    samples, classes = (predictions[column].nunique() for column in ("sample", "label"))
    return f"{samples:,} samples{people} in {classes} classes"


def interval_note(predictions: pd.DataFrame) -> str:
    if has_people(predictions):
        return "Ranges are 95% intervals over people."
    return "Ranges are 95% intervals over clips: without subject ids they may be too narrow."


def _range(estimate: Estimate) -> str:
    ends = percent(estimate, "z.1f").range
    return f" (95% interval {ends})" if ends else ""
