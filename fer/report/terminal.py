"""The results in a few lines of text."""

from collections.abc import Sequence
from dataclasses import replace

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table as Grid

from fer.report.overview import scores_table
from fer.report.ranking import Standings
from fer.report.table import Number, Row, Table
from fer.report.verdict import gap_sentence, verdict
from fer.runtime import layout


def print_results(datasets: Sequence[Standings]) -> None:
    console = _console()
    if not datasets:
        console.print(
            "There are no runs yet: `fer add NAME PATH` registers a dataset and its runs."
        )
    for dataset in datasets:
        for group in dataset.groups:
            print_table(_brief(scores_table(group, dataset.dataset)))
            if len(group.entries) > 1:
                console.print(verdict(group).evidence)
        for gap in dataset.gaps:
            console.print(f"\n{gap_sentence(gap)}")
    console.print(f"\nThe full report: {layout.REPORTS / 'index.html'}")


def print_table(table: Table) -> None:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        is_numeric = column in table.numeric_columns
        justify: JustifyMethod = "right" if is_numeric else "left"
        grid.add_column(
            column, justify=justify, overflow="fold", no_wrap=is_numeric or column == "Run"
        )
    for texts in table.texts:
        grid.add_row(*texts)
    console = _console()
    console.print(f"\n{table.context}", style="bold")
    console.print(grid)


def _brief(scores: Table) -> Table:
    """Fits 80 columns."""
    rows: list[Row] = [
        {
            column: replace(cell, interval=None)
            if isinstance(cell, Number) and column != "UAR %"
            else cell
            for column, cell in row.items()
            if column != "Chance %"
        }
        for row in scores.rows
    ]
    return replace(scores, rows=rows)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)
