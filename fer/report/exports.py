"""Tables as Markdown, CSV and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from fer.report.latex import as_latex
from fer.report.table import Cell, Number, Table
from fer.runtime.files import atomic
from fer.runtime.spreadsheets import inert


def write_table(table: Table, folder: Path) -> None:
    for suffix, render in ("md", as_markdown), ("csv", as_csv), ("tex", as_latex):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def write_text(file: Path, text: str) -> None:
    with atomic(file) as scratch:
        scratch.write_text(text, "utf-8", newline="")


def as_markdown(table: Table) -> str:
    header, *body = ([_markdown(text) for text in row] for row in [table.columns, *table.texts])
    if table.chosen is not None:
        body[table.chosen] = [text and f"**{text}**" for text in body[table.chosen]]
    rule = ["--:" if column in table.numeric_columns else "---" for column in table.columns]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    caption = f"**{_markdown(table.title)}** ({_markdown(table.context)})"
    return "\n\n".join(filter(None, [caption, grid, _markdown(table.note)])) + "\n"


def as_csv(table: Table) -> str:
    """Numbers are numbers here, and an interval's ends and an sd have columns of their own."""
    columns: list[Sequence[str | float]] = []
    for name in table.columns:
        cells = table.cells(name)
        columns.append([_csv(cell) for cell in (name, *cells)])
        intervals = [cell.interval if isinstance(cell, Number) else None for cell in cells]
        for end, title in enumerate(("low", "high") if any(intervals) else ()):
            ends = [round(interval[end], 4) if interval else "" for interval in intervals]
            columns.append([_csv(f"{name} {title}"), *ends])
        sds = [cell.sd if isinstance(cell, Number) else None for cell in cells]
        if any(sd is not None for sd in sds):
            columns.append(
                [_csv(f"{name} sd"), *("" if sd is None else round(sd, 4) for sd in sds)]
            )
    if table.chosen is not None:
        columns.append(["Chosen", *("yes" * (n == table.chosen) for n in range(len(table.rows)))])
    columns.append(["Context", *[_csv(table.context)] * len(table.rows)])
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*columns, strict=True))
    return text.getvalue()


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", " ".join(text.split()))


def _csv(cell: Cell) -> str | float:
    return round(cell.value, 4) if isinstance(cell, Number) else inert(cell)
