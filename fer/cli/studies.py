"""Commands that show results, and that ask what they depend on."""

from typing import Annotated

from typer import Argument, Option

from fer.runtime.errors import FerError


def results(
    experiments: Annotated[
        list[str] | None,
        Argument(help="With --sweep: names, or patterns like 'depths-*'. [default: this commit's]"),
    ] = None,
    sweep: Annotated[
        str | None,
        Option(metavar="RUN", help="Set this run's DVC experiments side by side, as a table."),
    ] = None,
) -> None:
    """Print the stored results of all runs, or of a sweep."""
    from fer.report.terminal import as_text, screen_width, summary

    if sweep:
        from fer.studies.sweep import OUT, gather_sweep

        table, sources = gather_sweep(sweep, experiments or [])
        print(as_text(table, screen_width()), "\nThe experiments behind each row:", sep="\n")
        print("\n".join(f"  {arm}: {', '.join(names)}" for arm, names in sources.items()))
        print(f"\nThe table and its plot: {OUT / table.name}.*")
        return
    if experiments:
        raise FerError("to compare experiments, name their run: `fer results --sweep RUN`")

    from fer.studies.results import load_standings
    from fer.workspace.params import Params
    from fer.workspace.project import version_mismatch
    from fer.workspace.tools import is_up_to_date

    print(summary(load_standings(params := Params.load()), screen_width()))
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

    from fer.report.terminal import as_text, screen_width
    from fer.studies.ablation import OUT, run_study

    table = run_study(name, dataset, trials)
    print(f"\n{as_text(table, screen_width())}")
    print(f"\nThe table and its plot: {OUT / table.name}.*")
