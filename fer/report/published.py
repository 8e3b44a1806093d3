"""The papers' figures beside ours, with what differs between them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from fer.report.entry import Entry
from fer.report.measures import MEASURES, measure
from fer.report.table import Row, Table


def published_tables(run: Entry) -> Iterator[Table]:
    ours = run.result.metrics | run.result.multilabel
    for paper in _papers():
        figures = paper["figures"].get(run.data_format, {}).get(run.result.model, {})
        if "accuracy" in figures and "paper_weighted_accuracy" in ours:
            figures = figures | {"paper_weighted_accuracy": figures["accuracy"]}
        rows: list[Row] = [
            {
                "Measure": MEASURES[name],
                "Published": measure(name, value),
                "Ours": measure(name, ours[name]),
            }
            for name, value in figures.items()
            if name in ours
        ]
        if rows and not run.is_transfer:
            title = f"{run.name} beside its paper"
            yield Table(
                f"{run.stem}.beside-its-paper", title, run.context, rows, _differences(run, paper)
            )


def _differences(run: Entry, paper: dict[str, Any]) -> str:
    protocol = run.result.protocol
    sizes = "; ".join(run.off_paper)
    sentences = [
        f"{paper['source']}.",
        f"The paper uses {paper['split']}; we use {protocol.description}.",
        "The figures are therefore not comparable." * (protocol.name != paper["protocol"]),
        paper["remark"],
        f"We use {run.result.funnel.clips_used:,} clips in {len(run.classes)} classes.",
        f"From our sizes to the paper's: {sizes}." if sizes else "We use the paper preset.",
    ]
    return " ".join(filter(None, sentences))


@cache
def _papers() -> list[dict[str, Any]]:
    return YAML(typ="safe").load(Path(__file__).with_suffix(".yaml"))
