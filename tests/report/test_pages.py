import re

import pytest

from fer.evaluation.fusion import fusion_curve
from fer.evaluation.metrics import headline
from fer.evaluation.multilabel import level_scores, multilabel_scores
from fer.report.pages import Origin, write_faces, write_report
from fer.report.ranking import standings
from tests.report.made import CLASSES, entry, predictions, seeded
from tests.report.readers import compiled, visit

MARKUP = "<img src=x>$^$"
ORIGIN = Origin("c0ffee", "path: </pre><script>alert(1)</script>")


def multilabel_entry():
    table, levels = predictions(0.5, seed=2), ["low", "high"]
    table = table.assign(level=table.index % 2, predicted_level=table.index // 2 % 2)
    table = table.assign(**{f"score_{name}": table[f"p_{name}"] for name in CLASSES})
    table = table.assign(**{f"score_level {name}": 0.4 for name in levels})
    result = {
        "card": {"task": {"classes": list(CLASSES), "levels": levels}},
        "levels": level_scores(table, levels),
        "multilabel": multilabel_scores(table, list(CLASSES), levels),
        "levels_derived": True,
        "histories": {"1": {"epochs": [], "seconds": 1}},
    }
    return entry("mlknn", table, result=result, data_format="ckplus")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    curve = {"fusion_curve": fusion_curve(predictions(0.6), predictions(0.4, seed=1))[::20]}
    odd = predictions(0.8, (MARKUP, "fear")).assign(meta_site=MARKUP, subject=None)
    entries = [
        entry("sfcn", odd, "demo", "random_clips", {"synthetic": True}),
        entry("hybrid", seeded(predictions(0.85), predictions(0.9, seed=4))),
        entry("hybrid", predictions(0.95), variant="person_calibrated"),
        entry("hybrid_random", predictions(1), protocol="random_clips", method="hybrid"),
        entry("dfscn", predictions(0.55, people=24, seed=3), result=curve, variant="fused"),
        multilabel_entry(),
    ]
    folder = tmp_path_factory.mktemp("reports")
    write_report(standings(entries), ORIGIN, folder)
    return folder


@pytest.mark.parametrize(("width", "scheme"), [(360, "dark"), (1200, "light")])
def test_the_page_fits_and_is_legible_offline(browser, report, width, scheme):
    size = {"width": width, "height": 800}
    page, events = visit(browser, report / "index.html", viewport=size, color_scheme=scheme)
    assert events == [(report / "index.html").as_uri()]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert ink == {"dark": "rgb(227, 231, 237)", "light": "rgb(28, 36, 48)"}[scheme]
    assert page.locator("svg text").first.evaluate("text => getComputedStyle(text).fill") == ink


def test_the_page_opens_with_the_answer(browser, report):
    page, _ = visit(browser, report / "index.html")
    real, drawn = page.locator(".answer").all_inner_texts()
    assert page.locator("h2").first.inner_text().startswith("hybrid is best")
    for words in "4 subject folds", "The protocol alone moves hybrid", "calibrated on each test":
        assert words in real
    assert "synthetic" not in real
    assert "synthetic" in drawn
    assert "No run here is known to keep people apart" in drawn


def test_the_page_holds_every_part(browser, report):
    text = visit(browser, report / "index.html")[0].inner_text("body")
    parts = ["Paired comparisons", "Leakage", "mlknn beside its paper", "Left out: no face"]
    parts += ["Size and speed", "Fusion weight", "weighted kappa", "Hamming loss", "level high"]
    parts += ["nobody rated them", "By person", "without subject ids", "c0ffee", "da7a", "f10e"]
    assert [part for part in parts if part not in text] == []


def test_markup_stays_text_and_there_is_no_picture(browser, report):
    page, _ = visit(browser, report / "index.html")
    assert page.locator("img, image, script").count() == 0
    assert MARKUP in page.locator("td").all_inner_texts()
    assert MARKUP in page.locator("svg text").all_text_contents()
    assert page.inner_text("pre") == ORIGIN.params


def test_both_of_a_runs_scores_are_on_the_card_under_their_names(browser, report):
    real, drawn = visit(browser, report / "index.html")[0].locator(".answer").all_inner_texts()
    table = predictions(0.55, people=24, seed=3)
    shared, own = (100 * headline(part)["uar"] for part in (table[:96], table))
    assert "Shared samples\nOwn samples" in real
    assert re.search(rf"dfscn fused\n{shared:.1f} .*\n{own:.1f} of 288\n", real)
    assert "own samples" not in drawn


def test_every_table_and_figure_links_to_its_files_and_every_file_is_linked(browser, report):
    page, _ = visit(browser, report / "index.html")
    linked = page.locator(".files a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
    assert sorted(linked) == sorted(f.relative_to(report).as_posix() for f in report.glob("*/*"))
    assert page.locator("figure:not(:has(.files)) h4").all_inner_texts() == ["Runs"]
    assert {"tables/lab.mean-and-sd.tex", "tables/lab.random_clips.scores.csv"} < set(linked)


def test_print_shows_closed_sections_and_cuts_nothing(browser, report):
    page = browser.new_page(viewport={"width": 680, "height": 900})  # A4 inside its margins
    page.goto((report / "index.html").as_uri())
    parts = page.locator("td, pre, svg")
    count_hidden = "all => all.filter(one => !one.checkVisibility()).length"
    assert parts.evaluate_all(count_hidden) > 100
    page.emulate_media(media="print")
    assert parts.evaluate_all(count_hidden) == 0
    sticks_out = "one => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight"
    assert not page.locator("html, .scroll").evaluate_all(
        f"([html, ...boxes]) => html.scrollWidth > 680 || boxes.some({sticks_out})"
    )


def test_on_a_phone_just_the_tables_that_scroll_say_so(browser, report):
    page, _ = visit(browser, report / "index.html", viewport={"width": 360, "height": 800})
    page.screenshot()  # scroll timelines start with a frame
    states = page.locator(".scroll:has(table)").evaluate_all(
        """all => all.map(box => [
            box.scrollWidth > box.clientWidth,
            box.querySelector('.more').checkVisibility({visibilityProperty: true}),
        ])"""
    )
    assert {tuple(state) for state in states} == {(True, True), (False, False)}


def test_every_table_compiles_and_fits_the_page(report, tmp_path):
    compiled(sorted(report.glob("tables/*.tex")), tmp_path)


def test_every_file_of_synthetic_figures_says_so(report):
    files = [file for file in report.glob("*/demo.*") if file.suffix != ".pdf"]
    assert {file.suffix for file in files} == {".md", ".csv", ".tex", ".svg"}
    assert [file.name for file in files if "synthetic" not in file.read_text("utf-8")] == []


def test_a_workspace_without_runs_gets_pages_that_say_so(tmp_path):
    write_report([], ORIGIN, tmp_path)
    write_faces([], tmp_path)
    for name in "index.html", "faces.html":
        assert "no runs yet" in (tmp_path / name).read_text("utf-8")
