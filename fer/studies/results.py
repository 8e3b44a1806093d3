"""A workspace's stored results, as the report takes them."""

from collections.abc import Iterator
from pathlib import Path

from fer.evaluation.result import Result, read_predictions
from fer.report.entry import Entry
from fer.report.ranking import Standings, standings
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.workspace.check import section_of
from fer.workspace.params import Followup, Params, Run
from fer.workspace.presets import apply_preset
from fer.workspace.tools import git


def load_standings(params: Params) -> list[Standings]:
    runs = params.all_runs.values()
    return standings([entry for run in runs for entry in load_entries(params, run)])


def load_entries(params: Params, run: Run, root: Path = Path()) -> list[Entry]:
    """The run's plain entry, then its variants."""
    folder = root / layout.data("evaluate", run.dataset, run.name)
    if not folder.is_dir():
        raise FerError(f"{run.name} on {run.dataset} has no results yet: run `dvc repro`")
    result = Result.load(folder)
    sections = [params.model_sections[link.params] for link in lineage(params, run)]
    return Entry(
        result,
        read_predictions(folder),
        recipe=run.recipe,
        method=digest(run.model, sections, params.labels[run.recipe], params.augment[run.recipe]),
        data_format=params.datasets[run.dataset].format,
        off_paper=_off_paper(result),
    ).with_variants(folder)


def lineage(params: Params, run: Run) -> Iterator[Run]:
    """The run that this one starts from, if any, and then itself."""
    if isinstance(run, Followup) and (parent := params.find_run(run.dataset, run.parent)):
        yield parent
    yield run


def runs_on(params: Params, dataset: str) -> dict[str, Run]:
    """The runs that train and test on this dataset, by key."""
    if dataset not in params.datasets:
        raise FerError(f"{dataset!r} is not one of the datasets: {', '.join(params.datasets)}")
    runs = {**params.runs, **params.followups}
    return {key: run for key, run in runs.items() if run.dataset == dataset}


def describe_commit() -> str:
    try:
        commit = git("rev-parse", "HEAD").strip()
    except FerError:
        return "none: this workspace has no git commit"
    edited = git("status", "--porcelain", "--", "fer", "stages", "dvc.yaml", str(layout.PARAMS))
    return commit + ", with uncommitted changes to code or params" * bool(edited)


def _off_paper(result: Result) -> tuple[str, ...]:
    used = {section_of(result.model): dict(result.card["settings"])}
    if result.model == "multirate":
        used["features"] = {"size_px": result.card["task"]["lbp_px"]}
    return tuple(apply_preset(used, "paper"))
