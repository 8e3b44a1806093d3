"""Checking a dataset, and registering it and its runs."""

import re
import time
from pathlib import Path
from typing import Any

from fer.datasets.manifest import Manifest, read_dataset
from fer.datasets.recognise import recognise
from fer.datasets.source import DatasetSource
from fer.demo.generate import generate
from fer.models.registry import model_type
from fer.recipes.split import TooFewError, make_split
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.workspace import raw
from fer.workspace.editing import derive_keys, edited_params, put, remove
from fer.workspace.params import NAME_PATTERN, Dataset, Params
from fer.workspace.plan import model_choices, model_of, plan_runs, section_of
from fer.workspace.tools import tracked_note

_REPORT_FOLDERS = ("tables", "figures", "ablations")


def add_dataset(
    name: str, path: Path | None, options: dict[str, Any], models: list[str], run: dict[str, Any]
) -> list[str]:
    """Returns what was found and done, in lines. Adding a name again updates it and adds runs.

    `options` are keys of the dataset's entry, and `run` those of each run's.
    """
    root = layout.workspace_root()
    with edited_params() as document:
        params = derive_keys(document)
        _check_name(name, params)
        if name in params.generate and not Path(params.dataset(name).path).exists():
            generate(params.generate[name], layout.data("raw", name))
        dataset = _dataset(name, path, options, params)
        raw.check_place(dataset)
        manifest = read_dataset(dataset)
        is_new = name not in params.datasets
        if path and not is_new and not _resembles_ingested(name, manifest):
            raise FerError(f"{name} was other data; choose another name, or remove it first")
        if not models and not any(known.dataset == name for known in params.runs.values()):
            models = ["hybrid"] if manifest.facts.stills else ["hybrid", "multirate"]
        if (run and not models) or ("name" in run and len(models) > 1):
            raise FerError("say with --models which run these options are for")
        paths = {key: raw.stored_path(getattr(dataset, key), root) for key in ("path", "media")}
        put(document, "datasets", name, dataset.model_dump(exclude_defaults=True) | paths)
        entries = _entries(name, models, run, manifest, params)
        lines = _describe(name, dataset, manifest) + _register(document, name, entries, manifest)
    raw.keep_from_git(raw.inside(dataset, root, path and path.expanduser()), root)
    lines[-1:-1] = tracked_note(raw.inside(dataset, root), root) + (
        _set_aside(name) if is_new else []
    )
    return lines


def _check_name(name: str, params: Params) -> None:
    if not re.fullmatch(NAME_PATTERN, name) or len(name) > 50:
        raise FerError(
            f"{name!r} cannot name a dataset: use a letter, then up to 49 letters, digits, - or _"
        )
    # Some file systems ignore case.
    if name.lower() in {*_REPORT_FOLDERS, *(n.lower() for n in params.datasets if n != name)}:
        raise FerError(f"{name!r} cannot name a dataset: reports/ has a folder of that name")


def _dataset(name: str, path: Path | None, options: dict[str, Any], params: Params) -> Dataset:
    """A dataset that is added again keeps the options that it had."""
    known = params.datasets.get(name)
    if not known and not path:
        raise FerError(f"there is no dataset called {name} yet, so give its PATH")
    values = known.model_dump() | options if known else options
    if known and "same_people" in options:
        values["same_people"] = known.same_people | options["same_people"]
    if path:
        reading = DatasetSource.model_fields.keys() - {"path", "media"}
        found = recognise(path, **{key: values[key] for key in reading & values.keys()})
        has_moved = known and not Path(known.path).exists() and name not in params.generate
        if known and not has_moved and Path(known.path).resolve() != Path(found.path):
            raise FerError(
                f"{name} already names {known.path}; choose another name, or remove it first"
            )
        if name not in params.generate:
            values = values | found.model_dump()
    return Dataset.parse(values, file="fer add")


def _resembles_ingested(name: str, manifest: Manifest) -> bool:
    folder = layout.data("ingest", name)
    return (
        not folder.exists()
        or manifest.clips["clip"].isin(Manifest.load(folder).clips["clip"]).any()
    )


