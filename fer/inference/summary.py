"""A row for each input and person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from fer.inference.columns import Answers, Row, Status, cause_of
from fer.inference.measures import MEASURES

_INSTANT_S = 1e-9  # a still's weight


def summary_rows(rows: Iterable[Row], answers: Answers) -> Iterator[Row]:
    """Each holds its input's last row too, for the schema to take the user's columns from."""
    for _, own in groupby(rows, itemgetter("input")):
        people: dict[int | None, _Person] = defaultdict(_Person)
        for row in own:
            people[row["face"]].add(row, answers)
        nobody = people.pop(None, None)
        about = {name: row[name] for name in row.keys() - answers.shares - {*MEASURES}}
        damage = row["problem"] if row["status"] == Status.UNREADABLE else None
        main = max(people, key=lambda face: people[face].prominence, default=None)
        for face, person in sorted(people.items()) or [(None, nobody or _Person())]:
            cells = (
                about
                | person.cells(answers)
                | {"face": face, "main_face": bool(people) and face == main}
            )
            yield cells | ({"problem": damage} if damage else {})


class _Person:
    def __init__(self) -> None:
        self.prominence = 0.0
        self._totals: Counter[str] = Counter()
        self._sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(2))  # values, weights
        self._causes: Counter[str] = Counter()

    def add(self, row: Row, answers: Answers) -> None:
        counted = "seen_s", "readable_s", "blinks", "person_calibrated"
        self._totals.update({name: row.get(name) or 0 for name in counted})
        if row["face"] is not None:
            self.prominence += (row["seen_s"] + _INSTANT_S) * (row["right"] - row["left"]) ** 2
        if row["status"] != Status.OK:
            self._causes[cause_of(row["status"], row["problem"])] += 1
            return
        values = {name: row.get(name) for name in (*answers.shares, *MEASURES)}
        values |= {f"share_{name}": name == row["label"] for name in answers.classes}
        weight = row["readable_s"] + _INSTANT_S
        for name, value in values.items():
            if value is not None:
                self._sums[name] += value * weight, weight

    def cells(self, answers: Answers) -> Row:
        means = {name: total / weight for name, (total, weight) in self._sums.items()}
        cells: Row = {name: round(self._totals[name], 6) for name in ("seen_s", "readable_s")}
        cells |= {"blinks": self._totals["blinks"], "label": None, "intensity": None}
        cells["person_calibrated"] = bool(self._totals["person_calibrated"])
        if not means:
            return cells | {"problem": self._causes.most_common(1)[0][0]}
        shares = np.array([means.get(name, np.nan) for name in answers.shares])
        rounded = {name: round(mean, 4) for name, mean in means.items()}
        return cells | rounded | answers.cells(shares) | {"problem": None}
