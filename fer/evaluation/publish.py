"""A result as DVC metrics and plots, and in the MLflow run of its training."""

from pathlib import Path

from fer.evaluation.metrics import headline
from fer.evaluation.result import Result, predictions_file, read_predictions
from fer.runtime import layout
from fer.runtime.files import read_json, write_json
from fer.training.curves import mean_curve
from fer.training.logged import RUN_IDS
from fer.training.run import Fit
from fer.training.tracking import Tracker, plain_store_errors

# One fold or seed alone has no spread, and one person no interval: these are null then.
_ALWAYS_LISTED = "validation_uar uar uar_low uar_high uar_fold_sd uar_seed_sd"


@plain_store_errors()
def publish(result: Result) -> Tracker | None:
    """Returns the tracker, if its store holds the training's run."""
    names = result.dataset, result.run
    evaluated, out = layout.data("evaluate", *names), layout.REPORTS.joinpath(*names)
    predictions = read_predictions(evaluated)
    numbers = _numbers(result)
    about = {"protocol": result.protocol.description, "synthetic": result.synthetic}
    write_json(out / "metrics.json", dict.fromkeys(_ALWAYS_LISTED.split()) | numbers | about)
    pairs = predictions[["label", "predicted"]].rename(columns={"label": "actual"})
    write_json(out / "confusion.json", pairs.to_dict("records"))
    curve = enumerate(mean_curve(result.histories.values()), 1)
    write_json(out / "curves.json", [{"epoch": number} | scores for number, scores in curve])

    tracker, ids = Tracker(result.dataset), read_json(layout.model(*names) / RUN_IDS)
    if not tracker.has_run(ids["run"]):
        return None
    tracker.log_scores(ids["run"], numbers)
    validation = read_predictions(evaluated, "validation").groupby(["fold", "seed"])
    for (fold, seed), own in predictions.groupby(["fold", "seed"]):
        run_id = ids["folds"][Fit(fold, seed, seed == predictions["seed"].iloc[0]).name]
        held_out = headline(validation.get_group((fold, seed)))["uar"]
        if tracker.has_run(run_id):  # its user may have deleted it
            tracker.log_scores(run_id, headline(own) | {"validation_uar": held_out})
    files: list[Path] = [*out.iterdir(), evaluated / "result.json", predictions_file(evaluated)]
    tracker.log_files(ids["run"], *files)
    return tracker


def _numbers(result: Result) -> dict[str, float]:
    details = (result.levels | result.multilabel).items()
    numbers = result.metrics | {name: value for name, value in details if isinstance(value, float)}
    for variant, scores in result.variants.items():
        numbers |= {f"{variant}_{name}": value for name, value in scores.items()}
    return numbers
