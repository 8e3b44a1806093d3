"""A figure, drawn once for the page and for its files."""

import io
import re
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fer.runtime.files import atomic

# style.css finds these colours in the page's figures and swaps them in dark mode.
INK, MUTED, RULE, ACCENT = "#1c2430", "#5d6877", "#d9dee5", "#2563a8"

_STYLE: Any = {
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Liberation Sans", "DejaVu Sans"],
    "text.parse_math": False,  # a label may hold dollar signs
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": RULE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": RULE,
    "ytick.color": RULE,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "savefig.transparent": True,
    "svg.fonttype": "none",
    "svg.hashsalt": "fer",
    "pdf.fonttype": 42,
}
_CAPTION_LETTERS_PER_INCH = 19


@dataclass
class Chart:
    name: str  # of its files
    title: str
    context: str  # dataset and protocol, which are drawn into the figure
    note: str = ""
    svg: str = ""
    pdf: bytes = b""
    # On the page alone: a shape's gid, and the address and words of its link.
    links: dict[str, tuple[str, str]] = field(default_factory=dict)

    @contextmanager
    def drawing(self, width_in: float = 4, height_in: float = 3.3) -> Iterator[Axes]:
        with matplotlib.rc_context(_STYLE):
            figure = Figure((width_in, height_in), layout="constrained")
            yield figure.add_subplot()
            caption = textwrap.fill(self.context, int(width_in * _CAPTION_LETTERS_PER_INCH))
            figure.supxlabel(caption, x=0.01, ha="left", size=7.5, color=MUTED)
            svg, pdf = io.StringIO(), io.BytesIO()
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Date", "Creator"]))
            figure.set_layout_engine("none")  # it is laid out already, which is the slow part
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        self.svg, self.pdf = svg.getvalue(), pdf.getvalue()

    @property
    def element(self) -> str:
        def linked(shape: re.Match[str]) -> str:
            url, words = map(escape, self.links[shape[1]])
            return f'<a href="{url}"><title>{words}</title>{shape[2]}</a>'

        svg = self.svg[self.svg.index("<svg") :]
        return re.sub(r'<g id="(link-\d+)">(.*?)</g>', linked, svg, flags=re.DOTALL)

    def write(self, folder: Path) -> None:
        for suffix, content in ("svg", self.svg.encode()), ("pdf", self.pdf):
            with atomic(folder / f"{self.name}.{suffix}") as scratch:
                scratch.write_bytes(content)
