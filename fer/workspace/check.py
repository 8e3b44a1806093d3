"""Checking all of params.yaml, models included, before any work starts."""

from collections import Counter
from collections.abc import Container
from typing import Any

from fer.models.base import Schedule
from fer.models.registry import MODELS, model_type
from fer.runtime.errors import FerError
from fer.runtime.settings import Settings
from fer.workspace.params import Followup, Params, Run, SampleSet, Transfer


def section_of(model: str) -> str:
    return "model" if model == "multirate" else model


def model_of(section: str) -> str | None:
    """`hybrid` and `hybrid_fast` both hold settings of the hybrid model."""
    name = "multirate" if section == "model" else section.partition("_")[0]
    return name if name in MODELS else None


def model_settings(params: Params, run: Run) -> Settings:
    parent = params.find_run(run.dataset, run.parent) if isinstance(run, Followup) else None
    return _settings(params, run.model, run.params, parent.params if parent else None)


def check_params(params: Params) -> None:
    for key, sample_set in params.sample_sets.items():
        _check_sample_set(params, sample_set, f"sample_sets.{key}")
    for key, run in params.all_runs.items():
        _check_run(params, run, f"run {key}")
    groups = params.runs, params.followups, params.transfers
    keys = Counter(key for group in groups for key in group)
    keys.update(f"{run.dataset}/{run.name}" for group in groups for run in group.values())
    if repeated := [key for key, count in keys.items() if count > 1]:
        raise FerError(f"params.yaml: two runs are called {repeated[0]}")
    for section in params.model_sections.keys() - {run.params for run in params.all_runs.values()}:
        if not (model := model_of(section)):
            raise FerError(f"params.yaml: unknown key {section}")
        _settings(params, model, section, model_type(model).starts_from)


def _settings(params: Params, model: str, section: str, parent_section: str | None) -> Settings:
    """A followup's section is laid over its parent's, whose network it continues."""
    values: dict[str, Any] = {}
    for name in filter(None, (parent_section, section)):
        if not isinstance(params.model_sections.get(name), dict):
            raise FerError(f"params.yaml: {name} must be a section with {model}'s settings")
        fixed = values.keys() - Schedule.model_fields.keys()
        if changed := fixed & params.model_sections[name].keys():
            raise FerError(f"params.yaml: {name}.{min(changed)} must be left to {parent_section}")
        values |= params.model_sections[name]
    return model_type(model).settings_type.parse(values, section)


def _check_sample_set(params: Params, used: SampleSet, where: str) -> None:
    _require(used.dataset, params.datasets, "datasets", where)
    _require(used.recipe, params.labels, "labels", where)
    _require(used.recipe, params.split.protocols, "split.protocols", where)
    _require(used.recipe, params.augment, "augment", where)


def _check_run(params: Params, run: Run, where: str) -> None:
    _require(run.model, MODELS, f"the models ({', '.join(MODELS)})", where)
    sources = run.train_on if isinstance(run, Transfer) else []
    if isinstance(run, Transfer) and (not sources or run.dataset in sources):
        raise FerError(f"params.yaml: {where}: train_on must name datasets other than the tested")
    sample_sets = {f"{s.dataset} with {s.recipe}" for s in params.sample_sets.values()}
    for dataset in run.dataset, *sources:
        _require(f"{dataset} with {run.recipe}", sample_sets, "sample_sets", where)
    needed, reads = model_type(run.model).starts_from, model_type(run.model).reads
    if type(run) is Run and run.reads != reads:
        raise FerError(f"params.yaml: {where}: {run.model} needs `reads: {reads}`")
    parent = params.find_run(run.dataset, run.parent) if isinstance(run, Followup) else None
    if isinstance(run, Followup) != bool(needed):
        raise FerError(f"params.yaml: {where} belongs under {'followups' if needed else 'runs'}")
    if needed and (not parent or (parent.model, parent.recipe) != (needed, run.recipe)):
        raise FerError(f"params.yaml: {where}: parent must be a {needed} run on the same recipe")
    model_settings(params, run)


def _require(name: str, known: Container[str], section: str, where: str) -> None:
    if name not in known:
        raise FerError(f"params.yaml: {where} names {name}, which is not among {section}")
