"""A table, apart from the format that it is shown in."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from fer.evaluation.intervals import Estimate
from fer.evaluation.metrics import Spread


@dataclass(frozen=True)
class Number:
    value: float
    form: str = ",.0f"
    interval: tuple[float, float] | None = None
    sd: float | None = None
    url: str = ""  # on the page

    @property
    def figure(self) -> str:
        figure = format(self.value, self.form)
        return figure if self.sd is None else f"{figure} ± {self.sd:{self.form}}"

    @property
    def range(self) -> str:
        return " to ".join(format(end, self.form) for end in self.interval or ())

    def __str__(self) -> str:
        return f"{self.figure} ({self.range})" if self.interval else self.figure


class Link(str):
    """Text that leads somewhere on the page, and is plain in files."""

    url: str

    def __new__(cls, text: str, url: str) -> Self:
        link = super().__new__(cls, text)
        link.url = url
        return link


type Cell = str | Number
type Row = dict[str, Cell]


def percent(share: float | Estimate, form: str = ".1f") -> Number:
    value, ends = share if isinstance(share, Estimate) else (share, None)
    return Number(100 * value, form, (100 * ends[0], 100 * ends[1]) if ends else None)


def mean_and_sd(spread: Spread | None) -> Cell:
    return Number(100 * spread.mean, ".1f", sd=100 * spread.sd) if spread else ""


def points(gap: Estimate) -> Number:
    return percent(gap, "+z.1f")


def score_cells(scores: Mapping[str, float | Estimate]) -> Row:
    titles = {"uar": "UAR %", "accuracy": "Accuracy %", "macro_f1": "Macro F1 %"}
    return {title: percent(scores[name]) for name, title in titles.items()}


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    context: str  # dataset and protocol, which go wherever the figures go
    rows: list[Row]
    note: str = ""
    chosen: int | None = None  # the row that won, shown in bold

    @cached_property
    def columns(self) -> list[str]:
        """Without those that are empty throughout."""
        named = dict.fromkeys(column for row in self.rows for column in row)
        return [column for column in named if any(self.cells(column))]

    def blocks(self, width_of: Callable[[str], float], room: float) -> list[Self]:
        """Side by side they are the table. Each fits `room`, and starts with the first column."""
        first, *others = self.columns
        blocks = [[first]]
        for column in others:
            if len(blocks[-1]) > 1 and sum(map(width_of, [*blocks[-1], column])) > room:
                blocks.append([first])
            blocks[-1].append(column)
        return [
            replace(self, rows=[{name: row.get(name, "") for name in block} for row in self.rows])
            for block in blocks
        ]

    def cells(self, column: str) -> list[Cell]:
        return [row.get(column, "") for row in self.rows]

    @cached_property
    def numeric_columns(self) -> list[str]:
        return [c for c in self.columns if any(isinstance(cell, Number) for cell in self.cells(c))]

    @property
    def texts(self) -> list[list[str]]:
        columns = self.columns
        return [[str(row.get(column, "")) for column in columns] for row in self.rows]
