"""Small workspaces for tests, with stages called in this process where DVC is not the subject."""

from importlib import import_module

from fer.workspace.editing import edited_params
from fer.workspace.params import Params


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
    for name in names.split():
        import_module(f"stages.{name}").main(Params.load(), *keys)


def prepare_recipes(dataset):
    for used in Params.load().sample_sets.values():
        if used.dataset == dataset:
            run_stages("labels split augment", dataset, used.recipe)


def set_run(model, **settings):
    """Registers a run of `model` on the demo, with these changes to its settings."""
    from fer.models.registry import model_type
    from fer.workspace.add import register_run
    from fer.workspace.check import section_of

    kind = model_type(model)
    run = {"dataset": "demo", "recipe": kind.recipe, "name": model, "model": model}
    run |= {"params": section_of(model)} | (
        {"parent": kind.starts_from} if kind.starts_from else {}
    )
    with edited_params() as document:
        register_run(document, run)
        document[run["params"]].update(settings)
    return f"demo-{model}"


def training(key):
    from fer.workspace.runs import training_of

    params = Params.load()
    return training_of(params, params.all_runs[key])
