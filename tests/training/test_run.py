"""Runs across datasets, runs that start from a model, and what makes a run stale."""

import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from fer import load
from fer.evaluation.predictions import out_of_fold
from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.files import read_json
from fer.runtime.provenance import provenance
from fer.workspace.params import Params
from fer.workspace.project import new_model
from tests.inference.untrained import probabilities
from tests.workspaces import add_run, preprocess, run_stages, set_params, trained, training

QUICK = {"settings": {"epochs": 1}}


@pytest.fixture
def datasets(demo):
    """Registers parts of the demo, given as functions of its table, each with an sfcn run."""
    table = pd.read_csv("data/raw/demo/labels.csv", dtype=str).query("not path.str.contains('bad')")

    def add(**parts):
        for name, part in parts.items():
            part(table).to_csv(path := f"data/raw/demo/{name}.csv", index=False)
            set_params(
                {f"datasets.{name}": {"path": path, "media": "data/raw/demo", "format": "table"}}
            )
            add_run("sfcn", dataset=name, **QUICK)
            shutil.copytree("data/align/demo", f"data/align/{name}")
            preprocess(name)

    return add


def people(data, fold, *roles):
    return set(map(tuple, data.side(fold, *roles)[["dataset", "subject"]].to_numpy()))


def test_a_run_across_datasets_uses_shared_classes_and_no_copy_of_a_test_file(datasets):
    set_params({"split.folds": 3})
    datasets(
        source=lambda t: pd.concat(
            [t[t["subject"] < "p04"], t[t["path"] == "clips/p04_anger.mp4"].assign(subject="p01")]
        ),
        target=lambda t: t[(t["subject"] >= "p04") & (t["label"] != "fear")],
    )
    key = add_run("sfcn", dataset="target", name="across", train_on="source", **QUICK)
    run_stages("train evaluate", key)
    data = training(key).data
    seen = pd.concat([data.training_examples("final"), data.side("final", "validation")])
    assert set(seen["subject"]) == {"p01", "p02", "p03"}
    assert "fear" not in data.classes
    assert not seen["clip"].str.contains("p04").any()
    assert data.protocol.people_apart
    metrics = read_json(layout.REPORTS / "target/across/metrics.json")
    assert metrics["samples"] == 3 * 6
    assert metrics["protocol"] == "trained on source, tested on all of target"


def test_ids_that_match_across_datasets_are_in_doubt_until_the_user_says(datasets):
    angry = "label in ['anger', 'fear']"
    datasets(
        source=lambda t: t.query(angry),
        target=lambda t: t.assign(subject=t["subject"].str.replace("p0", "P")).query(
            "subject > 'P2'"
        ),
    )
    # Other files of the same people.
    labels = layout.data("labels", "source", "sfcn", "clips.parquet")
    (clips := pd.read_parquet(labels)).assign(sha256=clips["clip"]).to_parquet(labels)
    key = add_run("sfcn", dataset="target", name="across", train_on=["source"])
    pooled = add_run("sfcn", dataset="target", name="pooled", train_on=["source", "target"])
    assert not training(key).protocol.people_apart
    assert "ids match source's" in training(pooled).protocol.description

    set_params({"datasets.source.same_people": {"target": False}})
    assert training(key).protocol.people_apart
    assert len(people(training(key).data, "final", "train", "validation")) == 6

    set_params({"datasets.source.same_people": {"target": True}})
    assert training(key).protocol.people_apart
    assert people(training(key).data, "final", "train", "validation") == {
        ("source", "p01"),
        ("source", "p02"),
    }
    data = training(pooled).data
    assert data.protocol == training("target-sfcn").protocol
    for fold in data.tested_folds:
        assert people(data, fold, "test") == people(training("target-sfcn").data, fold, "test")
        tested = {subject[-1] for _, subject in people(data, fold, "test")}
        assert not tested & {s[-1] for _, s in people(data, fold, "train", "validation")}
        assert set(data.training_examples(fold)["dataset"]) == {"source", "target"}


