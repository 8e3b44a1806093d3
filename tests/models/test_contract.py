"""What every registered model must do, through the real train and evaluate stages."""

import numpy as np
import pandas as pd
import pytest
import torch

import fer
from fer.evaluation.result import read_predictions
from fer.models import storage
from fer.models.base import Schedule
from fer.models.registry import MODELS, model_type
from fer.runtime import layout
from fer.runtime.device import pick_device
from fer.training.feed import Feed
from fer.training.loop import make_optimiser, seed_all, train_epoch
from tests.workspaces import prepare_recipes, run_stages, set_run, training

# No test downloads VGG-16.
CHANGES = {"vggmlcnn": {"vgg_start": False, "size_px": 32}, "mlknn": {"neighbours": 1}}


def tiny_run(name):
    kind = model_type(name)
    short = {"epochs": 1, "batch_size": 8} if issubclass(kind.settings_type, Schedule) else {}
    key = set_run(name, **short, **CHANGES.get(name, {}))
    prepare_recipes("demo")
    return key


@pytest.mark.parametrize("name", MODELS)
def test_it_learns_a_tiny_set_and_survives_saving(name, demo):
    run = training(tiny_run(name))
    seed_all(0)
    model = storage.place(storage.build(run.card), torch.device("cpu"))
    chosen = run.corpus.samples.query("label in ['happiness', 'sadness', 'surprise']")
    chosen = chosen[chosen["level"].fillna(3) >= 2]
    feed = Feed(model, run.corpus, chosen)
    parent = model.starts_from and storage.build(training(tiny_run(model.starts_from)).card)
    model.start(feed, parent)
    if isinstance(model.settings, Schedule):
        optimiser = make_optimiser(model, 2e-3)
        for epoch in range(35):
            if epoch == 25:  # or batch norm's running statistics lag, and any epoch can score low
                optimiser.param_groups[0]["lr"] /= 10
            train_epoch(model, feed, optimiser, seed_all(epoch))
    else:
        model.eval().solve(feed, feed)

    outputs, task = feed.predictions(), run.card.task
    assert outputs["emotion"].shape == (len(chosen), len(task.classes))
    assert outputs["emotion"].sum(1) == pytest.approx(1, abs=1e-5)
    assert (outputs["emotion"].argmax(1) == feed.table["emotion"]).mean() > 0.7
    if task.levels:
        assert outputs["level"].shape == (len(chosen), len(task.levels))

    storage.save(model, run.card, demo / "saved", "1")
    loaded, _ = storage.load(storage.fold_folder(demo / "saved", "1"), torch.device("cpu"))
    for output, again in Feed(loaded, run.corpus, chosen).predictions().items():
        assert again == pytest.approx(outputs[output], abs=1e-6)


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", MODELS)
def test_what_a_gpu_trains_predicts_the_same_there_as_on_the_cpu(name, demo):
    for model in filter(None, [model_type(name).starts_from, name]):
        run = training(tiny_run(model))
        dict(run.run(layout.model("demo", model)))
    on_gpu, on_cpu = (
        Feed(storage.load(layout.model("demo", name), device)[0], run.corpus, run.corpus.samples)
        for device in (pick_device(), torch.device("cpu"))
    )
    expected = pytest.approx(on_cpu.predictions()["emotion"], abs=0.01)  # cuDNN rounds to TF32
    assert on_gpu.predictions()["emotion"] == expected


@pytest.mark.filterwarnings("ignore:.*trained on synthetic faces")
@pytest.mark.parametrize("name", [name for name in MODELS if model_type(name).neural])
def test_predicting_raw_clips_reproduces_the_evaluation(name, demo):
    for model in filter(None, [model_type(name).starts_from, name]):
        run_stages("train evaluate", tiny_run(model))
    evaluated = read_predictions(layout.data("evaluate", "demo", name))
    # A whole clip is its last sample: the one at the peak, where levels are derived.
    whole = evaluated.query("fold == '1' and not derived").groupby("clip").tail(1)[:6]
    manifest = pd.read_parquet("data/ingest/demo/manifest.parquet").set_index("clip")
    paths = [layout.data("raw", "demo", path) for path in manifest["path"][whole["clip"]]]
    predicted = fer.load(layout.model("demo", name) / "folds/1").predict(paths, clip=True)
    columns = whole.filter(regex="^p_").columns
    np.testing.assert_allclose(predicted[columns].to_numpy(float), whole[columns], atol=1e-5)
