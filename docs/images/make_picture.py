"""Makes report.png: run it from a workspace where the demo, and nothing else, has been built.

It needs playwright, and chromium on PATH.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from fer.runtime import layout
from fer.workspace.params import Params

FACES = 8
WIDTH_PX = 960

# The first gallery's faces, without their LBP images, go above the report's title.
READ_FACES = """count => [...document.querySelector('.chapter .tiles')
    .querySelectorAll('img:first-child')].slice(0, count).map(face => face.outerHTML).join('')"""
SHOW_FACES = """faces => {
    document.body.insertAdjacentHTML('afterbegin', `<div id="faces">${faces}</div>`);
    document.querySelectorAll('.chapter').forEach(chapter => chapter.remove());
}"""
STYLE = """body { padding-block: 2rem }
#faces { display: flex; gap: .5rem; margin-bottom: 1.8rem }
#faces img { flex: 1; min-width: 0; border-radius: .4rem }"""


def main() -> None:
    params = Params.load()
    if not params.datasets or params.datasets.keys() - params.generate.keys():
        sys.exit("error: the picture is published, so its workspace may hold only drawn faces")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH_PX, "height": 100})
        page.goto((layout.REPORTS / "faces.html").resolve().as_uri())
        faces = page.evaluate(READ_FACES, FACES)
        page.goto((layout.REPORTS / "index.html").resolve().as_uri())
        page.evaluate(SHOW_FACES, faces)
        page.add_style_tag(content=STYLE)
        picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    picture.save(Path(__file__).with_name("report.png"), optimize=True)


if __name__ == "__main__":
    main()
