"""A result as DVC metrics and plots, and in the MLflow run of its training."""

from pathlib import Path
from typing import Any

from fer.evaluation.metrics import headline
from fer.evaluation.result import Result, predictions_file, read_predictions
from fer.runtime import layout
from fer.runtime.files import read_json, write_json
from fer.training.logged import RUN_IDS
from fer.training.run import Fit
from fer.training.tracking import Tracker, plain_store_errors


@plain_store_errors()
def publish(result: Result) -> Tracker | None:
    """Returns the tracker, if its store holds the training's run."""
    names = result.dataset, result.run
    evaluated, out = layout.data("evaluate", *names), layout.REPORTS.joinpath(*names)
    predictions = read_predictions(evaluated)
    numbers = _numbers(result)
    about = {"protocol": result.protocol.description, "synthetic": result.synthetic}
    write_json(out / "metrics.json", numbers | about)
    pairs = predictions[["label", "predicted"]].rename(columns={"label": "actual"})
    write_json(out / "confusion.json", pairs.to_dict("records"))
    write_json(out / "curves.json", _curves(result))

    tracker, ids = Tracker(result.dataset), read_json(layout.model(*names) / RUN_IDS)
    if not tracker.has_run(ids["run"]):
        return None
    tracker.log_metrics(ids["run"], numbers)
    for (fold, seed), own in predictions.groupby(["fold", "seed"]):
        name = Fit(fold, seed, seed == predictions["seed"].iloc[0]).name
        tracker.log_metrics(ids["folds"][name], headline(own))
    files: list[Path] = [*out.iterdir(), evaluated / "result.json", predictions_file(evaluated)]
    tracker.log_files(ids["run"], *files)
    return tracker


def _numbers(result: Result) -> dict[str, float]:
    details = (result.levels | result.multilabel).items()
    numbers = result.metrics | {name: value for name, value in details if isinstance(value, float)}
    for variant, scores in result.variants.items():
        numbers |= {f"{variant}_{name}": value for name, value in scores.items()}
    return numbers


def _curves(result: Result) -> list[dict[str, Any]]:
    """The mean over folds, per epoch. A model that is solved in one step has none."""
    epochs = zip(*(history["epochs"] for history in result.histories.values()), strict=True)
    return [
        {"epoch": number} | {name: sum(f[name] for f in folds) / len(folds) for name in folds[0]}
        for number, folds in enumerate(epochs, 1)
    ]
