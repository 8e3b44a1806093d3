"""Commands that show results, and that ask what they depend on."""

from typing import Annotated

from typer import Argument, Option


def results() -> None:
    """Print the stored results of all runs."""
    from fer.report.terminal import print_results
    from fer.studies.results import load_standings
    from fer.workspace.params import Params
    from fer.workspace.project import version_mismatch
    from fer.workspace.tools import is_up_to_date

    print_results(load_standings(params := Params.load()))
    if mismatch := version_mismatch(params):
        print(f"note: {mismatch}")
    if not is_up_to_date("report"):
        print("params.yaml or the outputs have changed since these were reported: run `dvc repro`.")


def leakage(
    dataset: str,
    model: Annotated[
        str | None, Option(metavar="RUN", help="A run's name. [default: the dataset's first]")
    ] = None,
) -> None:
    """Show how much a random clip split flatters a model."""
    from fer.studies.leakage import check_leakage

    print(f"\n{check_leakage(dataset, model)}")


def ablate(
    name: Annotated[str | None, Argument(help="Leave it out to list the studies.")] = None,
    dataset: Annotated[
        str | None, Option(metavar="NAME", help="[default: the first real one with the model]")
    ] = None,
    trials: Annotated[int, Option(min=1, help="Train each arm with this many seeds.")] = 1,
) -> None:
    """Run one of the papers' ablations as DVC experiments."""
    from fer.studies.catalogue import STUDIES

    if name is None:
        width = max(map(len, STUDIES))
        print("\n".join(f"{key:{width}}  {study.title}" for key, study in STUDIES.items()))
        return

    from fer.report.terminal import print_table
    from fer.studies.ablation import OUT, run_study

    table = run_study(name, dataset, trials)
    print_table(table)
    print(f"{table.note}\n\nThe table and its plot: {OUT / table.name}.*")
