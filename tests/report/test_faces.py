"""From the report to the faces behind it, in a real browser."""

import base64
import shutil
from contextlib import chdir

import cv2
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from fer.report import gallery
from fer.report.pages import Origin, write_faces, write_report
from fer.report.ranking import standings
from tests.report.made import entry, predictions, seeded, store_faces

ODD = "</script><img src=x> & #1=é+'"
SHY = "turned away: fewer than 9 frontal frames"


def answers():
    """Two seeds that agree. One person has an odd id, and one clip a label that is surely wrong."""
    table = predictions(0.9, ("anger", "fear", ODD), takes=8).replace({"subject": {"p1": ODD}})
    table.loc[0, ["predicted", "p_anger", "p_fear", f"p_{ODD}"]] = "fear", 0.01, 0.98, 0.01
    wrong = (table["label"] != table["predicted"]) & (table.index > 0)
    table.loc[wrong, list(table.filter(regex="^p_"))] = table.filter(regex="^p_") / 2 + 1 / 6
    return seeded(table, table)


TABLE = answers()
MISTAKES = TABLE[TABLE["label"] != TABLE["predicted"]]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    reasons = {"gone.mp4": "no face", "shy.mp4": SHY}
    left_out = pd.DataFrame(reasons.items(), columns=["clip", "reason"])
    run = entry("sfcn", TABLE, left_out=left_out.assign(dataset="lab", subject=None, label="fear"))
    run.result.funnel.left_out.append(
        run.result.funnel.left_out[0].model_copy(update={"reason": SHY})
    )
    grays = dict.fromkeys(TABLE["clip"], 0) | {TABLE["clip"][0]: 100, "shy.mp4": 200}
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("DVC_ROOT", str(folder))
        store_faces("lab", TABLE, grays)
        write_report(datasets := standings([run]), Origin("", ""), folder)
        write_faces(datasets, folder)
    return folder


@pytest.fixture(scope="module")
def tab(browser):
    """One for all tests, as a new one takes a second."""
    return browser.new_page(viewport={"width": 360, "height": 800})


@pytest.fixture
def visit(tab):
    def open_at(file, place=""):
        tab.goto(file.as_uri() + place)
        return tab

    yield open_at
    assert not tab.page_errors()
    assert not tab.console_messages()
    assert all(request.url.startswith(("file:", "data:")) for request in tab.requests())
    tab.goto("about:blank")


def follow(page, link):
    link.click()
    expect(page.locator("#count")).not_to_be_empty()


def shown(page, slot="clip"):
    return page.locator(f"#found [data-slot={slot}]").all_text_contents()


def grays(page):
    urls = page.locator("#found img").evaluate_all("all => all.map(image => image.src)")
    files = (np.frombuffer(base64.b64decode(url.partition(",")[2]), np.uint8) for url in urls)
    return [round(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE).mean()) for file in files]


def test_a_confusion_cell_leads_to_its_faces(visit, report):
    page = visit(report / "index.html")
    follow(page, page.get_by_role("link", name=f"Faces: fear, answered {ODD}"))
    own = MISTAKES[MISTAKES["label"] == "fear"]
    assert sorted(shown(page)) == sorted(set(own["clip"]))
    assert f"with {len(own)} answers" in page.inner_text("#count")
    assert (set(shown(page, "truth")), set(shown(page, "answer"))) == ({"fear"}, {ODD})
    assert page.locator("img[src=x]").count() == 0
    assert "faces.html" not in (report / "figures/lab.sfcn.confusion.svg").read_text("utf-8")


def test_a_person_leads_to_their_faces(visit, report):
    page = visit(report / "index.html")
    follow(page, page.locator("figure", has_text="By person").get_by_role("link", name=ODD))
    assert shown(page, "person") == [ODD] * 24


@pytest.mark.parametrize(
    ("reason", "clip", "faces"), [(SHY, "shy.mp4", [220]), ("no face", "gone.mp4", [])]
)
def test_a_reason_leads_to_the_clips_left_out(visit, report, reason, clip, faces):
    page = visit(report / "index.html")
    follow(page, page.get_by_role("link", name=f"Left out: {reason}"))
    assert (shown(page), shown(page, "reason"), grays(page)) == ([clip], [reason], faces)


def test_a_likely_label_error_is_pointed_out_with_its_own_face(visit, report):
    page = visit(report / "index.html")
    follow(page, page.get_by_role("link", name="1 likely label error"))
    assert " ".join(page.inner_text("#found").split()) == (
        "likely label error truth anger answer fear confidence 98%, 2 of 2 times "
        "person p0 p0/anger-0.mp4"
    )
    assert grays(page) == [140]  # the last frame of an onset


def test_filters_combine_and_the_back_button_undoes_them(visit, report):
    page = visit(report / "faces.html")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert sorted(shown(page)) == sorted(set(MISTAKES["clip"]))
    page.select_option("[name=show]", "all")
    page.select_option("[name=person]", "p2")
    page.select_option("[name=truth]", "fear")
    page.fill("[name=clip]", "FEAR-3")
    assert shown(page) == ["p2/fear-3.mp4"]
    page.go_back()
    expect(page.locator("#found figure")).to_have_count(24)
    assert page.input_value("[name=truth]") == ""


def test_pages_reach_every_answer(visit, report):
    page = visit(report / "faces.html", "#show=all")
    seen = shown(page)
    for number in 2, 3, 4:
        page.click("#next")
        expect(page.locator("#page")).to_have_text(f"Page {number} of 4")
        seen += shown(page)
    assert sorted(seen) == sorted(set(TABLE["clip"]))
    assert page.is_hidden("#next")


def test_a_link_to_a_run_that_is_gone_shows_no_others_faces(visit, report):
    page = visit(report / "faces.html", "#dataset=lab&run=old")
    assert (shown(page), "no such run" in page.inner_text("#count")) == ([], True)


def test_30000_samples_are_searched_while_few_are_in_the_page(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = predictions(0.5, people=1000, takes=10)
    store_faces("lab", table, dict.fromkeys(table["clip"], 0))
    write_faces(standings([entry("sfcn", table)]), tmp_path)
    page = visit(tmp_path / "faces.html", "#show=all")
    assert page.inner_text("#count").startswith("30,000 samples")
    assert page.locator("*").count() < 3000
    page.fill("[name=clip]", "p999/fear-9")
    assert shown(page) == ["p999/fear-9.mp4"]


def test_a_face_is_drawn_again_only_when_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, drawn, draw = predictions(1), [], gallery._face
    monkeypatch.setattr(gallery, "_face", lambda *given: drawn.append(1) or draw(*given))
    found = []
    for gray in 0, 0, 50:
        shutil.rmtree("data", ignore_errors=True)
        store_faces("lab", table, dict.fromkeys(table["clip"], gray))
        found.append(gallery.Faces().catalogue(standings([entry("sfcn", table)]))["pictures"][0])
    assert len(drawn) == 2
    assert found[0] == found[1] != found[2]
