"""A workspace's stored results, as the report takes them."""

from pathlib import Path

import pandas as pd

from fer.evaluation.result import Result, left_out_file, read_predictions
from fer.report.entry import Entry
from fer.report.ranking import Standings, standings
from fer.runtime import layout
from fer.runtime.cache import digest
from fer.runtime.errors import FerError
from fer.workspace.editing import apply_preset
from fer.workspace.params import Params, Run
from fer.workspace.plan import section_of
from fer.workspace.tools import git

TWIN_SUFFIX = "_random"  # of the leakage check's runs and recipes


def load_standings(params: Params) -> list[Standings]:
    runs = params.runs.values()
    return standings([entry for run in runs for entry in load_entries(params, run)])


def load_entries(params: Params, run: Run, root: Path = Path()) -> list[Entry]:
    """The run's plain entry, then its variants."""
    folder = root / layout.data("evaluate", run.dataset, run.name)
    if not folder.is_dir():
        raise FerError(f"{run.name} on {run.dataset} has no results yet: run `dvc repro`")
    if not left_out_file(folder).exists():
        raise FerError(f"{run.name}'s results come from an earlier fer: run `dvc repro`")
    result = Result.load(folder)
    card, parent = result.card, (run.start_from or "").removesuffix(TWIN_SUFFIX)
    recipe = card["preprocessing"]["labels"], params.augment.get(result.recipe)
    return Entry(
        result,
        read_predictions(folder),
        read_predictions(folder, "validation"),
        pd.read_parquet(left_out_file(folder)),
        method=digest(result.model, card["settings"], recipe, run.sources, parent),
        data_format=params.datasets[run.dataset].format,
        off_paper=_off_paper(result),
    ).with_variants(folder)


def runs_on(params: Params, dataset: str) -> dict[str, Run]:
    """The runs that are tested on this dataset's own folds, by key."""
    params.dataset(dataset)
    return {
        k: run
        for k, run in params.runs.items()
        if run.dataset == dataset and dataset in run.sources
    }


def describe_commit() -> str:
    try:
        commit = git("rev-parse", "HEAD").strip()
    except FerError:
        return "none: this workspace has no git commit"
    code = "fer", "plugins", "stages", "dvc.yaml"
    edited = git("status", "--porcelain", "--", *code, str(layout.PARAMS))
    return commit + ", with uncommitted changes to code or params" * bool(edited)


def _off_paper(result: Result) -> tuple[str, ...]:
    used = {section_of(result.model): dict(result.card["settings"])}
    if result.model == "multirate":
        used["features"] = {"size_px": result.card["task"]["lbp_px"]}
    return tuple(apply_preset(used, "paper"))