def test_a_run_starts_from_a_model_that_has_not_met_its_test_people(datasets, demo):
    run_stages("train", add_run("sfcn", **QUICK))
    shutil.copytree("models/demo/sfcn", "kept")
    for parent in "sfcn", "kept":
        run = training(add_run("sfcn", name="more", start_from=parent))
        assert [folder.name for folder in run.parents.values()] == ["1", "2", parent]
    key = add_run("sfcn", name="more", start_from=str(demo / "models/demo/sfcn"))
    assert Params.load().runs[key].after == "models/demo/sfcn"

    def refused(key):
        with pytest.raises(FerError, match=r"has seen test people of .*'s fold"):
            training(key).key  # noqa: B018

    refused(add_run("sfcn", name="more", start_from="models/demo/sfcn/folds/1"))
    datasets(renamed=lambda t: t.assign(subject=t["subject"].str[::-1], fold=t["subject"] > "p02"))
    refused(add_run("sfcn", dataset="renamed", name="more", start_from="demo/sfcn"))
    for record in Path("kept").rglob("seen.parquet"):
        record.unlink()
    refused(add_run("sfcn", name="more", start_from="kept"))


def test_fine_tuning_keeps_all_but_the_classifier_and_refuses_another_network(datasets, demo):
    datasets(
        source=lambda t: t[t["subject"] < "p03"].assign(subject=lambda t: t.index % 4),
        target=lambda t: t[(t["subject"] >= "p03") & t["label"].isin(["fear", "anger"])],
    )
    run_stages("train", "source-sfcn")
    entry = {"dataset": "target", "name": "tuned", "start_from": "source-sfcn"}
    run = training(add_run("sfcn", **entry, settings={"epochs": 1, "learning_rate": 1e-12}))
    trained(run, demo / "tuned")
    parent, child = (
        load_file(f"{f}/weights.safetensors") for f in ("models/source/sfcn", "tuned/folds/1")
    )
    torch.testing.assert_close(child["early.0.0.weight"], parent["early.0.0.weight"])
    assert (len(parent["late.4.bias"]), len(child["late.4.bias"])) == (7, 2)
    assert set(pd.read_parquet("tuned/seen.parquet")["dataset"]) == {"source", "target"}
    assert run.protocol.people_apart
    record = Path("models/source/sfcn/seen.parquet")
    pd.read_parquet(record).assign(person=None).to_parquet(record)  # as if it had no ids
    assert not replace(run).protocol.people_apart
    assert not replace(run, same_people={"source": True}).protocol.people_apart
    assert replace(run, same_people={"source": False}).protocol.people_apart
    with pytest.raises(FerError, match=r"cannot start from .* another network"):
        trained(training(add_run("sfcn", **entry, settings={"hidden": [8]})), demo / "tuned")


def test_a_run_is_stale_after_just_the_changes_that_reach_it(demo, monkeypatch):
    keys = {name: training(f"demo-{name}").key for name in ("sfcn", "multirate")}

    def stale_after(change):
        change() if callable(change) else set_params(change)
        run_stages("labels split augment", "demo")
        before = dict(keys)
        keys.update({name: training(f"demo-{name}").key for name in before})
        return {name for name in keys if keys[name] != before[name]}

    assert stale_after(lambda: (new_model("mine"), add_run("mine"))) == set()
    assert stale_after({"model.depths": [5, 10, 15]}) == {"multirate"}
    assert stale_after({"frontal.margin": 0.01}) == {"multirate"}
    assert stale_after({"features.size_px": 16}) == {"multirate"}
    assert stale_after({"augment.sfcn.brightness": [3]}) == {"sfcn"}
    assert stale_after({"runs.demo-sfcn.seeds": [5]}) == {"sfcn"}
    assert stale_after({"train.seed": 1}) == {"multirate"}
    assert stale_after({"datasets.demo.folds": 3}) == {"sfcn", "multirate"}
    assert stale_after(lambda: monkeypatch.setitem(provenance("train"), "torch", "99")) == {
        "sfcn",
        "multirate",
    }


def test_new_code_that_finds_the_same_faces_costs_no_training(demo, monkeypatch):
    before, faces = training("demo-sfcn").key, {*Path("data/align/demo").iterdir()}
    monkeypatch.setitem(provenance("align"), "code", "edited")
    run_stages("align", "demo")
    assert {*Path("data/align/demo").iterdir()} != faces
    assert training("demo-sfcn").key == before


@pytest.mark.filterwarnings("ignore:.*trained on synthetic faces")
def test_a_model_of_stills_is_scored_on_clips_as_it_predicts_them(demo):
    run = training(add_run("sfcn", folds=[1], final=False, **QUICK))
    task = run.card.task.model_copy(update={"shape": "still"})
    run = replace(run, card=run.card.model_copy(update={"task": task}))
    trained(run, demo / "run")
    scored = out_of_fold(run, demo / "run")["plain"][:3]
    predicted = load("run/folds/1").predict("data/raw/demo/" + scored["clip"], clip=True)
    assert probabilities(predicted) == pytest.approx(probabilities(scored), abs=1e-5)
