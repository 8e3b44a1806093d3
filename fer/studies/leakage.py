"""The leakage check: one model under its own protocol and under a random split of clips."""

from copy import deepcopy

from fer.datasets.manifest import Manifest
from fer.report.verdict import gap_sentence
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.studies.results import TWIN_SUFFIX, load_standings, runs_on
from fer.workspace.editing import derive_keys, edited_params, put
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from fer.workspace.tools import dvc

_BY_PERSON = ("subject", "leave_one_out")


def check_leakage(dataset: str, name: str | None) -> str:
    """Registers the run's twin, builds all, and gives the gap in a sentence."""
    params = Params.load()
    key = choose_run(params, dataset, name)
    dvc("repro", f"ingest@{dataset}")
    if not Manifest.load(layout.data("ingest", dataset)).facts.has_subjects:
        raise FerError(f"{dataset} has no subject ids, so no split of it can keep people apart")
    register_twin(params, key)
    name = params.runs[key].name
    print(f"Registered {name}{TWIN_SUFFIX} in params.yaml.", flush=True)
    dvc("repro")
    standings = next(one for one in load_standings(Params.load()) if one.dataset == dataset)
    pairs = {frozenset((g.strict.entry.name, g.loose.entry.name)): g for g in standings.gaps}
    return gap_sentence(pairs[frozenset((name, name + TWIN_SUFFIX))])


def choose_run(params: Params, dataset: str, name: str | None) -> str:
    runs, plans = runs_on(params, dataset).items(), plan_runs(params)
    fit = {
        r.name: key for key, r in runs if params.split.protocols[plans[key].recipe] in _BY_PERSON
    }
    if not fit:
        raise FerError(f"{dataset} has no run whose protocol is {' or '.join(_BY_PERSON)}")
    if name not in (None, *fit):
        raise FerError(f"{name!r} is not one of {dataset}'s runs split by person: {', '.join(fit)}")
    return fit[name or next(iter(fit))]


def register_twin(params: Params, key: str | None) -> None:
    """A copy of the run, of its recipe and of the runs here that it starts from; made afresh."""
    plans = plan_runs(params)
    with edited_params() as document:
        while key:
            run, recipe = params.runs[key], plans[key].recipe + TWIN_SUFFIX
            for section in "labels", "augment":
                document[section][recipe] = deepcopy(document[section][plans[key].recipe])
            document["split"]["protocols"][recipe] = "random_clips"
            twin = run.model_dump(exclude_defaults=True) | {
                "name": run.name + TWIN_SUFFIX,
                "recipe": recipe,
            }
            for other in params.runs.values():
                if (other.dataset, other.name) == (
                    run.dataset,
                    twin["name"],
                ) and other.recipe != recipe:
                    raise FerError(
                        f"params.yaml: rename the run {other.name}; the twin needs its name"
                    )
            key = params.parent_key(run)
            if key := key if key in runs_on(params, run.dataset) else None:
                twin["start_from"] = params.runs[key].name + TWIN_SUFFIX
            put(document, "runs", f"{run.dataset}-{twin['name']}", twin)
        derive_keys(document)
