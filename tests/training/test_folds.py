from copy import deepcopy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from fer.evaluation.metrics import headline
from fer.evaluation.predictions import out_of_fold
from fer.evaluation.result import read_predictions
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training import checkpoint, loop
from tests.workspaces import add_run, preprocess, run_stages, set_params, set_run, trained, training


def weights(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.safetensors")}


def test_with_labels_shuffled_the_score_falls_to_chance(demo):
    set_params({"generate.demo.people": 16, "labels.multirate.derive_neutral": False})
    set_params({"split.folds": 3, "split.validation_share": 0.25})
    run_stages("generate", "demo")
    preprocess("demo")
    # The peak frame alone, without dropout: learned in seconds, however a CPU rounds.
    easy = {"depths": [1], "frames": [3], "hidden": [64], "dropout": 0.0}
    run = training(set_run("multirate", **easy, epochs=12, batch_size=16))

    def score(labels):
        data = replace(run.data, samples=run.data.samples.assign(label=labels))
        trained(replace(run, data=data), demo / "run")
        return headline(out_of_fold(replace(run, data=data), demo / "run")["plain"])["uar"]

    labels, rng = run.data.samples["label"], np.random.default_rng(0)
    chance, standard_error = 1 / 6, (1 / 6 * 5 / 6 / 96) ** 0.5
    assert score(labels) > chance + 5 * standard_error
    # One shuffle in eighty would stray this far by chance; the mean of three does not.
    shuffled = np.mean([score(rng.permutation(labels)) for _ in range(3)])
    assert abs(shuffled - chance) < 2.5 * standard_error


@pytest.mark.parametrize(
    "more",
    [
        {},
        {
            "optimiser": "lamb",
            "schedule": "cosine",
            "weight_decay": 0.1,
            "average_decay": 0.9,
            "augmentation": 1.0,
        },
    ],
)
def test_an_interrupted_run_redoes_no_epoch_and_ends_with_the_same_weights(demo, monkeypatch, more):
    run = training(set_run("multirate", depths=[2], epochs=3, **more))
    trained(run, demo / "unbroken")
    train_epoch, epochs = loop.Trainer.train_epoch, []

    def fails_once(*arguments):
        epochs.append(None)
        if len(epochs) == 6:  # the last epoch of the second fold
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(loop.Trainer, "train_epoch", fails_once)
    monkeypatch.setattr(checkpoint, "_MAX_SHARE_OF_TIME", float("inf"))
    with pytest.raises(KeyboardInterrupt):
        trained(run, demo / "resumed")
    assert not (demo / "resumed").exists()
    next(demo.glob(".cache/train/*/folds/1")).joinpath(".torn.safetensors").write_bytes(b"half")
    trained(run, demo / "resumed")
    assert len(epochs) == 3 * 3 + 1
    assert weights(demo / "resumed") == weights(demo / "unbroken")
    histories = [
        read_json(demo / name / "folds/2/history.json") for name in ("resumed", "unbroken")
    ]
    assert histories[0]["epochs"] == histories[1]["epochs"]


def test_test_people_have_no_say_in_a_folds_weights(demo):
    run = training(set_run("sfcn", epochs=2))
    samples = run.data.samples.copy()
    tested = samples["sample"].isin(run.data.side("1", "test")["sample"])
    samples.loc[tested, "label"] = np.roll(samples["label"][tested], 1)
    samples["rows"] = [
        rows[:1] if cut else rows for rows, cut in zip(samples["rows"], tested, strict=True)
    ]
    trained(run, demo / "real")
    trained(replace(run, data=replace(run.data, samples=samples)), demo / "altered")
    assert weights(demo / "real/folds/1") == weights(demo / "altered/folds/1")
    assert weights(demo / "real/folds/2") != weights(demo / "altered/folds/2")


def test_dfscn_starts_from_the_same_folds_sfcn(demo):
    run_stages("train", set_run("sfcn", epochs=1))
    trained(training(set_run("dfscn", epochs=1, learning_rate=1e-12)), demo / "dfscn")
    for fold in "folds/1", "folds/2", ".":
        still = load_file(layout.model("demo", "sfcn") / fold / "weights.safetensors")
        sequence = load_file(demo / "dfscn" / fold / "weights.safetensors")
        torch.testing.assert_close(sequence["early.copies.3.0.0.weight"], still["early.0.0.weight"])


def test_a_loss_that_turns_nan_stops_the_run(demo):
    with pytest.raises(FerError, match="fold 1: the loss is not a number in epoch 1"):
        trained(training(set_run("sfcn", learning_rate=1e30)), demo / "run")


def test_a_device_out_of_memory_says_what_to_change(demo, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(loop.Trainer, "train_epoch", exhausted)
    with pytest.raises(FerError, match="lower the model's batch_size"):
        trained(training(set_run("sfcn")), demo / "run")


def test_folds_on_two_devices_at_once_give_the_same_weights(demo, monkeypatch):
    run, threads = training(set_run("sfcn", epochs=1)), torch.get_num_threads()
    torch.set_num_threads(1)  # as in the workers
    trained(run, demo / "one")
    torch.set_num_threads(threads)
    monkeypatch.setenv("FER_DEVICE", "cpu,cpu")
    trained(run, demo / "two")
    assert weights(demo / "two") == weights(demo / "one")


@pytest.mark.parametrize("model", ["mlcnn", "chain"])
def test_a_class_missing_from_a_fold_is_recorded(demo, model):
    run = training(set_run(model, **({"epochs": 1} if model == "mlcnn" else {})))
    samples = run.data.samples
    lost = samples["sample"].isin(run.data.side("1", "train")["sample"])
    data = replace(run.data, samples=samples[~(lost & (samples["label"] == "fear"))])
    assert trained(replace(run, data=data), demo / "run")["1"]["missing_classes"] == ["fear"]
    assert out_of_fold(replace(run, data=data), demo / "run")["plain"]["p_fear"].notna().all()


def test_no_batch_is_left_with_one_example(demo):
    run = training(set_run("multirate", depths=[7], epochs=1, batch_size=2))
    odd = replace(run.data, plan=run.data.plan.groupby("fold").head(5))
    assert trained(replace(run, data=odd), demo / "run")["1"]["examples"] == 5


def test_the_best_epoch_is_the_one_kept(demo, monkeypatch):
    run, uars, states = training(set_run("sfcn", epochs=4)), iter([0.2, 0.9, 0.9, 0.5]), []

    def validate(validation):
        states.append(deepcopy(validation.model.state_dict()))
        return {"validation_uar": next(uars), "validation_loss": len(states)}

    monkeypatch.setattr(loop, "_validate", validate)
    assert trained(replace(run, folds=["1"]), demo / "run")["1"]["best_epoch"] == 2
    kept = load_file(demo / "run/folds/1/weights.safetensors")
    assert [all(torch.equal(state[name], kept[name]) for name in kept) for state in states] == [
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ({}, [1, 1, 1, 1]),
        ({"decay_every": 2}, [1, 1, 0.1, 0.1]),
        ({"schedule": "cosine", "warmup_epochs": 1}, [0, 0.854, 0.5, 0.146]),
    ],
)
def test_the_rate_follows_its_schedule(demo, monkeypatch, schedule, expected):
    run, rates = training(set_run("sfcn", epochs=4, batch_size=999, **schedule)), []
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda self: rates.append(self.param_groups[0]["lr"])
    )
    trained(replace(run, folds=["1"]), demo / "run")
    assert np.array(rates) / run.card.settings["learning_rate"] == pytest.approx(expected, abs=1e-3)