def _entries(
    dataset: str, models: list[str], options: dict[str, Any], manifest: Manifest, params: Params
) -> list[dict[str, Any]]:
    entries = []
    for name in models:
        if not (model := model_of(section_of(name))):
            raise FerError(f"there is no model {name!r}; choose from {model_choices(params)}")
        kind = model_type(model)
        if kind.needs_clips and manifest.facts.stills:
            raise FerError(f"{name} learns from motion, and {dataset} holds only still pictures")
        origins = [*options.get("train_on", []), options.get("start_from"), options.get("teacher")]
        origin = re.sub(r"[^A-Za-z0-9_-]+", "_", "_".join(filter(None, origins))).strip("_")[-40:]
        entry = {
            "dataset": dataset,
            "model": name,
            "name": f"{name}_from_{origin}" if origin else name,
        }
        if kind.continues and "start_from" not in options:
            shared = {key: value for key, value in options.items() if key != "name"}
            entries += _entries(dataset, [kind.continues], shared, manifest, params)
            entry["start_from"] = entries[-1]["name"]
        entries.append(entry | options)
    return entries


def _register(
    document: Any, name: str, entries: list[dict[str, Any]], manifest: Manifest
) -> list[str]:
    """Keeps the runs only if the data can be split for them."""
    before, keys = dict(document["runs"]), []
    for entry in entries:
        keys.append(key := f"{name}-{entry['name']}")
        old = document["runs"].get(key, {})
        if any(old.get(part, entry[part]) != entry[part] for part in ("dataset", "model")):
            raise FerError(f"there is another run called {key}; give this one a --name")
        put(document, "runs", key, {**old, **entry})
    params = derive_keys(document)
    plans = plan_runs(params)
    # Content hashes come later, in `ingest`; until then each clip counts as unique.
    clips = manifest.clips.assign(
        sha256=manifest.clips["clip"],
        recording=manifest.clips["path"].where(
            manifest.clips["data"].isna(), manifest.clips["clip"]
        ),
        given_label=manifest.clips["label"],
        has_face=True,
        left_out_by=manifest.clips["problem"].isna().map({False: "dataset"}),
    )
    lines = []
    try:
        for protocol in sorted({params.split.protocols[plans[key].recipe] for key in keys}):
            split = make_split(clips, protocol, params.split_of(name))
            lines.append(f"  protocol: {split.protocol.description}")
        if clips["label"][clips["problem"].isna()].nunique() < 2:
            raise TooFewError("all clips have the same label")
    except TooFewError as error:
        for key in document["runs"].keys() - before.keys():
            remove(document, "runs", key)
        return [f"Added without runs: {error}. Next: fer preprocess"]
    except FerError as error:
        raise FerError(f"{params.datasets[name].path}: {error}") from None
    added = ", ".join(dict.fromkeys(entry["name"] for entry in entries))
    return [*lines, f"{f'Added the runs {added}' if added else f'Updated {name}'}. Next: dvc repro"]


def _set_aside(name: str) -> list[str]:
    """What an earlier dataset of this name left must not pass for this one's."""
    old = [
        Path("models", name),
        layout.REPORTS / name,
        layout.data("evaluate", name),
        layout.data("ingest", name),
    ]
    store = layout.data("removed", f"{name}-{time.strftime('%Y%m%d-%H%M%S')}")
    for folder in (old := [folder for folder in old if folder.exists()]):
        (store / folder).parent.mkdir(parents=True, exist_ok=True)
        folder.rename(store / folder)
    return [f"  the results of an earlier {name} are now in {store}"] if old else []


def _describe(name: str, dataset: Dataset, manifest: Manifest) -> list[str]:
    clips, facts = manifest.clips, manifest.facts
    usable = clips[clips["problem"].isna()]
    count = usable["subject"].nunique()
    people = f"of {count} subject{'s' * (count > 1)}" if facts.has_subjects else "without ids"
    classes = usable["label"].value_counts().sort_index()
    lines = [
        f"{name}: {facts.title}, {len(usable)} {'stills' if facts.stills else 'clips'} {people}",
        f"  classes: {', '.join(f'{label} {count}' for label, count in classes.items())}",
    ]
    if dataset.label_map:
        lines.append(f"  label map: {', '.join(map('='.join, dataset.label_map.items()))}")
    if facts.levels:
        lines.append(f"  intensity levels: {', '.join(facts.levels)}")
    lines += [f"  {n} left out: {why}" for why, n in clips["problem"].value_counts().items()]
    return lines + [f"  {note}" for note in facts.notes]
