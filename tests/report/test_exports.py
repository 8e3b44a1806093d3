import csv
import io
from html import escape

from markdown_it import MarkdownIt

from fer.report.exports import as_csv, as_latex, as_markdown
from fer.report.table import Number, Table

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


def test_latex_holds_no_command_of_the_users():
    assert r"\textbackslash{}input\{x\} 5\% \$ & 1 \\" in as_latex(texts_table())
    lines = as_latex(SCORES).splitlines()
    assert r"a\_b & -1.2 (-3.0 to +0.5) \\" in lines
    assert r"{[}c{]} &  \\" in lines
    assert "4 subject folds" in lines[2]
