"""One run with some params changed, as a DVC experiment outside the workspace."""

import json
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.api import DVCFileSystem

from fer.report.entry import Entry
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.provenance import STAGES, provenance
from fer.studies.results import load_entries
from fer.workspace.params import Params, Run
from fer.workspace.plan import plan_runs
from fer.workspace.tools import dvc, git


@dataclass(frozen=True)
class Experiment:
    params: Params
    key: str  # the run's
    changes: dict[str, Any]  # by dotted key

    @cached_property
    def fingerprint(self) -> str:
        """Of all that shapes the result. It ends the experiment's name, which marks it as done."""
        values = self.params.model_dump()
        for dotted, value in self.changes.items():
            *sections, name = dotted.split(".")
            reduce(getitem, sections, values)[name] = value
        code = [provenance(stage) for stage in STAGES if stage != "report"]
        return digest(_inputs(Params.parse(values), self.key), code)[:10]

    @property
    def overrides(self) -> list[str]:
        return [f"++{key}={json.dumps(value)}" for key, value in self.changes.items()]

    def finished_as(self) -> str | None:
        references = git("for-each-ref", "--format=%(refname)", "refs/exps").split()
        return next((r for r in references if r.endswith(f"-{self.fingerprint}")), None)

    def run(self, name: str) -> None:
        options = [word for override in self.overrides for word in ("-S", override)]
        name = f"{name}-{self.fingerprint}"
        dvc("exp", "run", "--temp", "--name", name, *options, f"evaluate@{self.key}")

    def entry(self) -> Entry:
        run, reference = self.params.runs[self.key], self.finished_as()
        if not reference:
            raise FerError(f"the experiment on {self.key} did not finish, for the reason above")
        return stored_entry(self.params, run, reference)


def stored_entry(params: Params, run: Run, reference: str) -> Entry:
    """The run's result as an experiment left it."""
    folder, name = layout.data("evaluate", run.dataset, run.name), reference.rpartition("/")[2]
    with TemporaryDirectory() as root:
        try:
            files = DVCFileSystem(".", rev=reference)
            files.get(folder.as_posix(), str(root / folder), recursive=True)
        except FileNotFoundError as error:
            raise FerError(
                f"DVC's cache no longer holds the results of {name}; "
                f"after `dvc exp remove {name}` it can be run again"
            ) from error
        return load_entries(params, run, Path(root))[0]


def _inputs(params: Params, key: str) -> list[Any]:
    """Only the params and raw files that reach this run."""
    run, plan = params.runs[key], plan_runs(params)[key]
    names, recipe = dict.fromkeys([run.dataset, *run.sources]), plan.recipe
    places = [
        Path(place)
        for name in names.keys() - params.generate.keys()
        for place in (params.datasets[name].path, params.datasets[name].media)
    ]
    files = sorted({f for place in places for f in (place, *place.rglob("*")) if f.is_file()})
    parent = params.parent_key(run)
    return [
        [run, plan, params.align, params.frontal, params.features, params.train],
        [params.labels[recipe], params.augment[recipe], params.split.protocols[recipe]],
        params.split.model_dump(exclude={"protocols"}),
        [(params.datasets[name], params.generate.get(name)) for name in names],
        [(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files],
        parent and _inputs(params, parent),
    ]
