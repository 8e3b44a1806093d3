"""Checking params.yaml, and working out what each stage depends on beyond its params and data."""

import difflib
from collections import Counter
from collections.abc import Container
from pathlib import Path
from typing import Any

from fer import builtin
from fer.datasets.labels import KNOWN_LABELS, canonical
from fer.datasets.registry import FORMATS, format_named
from fer.models.card import Card, Plugin
from fer.models.registry import BUILT_IN, code_of, model_names, model_type, settings_type
from fer.runtime import layout
from fer.runtime.cache import cache_folder, digest
from fer.runtime.errors import FerError
from fer.runtime.files import read_json, write_json
from fer.runtime.plugins import PACKAGE, all_plugins_digest, plugin_digest
from fer.runtime.provenance import STAGES, code_digest, provenance
from fer.runtime.settings import Settings
from fer.workspace.params import Params, Run


class RunPlan(Settings):
    model: str
    plugin: Plugin | None
    recipe: str
    settings: dict[str, Any]
    provenance: dict[str, str]


def plan_stages(params: Params) -> dict[Path, Any]:
    """The content of each file under data/check. A stage reruns when its own file changes."""
    runs = plan_runs(params)
    files: dict[Path, Any] = {layout.planned("report", "all"): provenance("report")}
    files |= {layout.planned("generate", name): provenance("generate") for name in params.generate}
    for name, dataset in params.datasets.items():
        users = [runs[k] for k, run in params.runs.items() if name in (run.dataset, *run.sources)]
        recipes = {"recipes": sorted({plan.recipe for plan in users})}
        format_named(dataset.format)  # refuses an unknown one before any work
        own: dict[str, dict[str, Any]] = {
            "ingest": {"plugins": dataset.format not in FORMATS and all_plugins_digest()},
            "align": {},
            "frontal": {},
            "features": {"is_read": any(plan.settings.get("lbp") for plan in users)},
            "labels": recipes,
            "split": recipes | {"folds": dataset.folds},
            "augment": recipes,
        }
        files |= {layout.planned(stage, name): provenance(stage) | own[stage] for stage in own}
    for key, run in params.runs.items():
        parent = _outside_parent(params, run)
        files[layout.planned("fingerprint", key)] = [runs[key].model_dump(), digest(parent)]
        files[layout.planned("evaluate", key)] = provenance("evaluate")
    return files


def planned_recipes(dataset: str) -> list[str]:
    return read_json(layout.planned("labels", dataset))["recipes"]


def planned_run(key: str) -> RunPlan:
    return RunPlan(**read_json(layout.planned("fingerprint", key))[0])


def plan_runs(params: Params) -> dict[str, RunPlan]:
    """Remembered, since it takes torch and so seconds."""
    code = (
        code_digest("."),
        all_plugins_digest(),
        Card.read(builtin.FOLDER),
        [provenance(stage) for stage in STAGES],
    )
    parents = [_outside_parent(params, run) for run in params.runs.values()]
    file = cache_folder("check") / f"{digest(params.model_dump(), parents, code)}.json"
    if not file.exists():
        write_json(file, {key: plan.model_dump() for key, plan in _checked_runs(params).items()})
    return {key: RunPlan(**values) for key, values in read_json(file).items()}


def section_of(model: str) -> str:
    return "model" if model == "multirate" else model


def model_of(section: str) -> str | None:
    """`hybrid` and `hybrid_fast` both hold settings of the hybrid model."""
    name = "multirate" if section == "model" else section
    return max((m for m in model_names() if f"{name}_".startswith(f"{m}_")), key=len, default=None)


def _checked_runs(params: Params) -> dict[str, RunPlan]:
    names = Counter(f"{run.dataset}/{run.name}".lower() for run in params.runs.values())
    if repeated := [name for name, count in names.items() if count > 1]:
        raise FerError(f"params.yaml: two runs are called {repeated[0]}")
    _check_labels(params)
    for section in params.model_sections.keys() - {
        section_of(r.model) for r in params.runs.values()
    }:
        if not (model := model_of(section)):
            raise FerError(f"params.yaml: unknown key {section}")
        base = model_type(model).continues
        _settings(params, model, section, params.model_sections.get(base, {}) if base else {}, {})
    return {key: _plan(params, key, ()) for key in params.runs}


