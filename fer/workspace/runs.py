"""From a run's entry in params.yaml to what it trains on."""

import pandas as pd

from fer.faces.settings import FrontalSettings
from fer.models.card import Card, Preprocessing, Task
from fer.runtime.errors import FerError
from fer.runtime.layout import FINAL
from fer.training.data import RunData
from fer.training.run import Training
from fer.workspace.params import Params
from fer.workspace.plan import planned_run


def training_of(params: Params, key: str) -> Training:
    run, plan = params.runs[key], planned_run(key)
    data, same_people = RunData.load(run.dataset, plan.recipe), params.same_people(run.dataset)
    if run.sources != [run.dataset]:
        sources = [RunData.load(name, plan.recipe) for name in run.sources]
        data = data.trained_on(sources, same_people)
    clips, samples = (t[t["dataset"].isin(run.sources)] for t in (data.clips, data.samples))
    rules = params.labels[plan.recipe]
    card = Card(
        model=plan.model,
        plugin=plan.plugin,
        settings=plan.settings,
        task=Task(
            classes=data.classes,
            levels=data.levels,
            shape=_common_shape(samples),
            lbp_px=params.features.size_px if "lbp" in plan.settings else None,
        ),
        preprocessing=Preprocessing(
            align=params.align,
            frontal=params.frontal if rules.frontal_only else FrontalSettings(),
            labels=rules,
            cropped=data.cropped,
            clip_shape=_common_shape(clips[clips["left_out_by"].isna()]),
            window_s=samples["duration_s"][~samples["derived"]].median(),
        ),
        trained_on=run.sources,
        synthetic=data.synthetic,
    )
    chosen = [str(fold) for fold in run.folds] if run.folds else data.tested_folds
    if unknown := [fold for fold in chosen if fold not in data.tested_folds]:
        known = ", ".join(data.tested_folds)
        raise FerError(f"params.yaml: runs.{key}.folds names {unknown[0]}; its folds are {known}")
    folds = [fold for fold in data.folds if fold in chosen or (fold == FINAL and run.final)]
    seeds, parent = run.seeds or [params.train.seed], params.parent_folder(run)
    return Training(
        card, data, seeds, folds, plan.provenance, parent, same_people, bool(run.teacher)
    )


def _common_shape(table: pd.DataFrame) -> str:
    first, *others = table["shape"].unique()
    return "free" if others else first
