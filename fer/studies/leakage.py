"""The leakage check: one model under its own protocol and under a random split of clips."""

from copy import deepcopy

from fer.datasets.manifest import Manifest
from fer.report.verdict import gap_sentence
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.studies.results import lineage, load_standings, runs_on
from fer.workspace.add import register_run
from fer.workspace.editing import edited_params, remove
from fer.workspace.params import Followup, Params, Run
from fer.workspace.tools import dvc

SUFFIX = "_random"
_BY_PERSON = ("subject", "leave_one_out")


def check_leakage(dataset: str, name: str | None) -> str:
    """Registers the run's twin, builds all, and gives the gap in a sentence."""
    params = Params.load()
    run = choose_run(params, dataset, name)
    dvc("repro", f"ingest@{dataset}")
    if not Manifest.load(layout.data("ingest", dataset)).facts.has_subjects:
        raise FerError(f"{dataset} has no subject ids, so no split of it can keep people apart")
    register_twin(params, run)
    print(f"Registered {run.name}{SUFFIX} in params.yaml.", flush=True)
    dvc("repro")
    standings = next(one for one in load_standings(Params.load()) if one.dataset == dataset)
    pairs = {frozenset((g.strict.entry.name, g.loose.entry.name)): g for g in standings.gaps}
    return gap_sentence(pairs[frozenset((run.name, run.name + SUFFIX))])


def choose_run(params: Params, dataset: str, name: str | None) -> Run:
    runs = runs_on(params, dataset).values()
    fit = {run.name: run for run in runs if params.split.protocols.get(run.recipe) in _BY_PERSON}
    if not fit:
        raise FerError(f"{dataset} has no run whose protocol is {' or '.join(_BY_PERSON)}")
    if name not in (None, *fit):
        raise FerError(f"{name!r} is not one of {dataset}'s runs split by person: {', '.join(fit)}")
    return fit[name or next(iter(fit))]


def register_twin(params: Params, run: Run) -> None:
    """A copy of the run, of its recipe and of any run that it starts from; made afresh."""
    recipe = run.recipe + SUFFIX
    with edited_params() as document:
        for section in "labels", "augment":
            document[section][recipe] = deepcopy(document[section][run.recipe])
        document["split"]["protocols"][recipe] = "random_clips"
        for link in lineage(params, run):
            twin = link.model_dump() | {"name": link.name + SUFFIX, "recipe": recipe}
            if isinstance(link, Followup):
                twin["parent"] += SUFFIX
            taken = params.find_run(run.dataset, twin["name"])
            if taken and not taken.recipe.endswith(SUFFIX):
                raise FerError(f"params.yaml: rename the run {taken.name}; the twin needs its name")
            group = "followups" if isinstance(link, Followup) else "runs"
            remove(document, group, f"{run.dataset}-{twin['name']}")
            register_run(document, twin)
