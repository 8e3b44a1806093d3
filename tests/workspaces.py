"""Small workspaces for tests, with stages called in this process where DVC is not the subject."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from fer.models.registry import model_type
from fer.training.folds import train_run
from fer.workspace.editing import derive_keys, edited_params, put
from fer.workspace.params import Params
from fer.workspace.plan import section_of
from fer.workspace.runs import training_of


def set_params(changes):
    """`changes` maps dotted keys to values, as `dvc exp run -S` does."""
    with edited_params() as document:
        for key, value in changes.items():
            *parents, last = key.split(".")
            section = document
            for parent in parents:
                section = section[parent]
            section[last] = value


def run_stages(names, *keys):
    for name in ["check", *names.split()]:
        import_module(f"stages.{name}").main(Params.load(), *([] if name == "check" else keys))


def preprocess(dataset):
    run_stages("ingest align frontal features labels split augment", dataset)


def add_run(model, **entry):
    """Writes a run's line, on the demo unless another `dataset` is given, and returns its key."""
    entry = {"dataset": "demo", "model": model, "name": model} | entry
    with edited_params() as document:
        put(document, "runs", key := f"{entry['dataset']}-{entry['name']}", entry)
        derive_keys(document)
    return key


def set_run(model, **settings):
    """Registers a run of a built-in `model` on the demo, with these changes to its section."""
    set_params({f"{section_of(model)}.{name}": value for name, value in settings.items()})
    parent = model_type(model).continues
    return add_run(model, **({"start_from": parent} if parent else {}))


def training(key):
    run_stages("")
    return training_of(Params.load(), key)


def trained(run, out):
    """Each model's history."""
    return {fit.name: history for fit, history in train_run(run, out)}


def shell(folder, *command, succeeds=True):
    """What a user's command prints."""
    environment = {name: value for name, value in os.environ.items() if name != "DVC_ROOT"}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment |= {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def stages_run(output):
    return set(re.findall(r"Running stage '(.+?)'", output)) - {"check"}
