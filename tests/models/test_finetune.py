from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file

from fer import builtin
from fer.models import storage
from fer.models.base import Task
from fer.models.finetune import Finetune, FinetuneSettings
from fer.runtime.errors import FerError
from fer.training.loader import Loader
from fer.training.loop import Trainer
from tests.models.own import TINY_FINETUNE
from tests.recipes.tables import PARAMS
from tests.workspaces import add_run, run_stages, set_params, set_run, trained, training


def network(classes="abc", shape="free", **changes):
    settings = FinetuneSettings(**PARAMS.model_sections["finetune"] | TINY_FINETUNE | changes)
    return Finetune(settings, Task(classes=list(classes), levels=[], shape=shape))


@pytest.fixture
def run(demo):
    key = set_run("finetune", **TINY_FINETUNE, epochs=1, warmup_epochs=0)
    run_stages("labels split augment", "demo")
    return training(key)


@pytest.mark.parametrize(("removal", "expected"), [(1.0, [0.5, 0.5]), (0.5, [0.75, 0.25])])
def test_a_rare_class_is_not_taken_for_unlikely(removal, expected):
    model = network("ab", prior_removal=removal)
    actual = torch.tensor([0] * 900 + [1] * 100)
    model.initialise(SimpleNamespace(table=pd.DataFrame({"emotion": actual})))
    logits = torch.zeros(2, requires_grad=True)
    model.forward = lambda frames: logits.expand(len(actual), 1, 2)
    optimiser = torch.optim.SGD([logits], 2)
    for _ in range(200):
        optimiser.zero_grad()
        model.loss({"frames": None}, {"votes": torch.eye(2)[actual]}).backward()
        optimiser.step()
    assert logits.softmax(0).tolist() == pytest.approx(expected, abs=0.01)


def test_an_overconfident_network_is_calibrated():
    model, true = network().eval(), 2 * torch.randn(4000, 3)
    actual = torch.multinomial(true.softmax(1), 1)[:, 0]
    table = pd.DataFrame({"emotion": actual})
    model.calibrate(SimpleNamespace(table=table, inputs=lambda: [{"logits": 3 * true}]))
    found = model.predict({"logits": 3 * true})["emotion"]
    torch.testing.assert_close(found, true.softmax(1), atol=0.03, rtol=0)


def test_a_persons_own_footage_removes_their_look():
    model, actual = network().eval(), torch.arange(30) % 3
    own = {"logits": 2 * torch.eye(3)[actual] + torch.tensor([5, 0, 0])}
    assert set(model.predict(own)["emotion"].argmax(1).tolist()) == {0}
    assert torch.equal(model.predict_calibrated(own, own)["emotion"].argmax(1), actual)


def test_starting_from_other_classes_keeps_the_shared_ones_by_name():
    parent, child = network("abc").eval(), network("bcd").eval()
    child.start_from(parent)
    frames = torch.rand(2, 4, 3, 32, 32)
    torch.testing.assert_close(child(frames)[..., :2], parent(frames)[..., 1:])
    assert not child(frames)[..., 2].any()


def test_light_and_contrast_do_not_change_the_answer():
    model, frames = network().eval(), torch.rand(2, 4, 3, 32, 32)
    torch.testing.assert_close(model(0.2 + 0.7 * frames), model(frames), atol=0.01, rtol=0)


def test_a_transformer_is_built_for_the_size_and_a_wrong_argument_is_named():
    model = network(backbone="test_vit", arguments={}, colour=False)
    assert model(torch.rand(2, 4, 1, 32, 32)).shape == (2, 4, 3)
    with pytest.raises(FerError, match=r"timm cannot make resnet18 .*depht"):
        network(arguments={"depht": 3})


def test_votes_follow_the_recipes_classes_and_a_teachers_answers_are_mixed_in(run, demo):
    file = "data/ingest/demo/manifest.parquet"
    clips = pd.read_parquet(file)
    votes = {"votes_anger": 0.2, "votes_fear": 0.1, "votes_sadness": 0.3, "votes_contempt": 0.2}
    clips.assign(
        **{n: np.where(clips["subject"] == "p01", v, 0) for n, v in votes.items()}
    ).to_parquet(file)
    set_params({"labels.finetune.rename": {"fear": "anger"}, "labels.finetune.drop": ["contempt"]})
    run_stages("labels split augment", "demo")
    run = training("demo-finetune")
    model, teacher = storage.build(run.card), storage.build(run.card)
    loader = Loader(
        model, run.data, run.data.samples.query("label == 'sadness'").groupby("subject").head(1)[:2]
    )

    def targets():
        ((_, found),) = loader.epoch(2, (0,))
        return found["votes"][found["votes"][:, 0].argsort()]

    assert model.task.classes == ["anger", "disgust", "happiness", "sadness", "surprise"]
    expected = torch.tensor([[0, 0, 0, 1, 0], [0.5, 0, 0, 0.5, 0]])
    torch.testing.assert_close(targets(), expected)
    teacher.predict = lambda inputs: {"emotion": torch.eye(5)[[1, 1]]}
    loader.learn_from(teacher, 0.25)
    torch.testing.assert_close(targets(), 0.75 * expected + 0.25 * torch.eye(5)[1])


def test_earlier_layers_learn_more_slowly_and_the_average_is_kept(run, demo):
    model = storage.build(run.card)
    training_side, held_out = (
        Loader(model, run.data, run.data.side("1", role)) for role in ("train", "validation")
    )
    trainer = Trainer(model, training_side)
    trainer._average.module.network.fc.bias.data.fill_(7)
    trainer._average.update = lambda *_: None
    trainer.fit(held_out, (0,), demo / "checkpoint", "", lambda _: None)
    rates = {
        id(w): group["lr_scale"]
        for group in trainer.optimiser.param_groups
        for w in group["params"]
    }
    assert rates[id(model.network.conv1.weight)] < rates[id(model.network.fc.weight)] == 1
    assert set(model.network.fc.bias.tolist()) == {7}


def test_a_student_learns_from_a_teacher_that_has_not_met_its_test_people(run, demo):
    run_stages("train", "demo-finetune")
    student = training(
        add_run("finetune", name="student", teacher="finetune", folds=[1], final=False)
    )
    assert [folder.name for folder in student.parents.values()] == ["1"]
    trained(student, demo / "taught")
    trained(replace(student, parent=None), demo / "alone")
    taught, alone = (
        load_file(f"{name}/folds/1/weights.safetensors") for name in ("taught", "alone")
    )
    assert not torch.equal(taught["network.fc.weight"], alone["network.fc.weight"])

    set_params({"finetune.size_px": 64, "runs.demo-finetune.settings": {"size_px": 32}})
    assert (
        training(add_run("finetune", name="tuned", start_from="finetune")).card.settings["size_px"]
        == 32
    )


def test_it_adapts_the_built_in_model_to_a_users_classes(demo):
    settings = {"epochs": 1, "learning_rate": 1e-12, "frames": 1}
    key = add_run("finetune", start_from="builtin", folds=[1], final=False, settings=settings)
    run_stages("labels split augment", "demo")
    trained(run := training(key), demo / "adapted")
    own, theirs = (storage.load(f, "cpu")[0] for f in (demo / "adapted/folds/1", builtin.FOLDER))
    rows = [theirs.task.classes.index(name) for name in own.task.classes]
    torch.testing.assert_close(own.network.fc.weight, theirs.network.fc.weight[rows])
    assert "started from ferplus" in run.protocol.description