def _plan(params: Params, key: str, children: tuple[str, ...]) -> RunPlan:
    from fer.models.base import Model, Schedule

    run, where = params.runs[key], f"params.yaml: runs.{key}"
    if key in children:
        raise FerError(f"{where} starts from itself")
    for name in run.dataset, *run.sources:
        _require(name, params.datasets, "datasets", where)
    section = section_of(run.model)
    model = model_of(section)
    if not model or (model != run.model and section not in params.model_sections):
        raise FerError(
            f"{where}: there is no model {run.model!r}; choose from {model_choices(params)}"
        )
    kind = model_type(model)
    # A paper may treat one dataset apart, as the multi-rate paper does AFEW.
    special = f"{kind.recipe}_{params.datasets[run.dataset].format}"
    spellings = (name for name in (special, special.replace("-", "")) if name in params.labels)
    recipe = run.recipe or next(spellings, kind.recipe)
    _require(recipe, params.labels, "labels", where)
    _require(recipe, params.split.protocols, "split.protocols", where)
    _require(recipe, params.augment, "augment", where)

    parent_key = params.parent_key(run)
    parent = (
        _plan(params, parent_key, (*children, key)) if parent_key else _outside_parent(params, run)
    )
    if (kind.continues or parent) and not issubclass(settings_type(kind), Schedule):
        raise FerError(f"{where}: {model} is solved in one step, so it has no use for a parent")
    if run.teacher and BUILT_IN.get(model) == "mlcnn":
        raise FerError(f"{where}: {model} learns each label apart, so it has no use for a teacher")
    is_tuned = run.start_from and (kind.start_from is Model.start_from or kind.architecture)
    needed = kind.continues or (model if is_tuned else None)
    if needed and (not parent or run.teacher or parent.model != needed):
        raise FerError(f"{where}: start_from must name a run or a model folder of {needed}")
    if parent_key and not params.runs[parent_key].final and run.final:
        raise FerError(f"{where}: set `final: false`, as {parent_key} has no final model")
    for name, value in params.derived_keys(run).items():
        if getattr(run, name) != value:
            raise FerError(f"{where}.{name} must be {value}; `fer add {run.dataset}` writes it")

    inherited = parent.settings if parent and kind.continues else {}
    fixed = (
        {name: parent.settings[name] for name in kind.architecture} if parent and is_tuned else {}
    )
    module = kind.__module__
    return RunPlan(
        model=model,
        plugin=Plugin(module=module, digest=plugin_digest(module)) if _is_plugin(module) else None,
        recipe=recipe,
        settings=_settings(params, model, section, inherited, fixed | run.settings),
        provenance=provenance("train") | {"model": code_of(module)},
    )


def model_choices(params: Params) -> str:
    sections = (name for name in params.model_sections if name != "model" and model_of(name))
    return ", ".join(dict.fromkeys([*model_names(), *sections]))


def _settings(
    params: Params, model: str, section: str, inherited: dict[str, Any], own: dict[str, Any]
) -> dict[str, Any]:
    """`inherited` are those of the network that this one continues."""
    from fer.models.base import Schedule

    values = params.model_sections.get(section, {})
    if not isinstance(values, dict):
        raise FerError(f"params.yaml: {section} must be a section with {model}'s settings")
    if changed := (inherited.keys() - Schedule.model_fields.keys()) & {*values, *own}:
        raise FerError(
            f"params.yaml: {section}.{min(changed)} must be left to the run it starts from"
        )
    inherited = {name: value for name, value in inherited.items() if name != "schedule"}
    settings = settings_type(model_type(model)).parse(inherited | values | own, section)
    if isinstance(settings, Schedule) and settings.optimiser != "adam":
        from timm.optim import list_optimizers

        _require(
            settings.optimiser,
            [*map(str, list_optimizers())],
            "timm's optimisers",
            f"params.yaml: {section}",
        )
    return settings.model_dump(mode="json")


def _check_labels(params: Params) -> None:
    """A label of the user's own is declared in some label map, or made by `rename`."""
    declared = (new for dataset in params.datasets.values() for new in dataset.label_map.values())
    known = sorted({*KNOWN_LABELS, *map(canonical, declared)})
    for recipe, rules in params.labels.items():
        for label in sorted({*rules.drop, *rules.rename, *rules.rename.values()} - {*known}):
            like = difflib.get_close_matches(label, known, 1, 0.8)
            if like or label in rules.rename or label not in rules.rename.values():
                guess = f" (did you mean {like[0]!r}?)" if like else ""
                raise FerError(f"params.yaml: labels.{recipe}: unknown label {label!r}{guess}")


def _outside_parent(params: Params, run: Run) -> Card | None:
    """The model to start from, if no run here makes it."""
    folder = None if params.parent_key(run) else params.parent_folder(run)
    if folder and not folder.is_dir():
        raise FerError(f"params.yaml: {run.parent} is neither a run nor a folder")
    return Card.read(folder) if folder else None


def _is_plugin(module: str) -> bool:
    return module.startswith(f"{PACKAGE}.")


def _require(name: str, known: Container[str], section: str, where: str) -> None:
    if name not in known:
        raise FerError(f"{where} names {name}, which is not among {section}")
