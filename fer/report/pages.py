"""Writing the report's pages and files."""

import base64
import hashlib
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
from fer.report.gallery import Faces
from fer.report.links import faces_url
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
    faces = Faces()
    script = (Path(__file__).parent / "templates/faces.js").read_text("utf-8")
    _render(
        out / "faces.html",
        datasets=[(dataset, faces.galleries(dataset)) for dataset in datasets],
        catalogue=faces.catalogue(datasets),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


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
    return Table("", "Runs", "", rows, note)  # it has no files


def _render(file: Path, **values: Any) -> None:
    templates = Environment(
        loader=PackageLoader("fer.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(words=verdict, percent=percent, chance=chance, faces_url=faces_url)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    write_text(file, templates.get_template(file.name).render(values))
