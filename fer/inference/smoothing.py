"""A moving mean of each face's probabilities."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from fer.inference.columns import Answers, Row, Status, row_times_s

_SLACK_S = 1e-5  # times are rounded


class Smoother:
    """Rows without an answer stay so, and count for nothing."""

    def __init__(self, answers: Answers, length_s: float) -> None:
        self._answers, self._length_s = answers, length_s
        self._held: deque[tuple[float, int, list[float]]] = deque()

    def centred(self, rows: Iterable[Row]) -> Iterator[Row]:
        waiting: deque[Row] = deque()
        half_s = self._length_s / 2
        for row in rows:
            while waiting and row_times_s(waiting[0]) + half_s + _SLACK_S < row_times_s(row):
                yield self._mean(waiting.popleft(), half_s)
            self._hold(row)
            waiting.append(row)
        yield from (self._mean(row, half_s) for row in waiting)

    def trailing(self, row: Row) -> Row:
        """For live use, which cannot wait for later rows."""
        self._hold(row)
        return self._mean(row, self._length_s)

    def _hold(self, row: Row) -> None:
        if row["status"] == Status.OK:
            shares = [row.get(name, np.nan) for name in self._answers.shares]
            self._held.append((row_times_s(row), row["face"], shares))

    def _mean(self, row: Row, back_s: float) -> Row:
        while self._held and self._held[0][0] < row_times_s(row) - back_s - _SLACK_S:
            self._held.popleft()
        if row["status"] != Status.OK:
            return row
        own = [shares for _, face, shares in self._held if face == row["face"]]
        return row | self._answers.cells(np.mean(own, axis=0))
