"""Evaluating one trained run."""

import timeit
from pathlib import Path

import pandas as pd

from fer.evaluation import metrics
from fer.evaluation.fusion import fuse_predictions, fusion_curve
from fer.evaluation.multilabel import level_scores, multilabel_scores
from fer.evaluation.predictions import out_of_fold
from fer.evaluation.result import Funnel, LeftOut, Result, predictions_file, read_predictions
from fer.features.corpus import Corpus
from fer.models.base import Model
from fer.models.card import Card
from fer.models.storage import fold_folder
from fer.runtime import layout
from fer.runtime.device import device_name
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training.folds import HISTORY
from fer.training.logged import RUN_IDS


def evaluate(corpus: Corpus, dataset: str, run: str, parent: str | None) -> Result:
    folder, out = layout.model(dataset, run), layout.data("evaluate", dataset, run)
    card = Card.read(folder)
    tables, model = out_of_fold(folder, corpus)
    if not tables:
        raise FerError(f"no test clip of {dataset} is usable; data/labels gives each one's reason")
    plain, curve = tables["plain"], []
    if parent:
        still = read_predictions(layout.data("evaluate", dataset, parent))
        tables["fused"] = fuse_predictions(plain, still, card.settings["fusion_weight"])
        curve = fusion_curve(plain, still)

    classes, levels = card.task.classes, card.task.levels
    is_multilabel = f"score_{classes[0]}" in plain
    result = Result(
        dataset=dataset,
        run=run,
        model=card.model,
        card=card.model_dump(),
        protocol=corpus.protocol,
        synthetic=corpus.synthetic,
        levels_derived=corpus.levels_derived,
        funnel=_funnel(corpus),
        metrics=_scores(plain, corpus),
        variants={name: metrics.headline(t) for name, t in tables.items() if name != "plain"},
        fusion_curve=curve,
        levels=level_scores(plain, levels) if "predicted_level" in plain else {},
        multilabel=multilabel_scores(plain, classes, levels) if is_multilabel else {},
        histories={fold: read_json(fold_folder(folder, fold) / HISTORY) for fold in corpus.folds},
        parameters=sum(tensor.numel() for tensor in model.state_dict().values()),
        weights_bytes=_size(folder, card),
        predict_ms=_predict_ms(model, corpus),
        device=device_name(model.device),
        data_hash=corpus.data_hash,
        mlflow_run=read_json(folder / RUN_IDS)["run"],
    )
    result.save(out)
    for name, table in tables.items():
        table.to_parquet(predictions_file(out, name))
    return result


def _scores(predictions: pd.DataFrame, corpus: Corpus) -> dict[str, float]:
    tested = corpus.roles[corpus.roles["role"] == "test"].merge(
        corpus.clips, on=["dataset", "clip"]
    )
    dropped = tested["label"][tested["left_out_by"].isin(["align", "frames"])]
    scores = metrics.headline(predictions) | metrics.with_dropped(predictions, dropped)
    scores["calibration_error"] = metrics.calibration_error(predictions)
    if corpus.protocol.name == "multirate_paper":
        scores["paper_weighted_accuracy"] = metrics.paper_weighted_accuracy(predictions)
    return scores | {"samples": len(predictions), "dropped_test_clips": len(dropped)}


def _funnel(corpus: Corpus) -> Funnel:
    clips, copies = corpus.clips, corpus.roles[corpus.roles["role"] == "duplicate"]
    reasons = clips.groupby(["left_out_by", "reason"]).size()
    return Funnel(
        clips_found=len(clips),
        left_out=[LeftOut(stage=by, reason=why, clips=n) for (by, why), n in reasons.items()],
        clips_used=clips["left_out_by"].isna().sum(),
        samples=len(corpus.samples),
        derived_neutrals=corpus.samples["derived"].sum(),
        duplicates=len(copies.drop_duplicates(["dataset", "clip"])),
    )


def _size(folder: Path, card: Card) -> int:
    return sum((folder / name).stat().st_size for name in card.weights)


def _predict_ms(model: Model, corpus: Corpus) -> float:
    track = corpus.track(corpus.samples.iloc[0])
    seconds = timeit.repeat(lambda: model.infer([model.prepare(track)]), number=1, repeat=3)
    return round(1000 * min(seconds), 1)
