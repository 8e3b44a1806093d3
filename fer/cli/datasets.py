"""Commands that bring datasets into a workspace and take them out."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fer.cli.lists import Columns, items, pairs

Models = Annotated[
    str | None,
    Option(metavar="A,B", help="Models to train. [default: hybrid, and for clips multirate]"),
]


def add(
    name: str,
    path: Annotated[
        Path | None,
        Argument(help="A dataset's folder, or a label table. Leave it out to add only runs."),
    ] = None,
    format: Annotated[str | None, Option(help="Needed only if the layout is ambiguous.")] = None,
    models: Models = None,
    pattern: Annotated[
        str | None, Option(help="Read labels from names, such as '{subject}-{label}.mp4'.")
    ] = None,
    label_map: Annotated[
        str | None, Option(metavar="A=B,C=D", help="Rename labels, or declare your own.")
    ] = None,
    shape: Annotated[
        str | None, Option(help="How clips run: onset (neutral to peak), arc (and back) or free.")
    ] = None,
    columns: Columns = None,
    cropped: Annotated[
        bool | None,
        Option("--cropped/--not-cropped", help="Each picture is one face. [default: detected]"),
    ] = None,
    folds: Annotated[int | None, Option(help="Of this dataset. [default: split.folds]")] = None,
    same_people_as: Annotated[
        str | None, Option(metavar="A,B", help="Datasets where a matching id is the same person.")
    ] = None,
    other_people_than: Annotated[
        str | None, Option(metavar="A,B", help="Datasets that hold none of these people.")
    ] = None,
    train_on: Annotated[
        str | None, Option(metavar="A,B", help="Train on these datasets, and test on NAME.")
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="RUN|FOLDER", help="Fine-tune this trained model.")
    ] = None,
    teacher: Annotated[
        str | None, Option(metavar="RUN|FOLDER", help="Learn from this model's answers too.")
    ] = None,
    seeds: Annotated[str | None, Option(metavar="0,1,2", help="Train once with each.")] = None,
    recipe: Annotated[str | None, Option(help="[default: the model's own]")] = None,
    run_name: Annotated[str | None, Option("--name", help="[default: the model's]")] = None,
) -> None:
    """Check a dataset, and register it and its runs."""
    from fer.workspace.add import add_dataset

    options: dict[str, Any] = {
        "format": format,
        "pattern": pattern,
        "shape": shape,
        "cropped": cropped,
    }
    options |= {
        "label_map": pairs(label_map, "--label-map"),
        "columns": pairs(columns, "--columns"),
    }
    same_people = dict.fromkeys(items(same_people_as), True)
    same_people |= dict.fromkeys(items(other_people_than), False)
    options |= {"folds": folds, "same_people": same_people or None}
    run: dict[str, Any] = {
        "name": run_name,
        "recipe": recipe,
        "train_on": items(train_on),
        "start_from": start_from,
        "teacher": teacher,
    }
    run["seeds"] = [int(seed) if seed.isdecimal() else seed for seed in items(seeds)]
    given = {option: value for option, value in options.items() if value is not None}
    chosen = {key: value for key, value in run.items() if value}
    print("\n".join(add_dataset(name, path, given, items(models), chosen)))


def fetch(
    name: Annotated[str, Argument(metavar="crema-d|ravdess|javanese")],
    url: Annotated[str | None, Option(help="A mirror to download from.")] = None,
    models: Models = None,
) -> None:
    """Download an openly licensed dataset, and add it."""
    from fer.datasets import fetch as downloads
    from fer.runtime import layout
    from fer.workspace.params import Params

    Params.load()  # before gigabytes are downloaded into a folder that is no workspace
    print(downloads.download_named(name).licence, flush=True)
    add(name, downloads.fetch(name, layout.data("raw", name), url), models=models)


def remove(name: str) -> None:
    """Unregister a dataset and its runs. No file is deleted."""
    from fer.workspace.editing import edited_params, remove_dataset

    with edited_params() as document:
        remove_dataset(document, name)
    print(f"Removed {name} from params.yaml. Its files and outputs are where they were.")
