"""Writing the report's pages and files."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

import fer
from fer.report import verdict
from fer.report.contents import chapter
from fer.report.entry import chance
from fer.report.exports import write_table, write_text
from fer.report.gallery import galleries
from fer.report.ranking import Standings
from fer.report.table import Table, percent

_PACKAGES = ("torch", "timm", "numpy", "scikit-learn", "av", "dvc", "mlflow")


class Origin(NamedTuple):
    commit: str
    params: str  # the text of params.yaml


def write_report(datasets: Sequence[Standings], origin: Origin, out: Path) -> None:
    chapters = [chapter(dataset) for dataset in datasets]
    tables, figures = out / "tables", out / "figures"
    for folder in tables, figures:
        folder.mkdir(parents=True, exist_ok=True)
    for one in chapters:
        for table in one.all_tables:
            write_table(table, tables)
        for chart in one.all_charts:
            chart.write(figures)
    versions = {"fer": fer.__version__, "Python": python_version()}
    versions |= {name: version(name) for name in _PACKAGES}
    runs = _runs_table(datasets)
    _render(out / "index.html", chapters=chapters, origin=origin, versions=versions, runs=runs)


def write_faces(datasets: Sequence[Standings], out: Path) -> None:
    _render(out / "faces.html", datasets=[(dataset, galleries(dataset)) for dataset in datasets])


def _runs_table(datasets: Sequence[Standings]) -> Table:
    rows: list[Any] = [
        {
            "Dataset": dataset.dataset,
            "Run": run.name,
            "Data hash": run.result.data_hash,
            "MLflow run": run.result.mlflow_run,
        }
        for dataset in datasets
        for run in dataset.runs
    ]
    note = "A data hash covers the content of the files used and the labels given to them."
    return Table("runs", "Runs", "", rows, note)


def _render(file: Path, **values: Any) -> None:
    templates = Environment(
        loader=PackageLoader("fer.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(words=verdict, percent=percent, chance=chance)
    write_text(file, templates.get_template(file.name).render(values))
