"""Running a study's arms, and gathering their table and plot."""

import re

from fer.report import ablations
from fer.report.chart import Chart
from fer.report.exports import write_table
from fer.report.table import Table
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.studies.catalogue import STUDIES, Arms, Study
from fer.studies.experiment import Experiment
from fer.studies.results import load_entries, runs_on
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs, section_of

OUT = layout.REPORTS / "ablations"


def run_study(name: str, dataset: str | None, trials: int) -> Table:
    if name not in STUDIES:
        raise FerError(f"there is no study called {name!r}; choose from {', '.join(STUDIES)}")
    study, params = STUDIES[name], Params.load()
    key = choose_run(params, study, dataset)
    run = params.runs[key]
    stem = f"{run.dataset}.{name}"
    if study.arms:
        arms = plan(params, key, study.arms(plan_runs(params)[key].settings), trials)
        table, chart = _train(name, arms, stem)
    elif trials > 1:
        raise FerError(f"{name} reads the stored result and trains nothing, so it has no trials")
    else:
        table, chart = ablations.fusion_weights(stem, study.title, load_entries(params, run))
    write_table(table, OUT)
    chart.write(OUT)
    return table


def choose_run(params: Params, study: Study, dataset: str | None) -> str:
    real_first = sorted(params.datasets, key=lambda name: params.datasets[name].synthetic)
    plans = plan_runs(params)
    for name in [dataset] if dataset else real_first:
        for model in study.models:
            if keys := [key for key in runs_on(params, name) if plans[key].model == model]:
                return keys[0]
    model = study.models[0]
    raise FerError(
        f"this study needs a {model} run, and {dataset or 'this workspace'} has none: "
        f"`fer add {dataset or 'DATASET'} --models {model}` adds one"
    )


def plan(params: Params, key: str, arms: Arms, trials: int) -> dict[str, list[Experiment]]:
    """Each arm's trials. All arms use the same seeds."""
    run, recipe = params.runs[key], plan_runs(params)[key].recipe
    seed_key = f"runs.{key}.seeds" if run.seeds else "train.seed"

    def dotted(change: str) -> str:
        part, name = change.split(".")
        model = f"runs.{key}.settings" if name in run.settings else section_of(run.model)
        return f"{model}.{name}" if part == "model" else f"augment.{recipe}.{name}"

    seeds = range(params.train.seed, params.train.seed + trials)
    planned = {}
    for arm, changes in arms.items():
        own = {dotted(change): value for change, value in changes.items()}
        planned[arm] = [Experiment(params, key, own | {seed_key: seed}) for seed in seeds]
    if len({experiments[0].fingerprint for experiments in planned.values()}) < 2:
        raise FerError(f"params.yaml already leaves out what this study takes from {run.name}")
    return planned


def _train(name: str, arms: dict[str, list[Experiment]], stem: str) -> tuple[Table, Chart]:
    jobs = [(arm, trial, one) for arm, own in arms.items() for trial, one in enumerate(own, 1)]
    for number, (arm, trial, experiment) in enumerate(jobs, 1):
        done = experiment.finished_as()
        state = " is done already" if done else ""
        print(f"[{number}/{len(jobs)}] {name}: {arm}, trial {trial}{state}", flush=True)
        if not done:
            experiment.run(re.sub(r"\W+", "-", f"{name} {arm}"))
    entries = {arm: [experiment.entry() for experiment in own] for arm, own in arms.items()}
    return ablations.compare_arms(stem, STUDIES[name].title, entries)
