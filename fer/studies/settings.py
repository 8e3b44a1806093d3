"""The params that reach one run, so that its trainings can be told apart."""

from typing import Any

from fer.runtime.cache import digest
from fer.training.logged import flat
from fer.workspace.params import Params
from fer.workspace.plan import planned_run, section_of


def inputs_of(params: Params, key: str) -> dict[str, Any]:
    """Those that its model's card does not hold."""
    run, recipe = params.runs[key], planned_run(key).recipe
    split = params.split_of(run.dataset).model_dump(exclude={"protocols"})
    inputs = {
        "split": split | {"protocol": params.split.protocols[recipe], "only_folds": run.folds},
        "augment": params.augment[recipe].model_dump(),
        "train_on": run.sources,
        "start_from": run.start_from,
    }
    parent = params.parent_key(run)
    return inputs | ({"parent": planned_run(parent).settings} if parent else {})


def settings_of(params: Params, key: str) -> dict[str, Any]:
    """All of them but the seeds, by dotted key."""
    run, plan = params.runs[key], planned_run(key)
    values = {
        f"runs.{key}.model": run.model,
        section_of(run.model): plan.settings,
        "align": params.align.model_dump(),
        "frontal": params.frontal.model_dump(),
        "features": params.features.model_dump(),
        "labels": params.labels[plan.recipe].model_dump(),
        "code": digest(plan.provenance)[:8],
    }
    return flat(values | inputs_of(params, key))
