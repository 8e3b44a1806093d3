"""A table as LaTeX that fits its page, with booktabs and no other package."""

import re
import textwrap
from dataclasses import replace
from functools import cache
from itertools import batched, product

from matplotlib.font_manager import findfont, get_font
from matplotlib.ft2font import LoadFlags
from rich.cells import cell_len

from fer.report.table import Cell, Number, Table

# Of \footnotesize. The text of `article` is 39 to 43 wide, and a column of two about 27.
_PAGE_EM, _COLUMN_EM = 39, 26
_GAP_EM = 0.8
_PAGE_LINES = 34
_LONGEST_LINE = 26  # letters
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # these may follow a row's \\
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\texttt{\char18}",
        "±": r"$\pm$",
    }
)


def as_latex(table: Table) -> str:
    """Columns that do not fit go on below, and rows that do not fit on the next page."""
    is_narrow = sum(_width_em(table, column) for column in table.columns) <= _COLUMN_EM
    floats: list[str] = []
    for page in _pages(table):
        caption = rf"\caption{{{_text(f'{table.title} ({table.context})')}}}"
        head = [caption, rf"\label{{tab:{table.name}}}"]
        if floats:
            head = [rf"\tablename~\ref{{tab:{table.name}}}, continued\par"]
        grids = [line for block, rows in page for line in _grid(block, rows)]
        note = [rf"\smallskip{{\raggedright {_text(table.note)}\par}}"] * bool(table.note)
        kind = "table" if is_narrow else "table*"
        style = rf"\footnotesize\setlength{{\tabcolsep}}{{{_GAP_EM / 2}em}}"
        body = [r"\centering", *head, style, *grids, *note]
        floats.append("\n".join([rf"\begin{{{kind}}}[tp]", *body, rf"\end{{{kind}}}", ""]))
    return "\\clearpage\n".join(floats)  # LaTeX can keep only so many floats waiting


def _pages(table: Table) -> list[list[tuple[Table, tuple[int, ...]]]]:
    """For each, its grids: a block of columns, and the numbers of some rows."""
    heading = 2 + max(len(_heading(table, column)) for column in table.columns)
    tallest = max(len(_lines(cell)) for row in table.rows for cell in row.values())
    per_grid = min(len(table.rows), max(1, (_PAGE_LINES - heading) // tallest))
    grids = product(
        table.blocks(lambda column: _width_em(table, column), _PAGE_EM),
        batched(range(len(table.rows)), per_grid, strict=False),
    )
    per_page = max(1, _PAGE_LINES // (heading + per_grid * tallest))
    return [list(page) for page in batched(grids, per_page, strict=False)]


def _grid(table: Table, rows: tuple[int, ...]) -> list[str]:
    sides = {c: "r" if c in table.numeric_columns else "l" for c in table.columns}
    header = [_stack([*map(_text, _heading(table, c))], "b", side) for c, side in sides.items()]
    body = [
        [_cell(table.rows[row].get(c, ""), side, row == table.chosen) for c, side in sides.items()]
        for row in rows
    ]
    first, *others = (" & ".join(cells) + r" \\" for cells in [header, *body])
    opening = rf"\smallskip\begin{{tabular}}{{@{{}}{''.join(sides.values())}@{{}}}}"
    return [opening, r"\toprule", first, r"\midrule", *others, r"\bottomrule", r"\end{tabular}\par"]


def _cell(cell: Cell, side: str, is_bold: bool) -> str:
    lines = [*map(_text, _lines(cell))]
    if isinstance(cell, Number):
        lines = [line.replace("-", "$-$") for line in lines]
        lines[1:] = [rf"{{\scriptsize {line}}}" for line in lines[1:]]
    if is_bold:
        lines = [rf"\textbf{{{line}}}" for line in lines]
    return _stack(lines, "t", side)


def _stack(lines: list[str], anchor: str, side: str) -> str:
    if len(lines) < 2:
        return "".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{r'\\'.join(lines)}\end{{tabular}}"


def _lines(cell: Cell) -> list[str]:
    if not isinstance(cell, Number):
        return textwrap.wrap(" ".join(cell.split()), _LONGEST_LINE) or [""]
    interval = [f"[{cell.range.replace(' to', ',')}]"] * bool(cell.interval)
    return [str(replace(cell, interval=None)), *interval]


def _heading(table: Table, column: str) -> list[str]:
    widest = max(len(line) for cell in table.cells(column) for line in _lines(cell))
    word = min(max(map(len, column.split()), default=0), _LONGEST_LINE)
    return textwrap.wrap(column, max(widest, word, min(len(column) // 2 + 2, _LONGEST_LINE), 8))


def _width_em(table: Table, column: str) -> float:
    """With the gap beside it."""
    widths = [_em(line) for line in _heading(table, column)]
    for row, cell in enumerate(table.cells(column)):
        own = [*map(_em, _lines(cell))]
        if isinstance(cell, Number):  # a minus is as wide as a plus, and an interval is set smaller
            figure, *interval = (_em(line.replace("-", "+")) for line in _lines(cell))
            own = [figure, *(0.94 * width for width in interval)]
        widths.append(max(own) * (1.16 if row == table.chosen else 1))
    return max(widths) + _GAP_EM


def _em(text: str) -> float:
    return sum(map(_letter_em, text))


@cache
def _letter_em(letter: str) -> float:
    """In Computer Modern, which Matplotlib brings along."""
    if not re.fullmatch(r"[A-Za-z0-9 .,:;%+()\[\]-]", letter):
        return 0.8 * cell_len(letter)
    font = get_font(findfont("cmr10"))
    return font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def _text(text: str) -> str:
    escaped = " ".join(text.split()).translate(_ESCAPES)
    return re.sub("-(?=-)", "-{}", escaped)  # two would join into a dash