def test_a_run_trains_the_folds_and_seeds_that_it_names(demo):
    key = add_run("sfcn", seeds=[3, 4], folds=[2], final=False, settings={"epochs": 1})
    run_stages("train evaluate", key)
    own = weights(layout.model("demo", "sfcn"))
    assert {file.parent.as_posix() for file in own} == {"folds/2", "seeds/4/folds/2"}
    assert len(set(own.values())) == 2
    predictions = read_predictions(layout.data("evaluate", "demo", "sfcn"))
    samples = read_json(layout.REPORTS / "demo/sfcn/metrics.json")["samples"]
    assert predictions.groupby(["fold", "seed"]).size().to_dict() == {
        ("2", 3): samples,
        ("2", 4): samples,
    }
    with pytest.raises(FerError, match="folds names 3; its folds are 1, 2"):
        training(add_run("sfcn", folds=[3]))


def test_with_an_official_test_side_the_scored_model_is_the_final_one(demo):
    table = pd.read_csv(file := "data/raw/demo/labels.csv")
    table["split"] = np.where(table["subject"] < "p05", "train", "test")
    table.to_csv(file, index=False)
    preprocess("demo")
    run = training(set_run("sfcn", epochs=1))
    assert list(trained(run, demo / "run")) == ["1"]
    own = weights(demo / "run")
    assert len(own) == 2
    assert len(set(own.values())) == 1
    set_params({"split.protocols.sfcn": "random_clips"})
    run_stages("split augment", "demo")
    for data in run.data, training("demo-sfcn").data:
        assert data.side("final", "train", "validation")["subject"].max() == "p04"


def test_every_model_learns_from_the_same_people(demo):
    sides = [
        training(set_run(model)).data.side("1", "train")
        for model in ("hybrid", "multirate", "mlcnn")
    ]
    assert len({frozenset(side["subject"]) for side in sides}) == 1
    run = replace(training(add_run("hybrid_fast")), folds=["1"])
    samples = run.data.samples.copy()
    held_out = samples["sample"].isin(run.data.side("1", "validation")["sample"])
    samples.loc[held_out, "label"] = np.roll(samples["label"][held_out], 1)
    trained(run, demo / "real")
    trained(replace(run, data=replace(run.data, samples=samples)), demo / "altered")
    assert weights(demo / "real") == weights(demo / "altered")
