"""Checking a dataset, and registering it and its runs."""

import re
from pathlib import Path
from typing import Any

from fer.datasets.manifest import Manifest, read_dataset
from fer.datasets.recognise import recognise
from fer.datasets.source import DatasetSource
from fer.models.registry import MODELS, model_type
from fer.recipes.split import TooFewError, make_split
from fer.runtime.errors import FerError
from fer.workspace.check import model_of, section_of
from fer.workspace.editing import edited_params, put
from fer.workspace.params import NAME_PATTERN, Params

_REPORT_FOLDERS = ("tables", "figures", "ablations")


def add_dataset(
    name: str, path: Path | None, options: dict[str, Any], models: list[str]
) -> list[str]:
    """Returns what was found and done, in lines. Adding a name again updates it and adds runs."""
    params = Params.load()
    _check_name(name, params)
    source = _source(name, path, options, params)
    manifest = read_dataset(source)
    models = models or (["hybrid"] if manifest.facts.stills else ["hybrid", "multirate"])
    runs = _plan_runs(name, models, manifest, params)
    lines = _describe(name, manifest)
    # Content hashes come later, in `ingest`; until then each clip counts as unique.
    clips = manifest.clips.assign(
        sha256=manifest.clips["clip"], given_label=manifest.clips["label"]
    )
    clips["left_out_by"] = clips["problem"].isna().map({False: "dataset"})
    try:
        for protocol in sorted({params.split.protocols[run["recipe"]] for run in runs}):
            split = make_split(clips, protocol, params.split)
            lines.append(f"  protocol: {split.protocol.description}")
        if clips["label"][clips["problem"].isna()].nunique() < 2:
            raise TooFewError("all clips have the same label")
        lines.append(f"Added the runs {', '.join(run['name'] for run in runs)}. Next: dvc repro")
    except TooFewError as error:
        runs = []
        lines.append(f"Added without runs: {error}. Next: fer preprocess")
    except FerError as error:
        raise FerError(f"{source.path}: {error}") from None

    with edited_params() as document:
        put(document, "datasets", name, source.model_dump(exclude_defaults=True))
        for run in runs:
            register_run(document, run)
    return lines


def register_run(document: Any, run: dict[str, Any]) -> None:
    dataset, recipe = run["dataset"], run["recipe"]
    run = run | {"reads": model_type(run["model"]).reads}
    entries = [
        ("sample_sets", f"{dataset}-{recipe}", {"dataset": dataset, "recipe": recipe}),
        ("followups" if "parent" in run else "runs", f"{dataset}-{run['name']}", run),
    ]
    for section, key, values in entries:
        if key not in document[section]:  # the user may have edited one that exists
            put(document, section, key, values)


def _check_name(name: str, params: Params) -> None:
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > 50:
        raise FerError(
            f"{name!r} cannot name a dataset: use a letter, then up to 49 letters, digits, - or _"
        )
    # Some file systems ignore case.
    if name.lower() in {*_REPORT_FOLDERS, *(n.lower() for n in params.datasets if n != name)}:
        raise FerError(f"{name!r} cannot name a dataset: reports/ has a folder of that name")


def _source(name: str, path: Path | None, options: dict[str, Any], params: Params) -> DatasetSource:
    """A dataset that is added again keeps the options that it had."""
    known = params.datasets.get(name)
    if not known:
        if not path:
            raise FerError(f"there is no dataset called {name} yet, so give its PATH")
        return recognise(path, **options)
    options = known.model_dump(exclude={"path", "media"}) | options
    updated = DatasetSource.parse(known.model_dump() | options, file="fer add")
    if not path:
        return updated
    found = recognise(path, **options)
    has_moved = not Path(known.path).exists() and name not in params.generate
    if not has_moved and Path(known.path).resolve() != Path(found.path):
        raise FerError(
            f"{name} already names {known.path}; choose another name, or remove it first"
        )
    return updated if name in params.generate else found


def _plan_runs(
    dataset: str, models: list[str], manifest: Manifest, params: Params
) -> list[dict[str, Any]]:
    runs: dict[str, dict[str, Any]] = {}
    for name in models:
        section = section_of(name)
        model = model_of(section)
        if not model or section not in params.model_sections:
            extra = [s for s in params.model_sections if "_" in s and model_of(s)]
            raise FerError(
                f"there is no model {name!r}; choose from {', '.join([*MODELS, *extra])}"
            )
        kind = model_type(model)
        if kind.needs_clips and manifest.facts.stills:
            raise FerError(f"{name} learns from motion, and {dataset} holds only still pictures")
        # A paper may treat one dataset apart, as the multi-rate paper does AFEW.
        special = f"{kind.recipe}_{manifest.facts.format}"
        recipe = special if special in params.labels else kind.recipe
        run = {
            "dataset": dataset,
            "recipe": recipe,
            "name": name,
            "model": model,
            "params": section,
        }
        if parent := kind.starts_from:
            runs[parent] = _plan_runs(dataset, [parent], manifest, params)[0]
            run["parent"] = parent
        runs[name] = run
    return list(runs.values())


def _describe(name: str, manifest: Manifest) -> list[str]:
    clips, facts = manifest.clips, manifest.facts
    usable = clips[clips["problem"].isna()]
    count = usable["subject"].nunique()
    people = f"of {count} subject{'s' * (count > 1)}" if facts.has_subjects else "without ids"
    classes = usable["label"].value_counts().sort_index()
    lines = [
        f"{name}: {facts.title}, {len(usable)} {'stills' if facts.stills else 'clips'} {people}",
        f"  classes: {', '.join(f'{label} {count}' for label, count in classes.items())}",
    ]
    if facts.levels:
        lines.append(f"  intensity levels: {', '.join(facts.levels)}")
    lines += [f"  {n} left out: {why}" for why, n in clips["problem"].value_counts().items()]
    return lines + [f"  {note}" for note in facts.notes]
