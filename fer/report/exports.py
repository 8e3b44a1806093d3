"""Tables as Markdown, CSV and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from fer.report.table import Cell, Number, Table
from fer.runtime.files import atomic
from fer.runtime.spreadsheets import inert

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these may follow a row's \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def write_table(table: Table, folder: Path) -> None:
    for suffix, render in ("md", as_markdown), ("csv", as_csv), ("tex", as_latex):
        write_text(folder / f"{table.name}.{suffix}", render(table))


def write_text(file: Path, text: str) -> None:
    with atomic(file) as scratch:
        scratch.write_text(text, "utf-8", newline="")


def as_markdown(table: Table) -> str:
    header, *body = ([_markdown(text) for text in row] for row in [table.columns, *table.texts])
    rule = ["--:" if column in table.numeric_columns else "---" for column in table.columns]
    grid = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    caption = f"**{_markdown(table.title)}** ({_markdown(table.context)})"
    return "\n\n".join(filter(None, [caption, grid, _markdown(table.note)])) + "\n"


def as_csv(table: Table) -> str:
    """Numbers are numbers here, and an interval's ends have columns of their own."""
    columns: list[Sequence[str | float]] = []
    for name in table.columns:
        cells = table.cells(name)
        columns.append([_csv(cell) for cell in (name, *cells)])
        intervals = [cell.interval if isinstance(cell, Number) else None for cell in cells]
        for end, title in enumerate(("low", "high") if any(intervals) else ()):
            ends = [round(interval[end], 4) if interval else "" for interval in intervals]
            columns.append([_csv(f"{name} {title}"), *ends])
    columns.append(["Context", *[_csv(table.context)] * len(table.rows)])
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(zip(*columns, strict=True))
    return text.getvalue()


def as_latex(table: Table) -> str:
    """Needs the booktabs package."""
    header, *body = (" & ".join(map(_latex, row)) + r" \\" for row in [table.columns, *table.texts])
    sides = "".join("r" if column in table.numeric_columns else "l" for column in table.columns)
    caption = _latex(f"{table.title} ({table.context}). {table.note}")
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{caption}}}"]
    grid = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *body]
    return "\n".join([*opening, *grid, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return " ".join(text.split()).translate(_LATEX)


def _csv(cell: Cell) -> str | float:
    return round(cell.value, 4) if isinstance(cell, Number) else inert(cell)
