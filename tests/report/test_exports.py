import csv
import io
from html import escape

import pytest
from markdown_it import MarkdownIt

from fer.report.ablations import Arm, compare_sweep
from fer.report.exports import as_csv, as_markdown, write_table
from fer.report.latex import as_latex
from fer.report.table import Number, Table
from tests.report.made import entry, predictions, seeded
from tests.report.readers import compiled

TEXTS = ["=1+1", "@a", "a|b", "<b>x</b> &amp;", "*x* _y_ `z` [a](b)", "a\\", r"\input{x} 5% $"]
SCORES = Table(
    "lab.scores",
    "Scores",
    "lab: 4 subject folds",
    [{"Run": "a_b", "Gain": Number(-1.25, "+.1f", (-3, 0.5))}, {"Run": "[c]"}],
)


def texts_table():
    return Table("t", "T", "lab", [{"Label": text, "Count": Number(1)} for text in TEXTS])


def test_markdown_shows_text_as_it_is():
    html = MarkdownIt("commonmark").enable("table").render(as_markdown(texts_table()))
    for text in TEXTS:
        assert f"<td>{escape(text)}</td>" in html


def test_csv_holds_no_formula():
    labels = [row["Label"] for row in csv.DictReader(io.StringIO(as_csv(texts_table())))]
    assert labels == ["'=1+1", "'@a", *TEXTS[2:]]


def test_csv_keeps_numbers_as_numbers_beside_their_protocol():
    rows = list(csv.reader(io.StringIO(as_csv(SCORES)), quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [
        ["Run", "Gain", "Gain low", "Gain high", "Context"],
        ["a_b", -1.25, -3, 0.5, "lab: 4 subject folds"],
        ["[c]", "", "", "", "lab: 4 subject folds"],
    ]


def test_each_format_gives_the_sd_and_marks_the_chosen_row():
    rows = [{"Run": name, "UAR": Number(60, ".1f", sd=sd)} for name, sd in (("a", 0), ("b", 2.5))]
    table = Table("t", "T", "lab", rows, chosen=1)
    assert "| a | 60.0 ± 0.0 |\n| **b** | **60.0 ± 2.5** |" in as_markdown(table)
    assert r"\textbf{b} & \textbf{60.0 $\pm$ 2.5}" in as_latex(table)
    found = [(row["UAR sd"], row["Chosen"]) for row in csv.DictReader(io.StringIO(as_csv(table)))]
    assert found == [("0", ""), ("2.5", "yes")]


def test_latex_holds_no_command_of_the_users():
    assert r"\textbackslash{}input\{x\} 5\% \$ & 1 \\" in as_latex(texts_table())
    lines = as_latex(SCORES).splitlines()
    assert r"{[}c{]} &  \\" in lines
    assert lines[2:4] == [r"\caption{Scores (lab: 4 subject folds)}", r"\label{tab:lab.scores}"]


def test_a_sweep_is_one_grid_in_latex():
    runs = [entry("net", seeded(predictions(0.9), predictions(right))) for right in (0.3, 0.6)]
    arms = [Arm({"model.depths": "[5, 10, 15]"}, [run]) for run in runs]
    assert as_latex(compare_sweep("t", "T", arms)[0]).count(r"\toprule") == 1


@pytest.mark.parametrize("layout", ["11pt", "twocolumn"])
def test_latex_fits_the_page_whatever_the_table(tmp_path, layout):
    score = Number(-100, "+.1f", (-100, 100))
    tables = {
        "texts": [{"Label": text, "Count": score} for text in [*TEXTS, 'é -- "a" !`b`']],
        "wide": [{"Step": "WM_" * 40} | {f"run_{n}, " * n: score for n in range(1, 14)}] * 5,
        "long": [{"Person": f"Z{n}", "Accuracy %": Number(n)} for n in range(2000)],
        "full": [{"Run": "a"} | {"i" * n + "Wm": score for n in range(12)}],
        "narrow": [{"Run": "a" * 20, "UAR %": score, "Gain": score}],
    }
    for name, rows in tables.items():
        write_table(Table(name, "T", "lab: 4 subject folds", rows, "A note. " * 40, 0), tmp_path)
    compiled(sorted(tmp_path.glob("*.tex")), tmp_path, layout)
    assert (tmp_path / "long.tex").read_text().count("Z") == 2000
    assert (tmp_path / "wide.tex").read_text().count("+100.0{]}") == 13 * 5
