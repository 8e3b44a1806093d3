"""A table, apart from the format that it is shown in."""

from collections.abc import Mapping
from dataclasses import dataclass

from fer.evaluation.intervals import Estimate


@dataclass(frozen=True)
class Number:
    value: float
    form: str = ",.0f"
    interval: tuple[float, float] | None = None

    @property
    def figure(self) -> str:
        return format(self.value, self.form)

    @property
    def range(self) -> str:
        return " to ".join(format(end, self.form) for end in self.interval or ())

    def __str__(self) -> str:
        return f"{self.figure} ({self.range})" if self.interval else self.figure


type Cell = str | Number
type Row = dict[str, Cell]


def percent(share: float | Estimate, form: str = ".1f") -> Number:
    value, ends = share if isinstance(share, Estimate) else (share, None)
    return Number(100 * value, form, (100 * ends[0], 100 * ends[1]) if ends else None)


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

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for row in self.rows for column in row))

    def cells(self, column: str) -> list[Cell]:
        return [row.get(column, "") for row in self.rows]

    @property
    def numeric_columns(self) -> list[str]:
        return [c for c in self.columns if any(isinstance(cell, Number) for cell in self.cells(c))]

    @property
    def texts(self) -> list[list[str]]:
        columns = self.columns
        return [[str(row.get(column, "")) for column in columns] for row in self.rows]
