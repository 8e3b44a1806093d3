"""The list of commands."""

from typing import Annotated

import typer

import fer
from fer.cli import datasets, models, project, studies
from fer.runtime.errors import end_quietly_on_interrupt, plain_errors, require_full_install

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    project.init,
    datasets.add,
    datasets.fetch,
    datasets.remove,
    project.new_model,
    project.preset,
    project.preprocess,
    project.clean,
    studies.results,
    studies.leakage,
    studies.ablate,
    models.predict,
    models.export,
):
    app.command()(command)


@app.callback(invoke_without_command=True)
def options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Facial expression recognition, from a dataset to a report and a model."""
    if version:
        print(fer.__version__)
        raise typer.Exit
    if (command := context.invoked_subcommand) != "predict":
        require_full_install(f"`fer {command}`")


def main() -> None:
    end_quietly_on_interrupt()
    with plain_errors():
        app(prog_name="fer")
