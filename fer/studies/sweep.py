"""From DVC experiments to one table: a row for each setting that they tried on a run."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from ruamel.yaml import YAML

from fer.report.ablations import Arm, compare_sweep
from fer.report.entry import Entry
from fer.report.exports import write_table
from fer.report.table import Row, Table
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.studies.experiment import stored_entry
from fer.workspace.params import Params
from fer.workspace.tools import git

OUT = layout.REPORTS / "sweeps"

_MOST_IN_A_NAME = 3


def gather_sweep(name: str, patterns: list[str]) -> tuple[Table, dict[str, list[str]]]:
    """Writes the table and its plot. Also returns the experiments behind each row."""
    params = Params.load()
    key = _key_of(params, name)
    run = params.runs[key]
    references = [one for one in _experiments(patterns) if _has_evaluated(one, key)]
    if not references:
        raise FerError(f"none of these experiments has evaluated {key}")
    entries = [stored_entry(params, run, reference) for reference in references]
    arms = arms_of(entries)
    varied = list(arms[0].settings)
    words = re.sub(r"[^\w.+-]", "-", "+".join(varied[:_MOST_IN_A_NAME]), flags=re.ASCII)
    stem, title = f"{run.dataset}.{run.name}.{words}", f"Sweep of {', '.join(varied)}"
    table, chart = compare_sweep(stem, title, arms)
    write_table(table, OUT)
    chart.write(OUT)
    sources: dict[str, list[str]] = {arm.name: [] for arm in arms}
    for reference, own in zip(references, _differences(entries), strict=True):
        sources[Arm(own, []).name or arms[0].name].append(reference.rpartition("/")[2])
    return table, sources


def arms_of(entries: list[Entry]) -> list[Arm]:
    """Entries that differ in their seeds alone make one arm. A repeated seed counts once."""
    _require_same_folds(entries)
    arms: dict[str, Row] = {}
    trials: dict[str, dict[int, Entry]] = defaultdict(dict)
    for entry, own in zip(entries, _differences(entries), strict=True):
        arms[key := repr(own)] = own
        for seed, predictions in entry.predictions.groupby("seed"):
            validation = entry.validation[entry.validation["seed"] == seed]
            trials[key][seed] = replace(entry, predictions=predictions, validation=validation)
    found = (
        Arm(own or {"seeds": _text(sorted(trials[key]))}, [*trials[key].values()])
        for key, own in arms.items()
    )
    return sorted(found, key=lambda arm: [_in_order(str(text)) for text in arm.settings.values()])


def _differences(entries: list[Entry]) -> list[Row]:
    """From the results, since an experiment's params.yaml may hold changes that were never run."""
    settings = [entry.result.settings | {"data": entry.result.data_hash[:8]} for entry in entries]

    def told_apart(keys: list[str]) -> int:
        return len({_text([own.get(key) for key in keys]) for own in settings})

    keys = dict.fromkeys(key for own in settings for key in own)
    varied = [key for key in keys if told_apart([key]) > 1]
    others = [key for key in varied if key != "data"]
    if told_apart(others) == told_apart(varied):  # the data follows from the rest
        varied = others
    return [{key: _text(own.get(key)) for key in varied} for own in settings]


def _require_same_folds(entries: list[Entry]) -> None:
    clips = set.intersection(*(set(entry.predictions["clip"]) for entry in entries))
    places = (entry.predictions[["fold", "clip"]] for entry in entries)
    folds = {frozenset(own[own["clip"].isin(clips)].itertuples(index=False)) for own in places}
    if len(folds) > 1 or len({entry.protocol for entry in entries}) > 1:
        raise FerError(
            f"these experiments differ in {', '.join(_differences(entries)[0])}, and are tested "
            "on different folds, so they cannot be ranked; name the ones to compare"
        )


def _key_of(params: Params, name: str) -> str:
    named = [key for key, run in params.runs.items() if run.name == name]
    if name in params.runs or len(named) == 1:
        return name if name in params.runs else named[0]
    raise FerError(f"--sweep takes one of the runs: {', '.join(params.runs)}")


def _experiments(patterns: list[str]) -> list[str]:
    """Their git references, the oldest first. DVC files each under the commit it started from."""
    listed = git("for-each-ref", "--sort=committerdate", "--format=%(refname)", "refs/exps")
    parts = (re.fullmatch(r"refs/exps/(\w\w)/(\w{38,})/(.+)", line) for line in listed.split())
    known = {part[0]: (part[1] + part[2], part[3]) for part in parts if part}
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for _, name in known.values()):
            raise FerError(f"no finished experiment is called {pattern}: see `dvc exp list -A`")
    head = git("rev-parse", "HEAD").strip()
    chosen = [
        reference
        for reference, (commit, name) in known.items()
        if any(fnmatchcase(name, one) for one in patterns) or (not patterns and commit == head)
    ]
    if not chosen:
        raise FerError(
            "this commit has no finished experiment: `dvc exp run --run-all` runs queued ones, "
            "and those of earlier commits (`dvc exp list -A`) can be given by name"
        )
    return chosen


def _has_evaluated(reference: str, key: str) -> bool:
    lock = YAML(typ="safe").load(git("show", f"{reference}:dvc.lock"))
    return f"evaluate@{key}" in lock["stages"]


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _in_order(text: str) -> tuple[list[float], str]:
    """By the numbers in it, so that 10 follows 5."""
    return [*map(float, re.findall(r"-?\d+(?:\.\d+)?(?:e-?\d{1,2})?", text))], text
