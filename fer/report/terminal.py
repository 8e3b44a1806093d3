"""The results in a few lines of text. Nothing is ever cut short."""

import shutil
import sys
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from fer.evaluation.metrics import spread
from fer.report.ranking import Group, Standings
from fer.report.table import Number, Row, Table, percent
from fer.report.verdict import gap_sentence, own_samples_note, verdict
from fer.runtime import layout

_FILE_WIDTH = 100
_GAP = "  "


def screen_width() -> int:
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else _FILE_WIDTH


def summary(datasets: Sequence[Standings], width: int = _FILE_WIDTH) -> str:
    parts = ["There are no runs yet: `fer add NAME PATH` registers a dataset and its runs."]
    parts *= not datasets
    for dataset in datasets:
        parts += [as_text(_brief(group), width) for group in dataset.groups]
        parts += [textwrap.fill(gap_sentence(gap), width) for gap in dataset.gaps]
    return "\n\n".join([*parts, f"The full report: {layout.REPORTS / 'index.html'}"])


def as_text(table: Table, width: int) -> str:
    """Columns that do not fit go on below."""
    blocks = table.blocks(lambda column: cell_len(_column(table, column)[0] + _GAP), width + 2)
    grids = (
        "\n".join(
            _GAP.join(line).rstrip()
            for line in zip(*(_column(table, name) for name in block.columns), strict=True)
        ).lstrip("\n")
        for block in blocks
    )
    context, note = (textwrap.fill(text, width) for text in (table.context, table.note))
    return "\n".join([context, "\n\n".join(grids), note]).rstrip()


def _column(table: Table, name: str) -> list[str]:
    """Lines of one width: two for the heading, a rule, and the cells."""
    cells = [" ".join(str(cell).split()) for cell in table.cells(name)]
    width = max(map(cell_len, [*cells, *name.split()]))
    while len(heading := textwrap.wrap(name, width)) > 2:
        width += 1
    lines = [*[""] * (2 - len(heading)), *heading, "─" * width, *cells]
    pads = [" " * (width - cell_len(line)) for line in lines]
    pairs = (pads, lines) if name in table.numeric_columns else (lines, pads)
    return [left + right for left, right in zip(*pairs, strict=True)]


def _brief(group: Group) -> Table:
    shared = {place.entry: place.scores["uar"].value for place in group.places}
    rows = []
    for entry in group.ranked:
        own = entry.predictions
        row: Row = {"Run": entry.name, "UAR %": percent(entry.scores["uar"])}
        for over in "fold", "seed":
            found = spread(own, over)
            row[f"{over.title()} sd"] = percent(found.sd) if found else ""
        row["Shared UAR %"] = percent(shared[entry]) if group.has_two_scores else ""
        row["Accuracy %"] = percent(entry.scores["accuracy"].value)
        row["Macro F1 %"] = percent(entry.scores["macro_f1"].value)
        row["Classes"] = Number(own["label"].nunique())
        rows.append(row | {"Samples": Number(own["sample"].nunique())})
    note = f"{verdict(group).evidence} {own_samples_note(group)}" * (len(rows) > 1)
    return Table("", "", group.context, rows, note)
