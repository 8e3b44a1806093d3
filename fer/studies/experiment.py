"""One run with some params changed, as a DVC experiment outside the workspace."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dvc.api import DVCFileSystem

from fer.report.entry import Entry
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.runtime.files import file_sha256
from fer.studies.results import lineage, load_entries
from fer.workspace.params import Params
from fer.workspace.tools import dvc, git

# Code that only reads results. An edit there spoils no finished experiment.
_READERS = {"cli", "inference", "report", "studies"}


@dataclass(frozen=True)
class Experiment:
    params: Params
    key: str  # the run's
    changes: dict[str, Any]  # by dotted key

    @cached_property
    def fingerprint(self) -> str:
        """Of all that shapes the result. It ends the experiment's name, which marks it as done."""
        return digest(self._settings() | self.changes, _code(), self._raw_files())[:10]

    @property
    def overrides(self) -> list[str]:
        changes = (self.changes | self._absolute_paths()).items()
        return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in changes]

    def finished_as(self) -> str | None:
        references = git("for-each-ref", "--format=%(refname)", "refs/exps").split()
        return next((r for r in references if r.endswith(f"-{self.fingerprint}")), None)

    def run(self, name: str) -> None:
        stage = "evaluate_followup" if self.key in self.params.followups else "evaluate"
        options = [word for override in self.overrides for word in ("-S", override)]
        name = f"{name}-{self.fingerprint}"
        dvc("exp", "run", "--temp", "--name", name, *options, f"{stage}@{self.key}")

    def entry(self) -> Entry:
        run, reference = self.params.all_runs[self.key], self.finished_as()
        if not reference:
            raise FerError(f"the experiment on {self.key} did not finish, for the reason above")
        folder = layout.data("evaluate", run.dataset, run.name)
        with TemporaryDirectory() as root:
            try:
                DVCFileSystem(".", rev=reference).get(
                    folder.as_posix(), str(root / folder), recursive=True
                )
            except FileNotFoundError as error:
                name = reference.rpartition("/")[2]
                raise FerError(
                    f"DVC's cache no longer holds the results of {name}; "
                    f"after `dvc exp remove {name}` it is trained again"
                ) from error
            return load_entries(self.params, run, Path(root))[0]

    def _settings(self) -> dict[str, Any]:
        """Only those that reach this run, by dotted key."""
        values, run = self.params.model_dump(), self.params.all_runs[self.key]
        values["split"]["protocols"] = values["split"]["protocols"].get(run.recipe)
        whole = ["align", "frontal", "features", "split", "train"]
        whole += [link.params for link in lineage(self.params, run)]
        sections = {name: values[name] for name in whole} | {"run": run.model_dump()}
        for name in "generate", "datasets", "labels", "augment":
            part = run.recipe if name in ("labels", "augment") else run.dataset
            sections[f"{name}.{part}"] = values[name].get(part, {})
        return {f"{name}.{k}": v for name, section in sections.items() for k, v in section.items()}

    def _raw_places(self) -> dict[str, Path]:
        """By dotted key. A generated dataset has none: its params say all."""
        dataset = self.params.all_runs[self.key].dataset
        if dataset in self.params.generate:
            return {}
        source = self.params.datasets[dataset].model_dump()
        return {f"datasets.{dataset}.{key}": Path(source[key]) for key in ("path", "media")}

    def _raw_files(self) -> list[tuple[str, int, int]]:
        places = self._raw_places().values()
        files = sorted({f for place in places for f in (place, *place.rglob("*")) if f.is_file()})
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]

    def _absolute_paths(self) -> dict[str, str]:
        """The experiment's copy of the workspace holds nothing that git ignores."""
        places = self._raw_places().items()
        return {key: str(place.resolve()) for key, place in places if not place.is_absolute()}


def _code() -> list[str]:
    files = [file for folder in ("fer", "stages") for file in sorted(Path(folder).rglob("*.py"))]
    return [file_sha256(file) for file in files if file.parts[1] not in _READERS]
