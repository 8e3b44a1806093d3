"""The programs that users read the report with."""

import re
import shutil
import subprocess

import pytest


def visit(browser, file, **options):
    """The page with all its sections open, and whatever it requested or complained of."""
    page, events = browser.new_page(**options), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(file.as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    return page, events


def compiled(tables, folder, layout="10pt"):
    """Fails unless pdflatex sets these files with booktabs alone, and all of them fit."""
    if not shutil.which("pdflatex"):
        pytest.skip("there is no pdflatex on PATH")
    opening = rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
    inputs = [rf"\input{{{file}}}\clearpage" for file in tables]
    (folder / "paper.ltx").write_text("\n".join([opening, *inputs, r"\end{document}"]))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.ltx"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    faults = re.findall(r"(?:Overfull|Float too large).*", done.stdout)
    assert not faults, faults
    labels = re.findall(r"\\newlabel\{tab:(.+?)\}", (folder / "paper.aux").read_text())
    assert labels == [file.stem for file in tables]
