"""What every model must do, a user's own included, through the real stages."""

import numpy as np
import pandas as pd
import pytest
import torch

from fer import load
from fer.evaluation.result import read_predictions
from fer.models import storage
from fer.models.base import Schedule
from fer.models.registry import BUILT_IN, model_type, settings_type
from fer.runtime import layout
from fer.runtime.device import pick_device, seed_torch
from fer.training.loader import Loader
from fer.training.loop import Trainer
from fer.workspace.project import new_model
from tests.models.own import CONV3D, TINY_FINETUNE
from tests.workspaces import add_run, run_stages, set_run, trained, training

BASELINES = [name for name, module in BUILT_IN.items() if module == "baselines"]
OWN = ["my_net", "conv_3d"]
MODELS = [*BUILT_IN, *OWN]
# No test downloads weights.
CHANGES = {
    "vggmlcnn": {"vgg_start": False, "size_px": 32},
    "mlknn": {"neighbours": 1},
    "finetune": TINY_FINETUNE,
}


def tiny_runs(name, **schedule):
    """The keys of the model's run, after that of any which it continues."""
    schedule = {"epochs": 1, "batch_size": 8} | schedule
    if name == "my_net":
        new_model(name)
    elif name == "conv_3d":
        (layout.PLUGINS / "video.py").write_text(CONV3D)
    if name in OWN:
        keys = [add_run(name, settings=schedule)]
    else:
        kind = model_type(name)
        own = schedule if issubclass(settings_type(kind), Schedule) else {}
        parents = [set_run(kind.continues, epochs=1)] if kind.continues else []
        keys = [*parents, set_run(name, **own | CHANGES.get(name, {}))]
    run_stages("labels split augment", "demo")
    return keys


@pytest.mark.parametrize("name", MODELS)
def test_it_learns_a_tiny_set_and_survives_saving(name, demo):
    # The rate drops, or batch norm's running statistics lag, and any epoch can score low.
    run = training(
        tiny_runs(name, epochs=35, learning_rate=2e-3, schedule="step", decay_every=25)[-1]
    )
    seed_torch(0)
    model = storage.build(run.card)
    chosen = run.data.samples.query("label in ['happiness', 'sadness', 'surprise']")
    chosen = chosen[chosen["level"].fillna(3) >= 2]
    model.initialise(Loader(model, run.data, chosen))
    loader = Loader(model, run.data, chosen)
    if isinstance(model.settings, Schedule):
        trainer = Trainer(model, loader)
        for epoch in range(model.settings.epochs):
            trainer.train_epoch(epoch)
    else:
        model.eval().fit(loader)

    outputs, task = loader.predictions(), run.card.task
    assert outputs["emotion"].shape == (len(chosen), len(task.classes))
    assert outputs["emotion"].sum(1) == pytest.approx(1, abs=1e-5)
    assert (outputs["emotion"].argmax(1) == loader.table["emotion"]).mean() > 0.7
    if task.levels:
        assert outputs["level"].shape == (len(chosen), len(task.levels))

    storage.save(model, run.card, demo / "saved/folds/1", demo / "saved")
    loaded, _ = storage.load(demo / "saved/folds/1", torch.device("cpu"))
    for output, again in Loader(loaded, run.data, chosen).predictions().items():
        assert again == pytest.approx(outputs[output], abs=1e-6)


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("name", MODELS)
def test_what_a_gpu_trains_predicts_the_same_there_as_on_the_cpu(name, demo):
    for key in tiny_runs(name):
        trained(run := training(key), layout.model(*key.split("-")))
    on_gpu, on_cpu = (
        Loader(storage.load(layout.model("demo", name), device)[0], run.data, run.data.samples)
        for device in (pick_device(), torch.device("cpu"))
    )
    expected = pytest.approx(on_cpu.predictions()["emotion"], abs=0.01)  # cuDNN rounds to TF32
    assert on_gpu.predictions()["emotion"] == expected


@pytest.mark.filterwarnings("ignore:.*trained on synthetic faces")
@pytest.mark.parametrize("name", [name for name in MODELS if name not in BASELINES[1:]])
def test_predicting_raw_clips_reproduces_the_evaluation(name, demo, monkeypatch):
    monkeypatch.setattr("stages.evaluate.log_model", lambda *_: None)  # slow, and tested apart
    for key in tiny_runs(name):
        run_stages("train evaluate", key)
    folder = layout.data("evaluate", "demo", name)
    # A whole clip is its last sample: the one at the peak, where levels are derived.
    whole = (
        read_predictions(folder).query("fold == '1' and not derived").groupby("clip").tail(1)[:6]
    )
    manifest = pd.read_parquet("data/ingest/demo/manifest.parquet").set_index("clip")
    paths = [layout.data("raw", "demo", path) for path in manifest["path"][whole["clip"]]]
    predicted = load(layout.model("demo", name) / "folds/1").predict(paths, clip=True)
    columns = whole.filter(regex="^p_").columns
    np.testing.assert_allclose(predicted[columns].to_numpy(float), whole[columns], atol=1e-5)

    seen = (
        pd.read_parquet("data/split/demo/sfcn/roles.parquet")
        .query("fold == '1'")
        .merge(manifest.reset_index()[["clip", "subject"]])
    )
    validated = read_predictions(folder, "validation").query("fold == '1'")
    assert set(validated["subject"]) == set(seen.query("role == 'validation'")["subject"])
