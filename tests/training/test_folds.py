from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from fer.evaluation.metrics import headline
from fer.evaluation.predictions import out_of_fold
from fer.features.corpus import Corpus
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.training import checkpoint, loop
from tests.workspaces import prepare_recipes, run_stages, set_params, set_run, training


def weights(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.safetensors")}


def test_with_labels_shuffled_the_score_falls_to_chance(demo):
    set_params({"generate.demo.people": 16, "labels.multirate.derive_neutral": False})
    set_params({"split.folds": 3, "split.validation_share": 0.25})
    run_stages("generate ingest align frontal features", "demo")
    prepare_recipes("demo")
    # The peak frame alone, without dropout: learned in seconds, however a CPU rounds.
    easy = {"depths": [1], "frames": [3], "hidden": [64], "dropout": 0.0}
    run = training(set_run("multirate", **easy, epochs=12, batch_size=16))

    def score(labels):
        corpus = replace(run.corpus, samples=run.corpus.samples.assign(label=labels))
        dict(replace(run, corpus=corpus).run(demo / "run"))
        return headline(out_of_fold(demo / "run", corpus)[0]["plain"])["uar"]

    labels, rng = run.corpus.samples["label"], np.random.default_rng(0)
    chance, standard_error = 1 / 6, (1 / 6 * 5 / 6 / 96) ** 0.5
    assert score(labels) > chance + 5 * standard_error
    # One shuffle in eighty would stray this far by chance; the mean of three does not.
    shuffled = np.mean([score(rng.permutation(labels)) for _ in range(3)])
    assert abs(shuffled - chance) < 2.5 * standard_error


def test_an_interrupted_run_redoes_no_epoch_and_ends_with_the_same_weights(demo, monkeypatch):
    run = training(set_run("multirate", depths=[3, 5], epochs=3))
    dict(run.run(demo / "unbroken"))
    train_epoch, epochs = loop.train_epoch, []

    def fails_once(*arguments):
        epochs.append(None)
        if len(epochs) == 6:  # the last epoch of the second fold
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(loop, "train_epoch", fails_once)
    monkeypatch.setattr(checkpoint, "_MAX_SHARE_OF_TIME", float("inf"))
    with pytest.raises(KeyboardInterrupt):
        dict(run.run(demo / "resumed"))
    assert not (demo / "resumed").exists()
    next(demo.glob(".cache/train/*/folds/1")).joinpath(".torn.safetensors").write_bytes(b"half")
    dict(run.run(demo / "resumed"))
    assert len(epochs) == 3 * 3 + 1
    assert weights(demo / "resumed") == weights(demo / "unbroken")
    histories = [
        read_json(demo / name / "folds/2/history.json") for name in ("resumed", "unbroken")
    ]
    assert histories[0]["epochs"] == histories[1]["epochs"]


def test_test_people_have_no_say_in_a_folds_weights(demo):
    run = training(set_run("sfcn", epochs=2))
    samples = run.corpus.samples.copy()
    tested = samples["sample"].isin(run.corpus.side("1", "test")["sample"])
    samples.loc[tested, "label"] = np.roll(samples["label"][tested], 1)
    samples["rows"] = [
        rows[:1] if cut else rows for rows, cut in zip(samples["rows"], tested, strict=True)
    ]
    dict(run.run(demo / "real"))
    dict(replace(run, corpus=replace(run.corpus, samples=samples)).run(demo / "altered"))
    assert weights(demo / "real/folds/1") == weights(demo / "altered/folds/1")
    assert weights(demo / "real/folds/2") != weights(demo / "altered/folds/2")


def test_dfscn_starts_from_the_same_folds_sfcn(demo):
    run_stages("train", set_run("sfcn", epochs=1))
    dict(training(set_run("dfscn", epochs=1, learning_rate=1e-12)).run(demo / "dfscn"))
    for fold in "folds/1", "folds/2", ".":
        still = load_file(layout.model("demo", "sfcn") / fold / "weights.safetensors")
        sequence = load_file(demo / "dfscn" / fold / "weights.safetensors")
        torch.testing.assert_close(sequence["early.copies.3.0.0.weight"], still["early.0.0.weight"])


def test_a_loss_that_turns_nan_stops_the_run(demo):
    with pytest.raises(FerError, match="fold 1: the loss is not a number in epoch 1"):
        dict(training(set_run("sfcn", learning_rate=1e30)).run(demo / "run"))


def test_a_device_out_of_memory_says_what_to_change(demo, monkeypatch):
    def exhausted(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(loop, "train_epoch", exhausted)
    with pytest.raises(FerError, match="lower the model's batch_size"):
        dict(training(set_run("sfcn")).run(demo / "run"))


def test_folds_on_two_devices_at_once_give_the_same_weights(demo, monkeypatch):
    run, threads = training(set_run("sfcn", epochs=1)), torch.get_num_threads()
    torch.set_num_threads(1)  # as in the workers
    dict(run.run(demo / "one"))
    torch.set_num_threads(threads)
    monkeypatch.setenv("FER_DEVICE", "cpu,cpu")
    dict(run.run(demo / "two"))
    assert weights(demo / "two") == weights(demo / "one")


@pytest.mark.parametrize("model", ["mlcnn", "chain"])
def test_a_class_missing_from_a_fold_is_recorded(demo, model):
    run = training(set_run(model, **({"epochs": 1} if model == "mlcnn" else {})))
    samples = run.corpus.samples
    lost = samples["sample"].isin(run.corpus.side("1", "train")["sample"])
    corpus = replace(run.corpus, samples=samples[~(lost & (samples["label"] == "fear"))])
    assert dict(replace(run, corpus=corpus).run(demo / "run"))["1"]["missing_classes"] == ["fear"]
    assert out_of_fold(demo / "run", corpus)[0]["plain"]["p_fear"].notna().all()


def test_no_batch_is_left_with_one_example(demo):
    run = training(set_run("multirate", depths=[7], epochs=1, batch_size=2))
    odd = replace(run.corpus, plan=run.corpus.plan.groupby("fold").head(5))
    assert dict(replace(run, corpus=odd).run(demo / "run"))["1"]["examples"] == 5


def test_a_run_across_datasets_uses_shared_classes_and_no_copy_of_a_test_file(demo):
    set_params({"split.folds": 3})
    table = pd.read_csv("data/raw/demo/labels.csv", dtype=str)
    tested = table["subject"].isin(["p04", "p05", "p06"])
    copied = table["path"] == "clips/p04_anger.mp4"
    parts = {
        "source": pd.concat([table[~tested], table[copied].assign(subject="p01")]),
        "target": table[tested & (table["label"] != "fear")],
    }
    for name, part in parts.items():
        part.to_csv(path := f"data/raw/demo/{name}.csv", index=False)
        source = {"path": path, "media": "data/raw/demo", "format": "table"}
        set_params({f"datasets.{name}": source})
        set_params({f"sample_sets.{name}": {"dataset": name, "recipe": "sfcn"}})
        run_stages("ingest align frontal", name)
        prepare_recipes(name)
    run = {"dataset": "target", "train_on": ["source"], "recipe": "sfcn", "name": "across"}
    set_params({"transfers.across": run | {"model": "sfcn", "params": "sfcn"}, "sfcn.epochs": 1})
    run_stages("train evaluate", "across")

    corpus = Corpus.across(["source"], "target", "sfcn")
    seen = pd.concat([corpus.training_examples("final"), corpus.side("final", "validation")])
    assert set(seen["subject"]) == {"p01", "p02", "p03"}
    assert "fear" not in corpus.classes
    assert not seen["clip"].str.contains("p04").any()
    assert corpus.protocol.people_apart
    assert not Corpus.across(["demo"], "target", "sfcn").protocol.people_apart
    metrics = read_json(layout.REPORTS / "target/across/metrics.json")
    assert metrics["samples"] == 3 * 6
    assert metrics["protocol"] == "trained on source, tested on all of target"
