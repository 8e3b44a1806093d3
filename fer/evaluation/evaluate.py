"""Evaluating one trained run."""

import timeit
from itertools import product
from typing import Any

import pandas as pd

from fer.evaluation import metrics
from fer.evaluation.fusion import fuse_predictions, fusion_curve
from fer.evaluation.intervals import estimates
from fer.evaluation.multilabel import level_scores, multilabel_scores
from fer.evaluation.predictions import out_of_fold
from fer.evaluation.result import Funnel, LeftOut, Result, left_out_file, predictions_file
from fer.inference.torch_network import TorchNetwork
from fer.models.base import device_of
from fer.runtime import layout
from fer.runtime.device import device_name
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training.data import RunData
from fer.training.folds import fits_to_train
from fer.training.logged import RUN_IDS
from fer.training.run import HISTORY, Training


def evaluate(training: Training, run: str, settings: dict[str, Any]) -> Result:
    data = training.data
    folder, out = layout.model(data.dataset, run), layout.data("evaluate", data.dataset, run)
    tables = out_of_fold(training, folder)
    if not tables:
        raise FerError(f"no test clip of {data.dataset} is usable; data/labels gives the reasons")
    first = training.fits[0].folder(folder)
    network = TorchNetwork(first)
    card, plain, curve = network.card, tables["plain"], []
    if (still := tables.pop("parent", None)) is not None:
        tables["fused"] = fuse_predictions(plain, still, card.settings["fusion_weight"])
        curve = fusion_curve(plain, still)

    classes, levels = card.task.classes, card.task.levels
    is_multilabel = f"score_{classes[0]}" in plain
    variants = {name: t for name, t in tables.items() if name not in ("plain", "validation")}
    histories = {fit: read_json(fit.folder(folder) / HISTORY) for fit in fits_to_train(training)}
    result = Result(
        dataset=data.dataset,
        run=run,
        model=card.model,
        recipe=data.recipe,
        card=card.model_dump(),
        settings=settings,
        protocol=training.protocol,
        synthetic=data.synthetic,
        levels_derived=data.levels_derived,
        funnel=_funnel(data),
        metrics=_scores(plain, tables["validation"], training),
        variants={name: metrics.headline(table) for name, table in variants.items()},
        fusion_curve=curve,
        levels=level_scores(plain, levels) if "predicted_level" in plain else {},
        multilabel=multilabel_scores(plain, classes, levels) if is_multilabel else {},
        histories={fit.name: histories[fit] for fit in training.tested_fits},
        training_s=sum(history["seconds"] for history in histories.values()),
        parameters=sum(tensor.numel() for tensor in network.model.state_dict().values()),
        weights_bytes=sum((first / name).stat().st_size for name in card.weights),
        predict_ms=_predict_ms(network, data),
        device=device_name(device_of(network.model)),
        data_hash=data.data_hash,
        mlflow_run=read_json(folder / RUN_IDS)["run"],
    )
    result.save(out)
    for name, table in tables.items():
        table.to_parquet(predictions_file(out, name))
    left_out = data.clips.dropna(subset="left_out_by")
    left_out[["dataset", "clip", "subject", "label", "reason"]].to_parquet(left_out_file(out))
    return result


def _scores(plain: pd.DataFrame, validation: pd.DataFrame, training: Training) -> dict[str, float]:
    tested = pd.concat(training.data.clips_of(fit.fold, "test") for fit in training.tested_fits)
    dropped = tested["label"][tested["left_out_by"].isin(["align", "frames"])]
    scores = metrics.headline(plain) | metrics.with_dropped(plain, dropped)
    scores["validation_uar"] = metrics.headline(validation)["uar"]
    if ends := estimates(plain)["uar"].interval:
        scores["uar_low"], scores["uar_high"] = ends
    for score, over in product(("uar", "accuracy"), ("fold", "seed")):
        if found := metrics.spread(plain, over, score):
            scores[f"{score}_{over}_mean"], scores[f"{score}_{over}_sd"] = found
    scores["calibration_error"] = metrics.calibration_error(plain)
    if training.protocol.name == "multirate_paper":
        scores["paper_weighted_accuracy"] = metrics.paper_weighted_accuracy(plain)
    seeds = len(training.seeds)
    return scores | {"samples": len(plain) // seeds, "dropped_test_clips": len(dropped) // seeds}


def _funnel(data: RunData) -> Funnel:
    clips, copies = data.clips, data.roles[data.roles["role"] == "duplicate"]
    reasons = clips.groupby(["left_out_by", "reason"]).size()
    return Funnel(
        clips_found=len(clips),
        left_out=[LeftOut(stage=by, reason=why, clips=n) for (by, why), n in reasons.items()],
        clips_used=clips["left_out_by"].isna().sum(),
        samples=len(data.samples),
        derived_neutrals=data.samples["derived"].sum(),
        duplicates=len(copies.drop_duplicates(["dataset", "clip"])),
    )


def _predict_ms(network: TorchNetwork, data: RunData) -> float:
    tracks = [data.track(data.samples.iloc[0])]
    times = timeit.repeat(lambda: network.predict(network.input.batch(tracks)), number=1, repeat=3)
    return round(1000 * min(times), 1)
