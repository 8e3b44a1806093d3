import torch

from fer.models import storage
from fer.training.loader import Loader
from tests.workspaces import set_run, training


def test_samples_without_a_level_do_not_teach_that_there_is_none(demo):
    run = training(set_run("chain"))
    samples = run.data.samples
    known = samples["subject"] == "p02"
    torch.manual_seed(0)
    model = storage.build(run.card)
    feed = Loader(model, run.data, samples.assign(level=samples["level"].where(known)))
    model.fit(feed)
    level_scores = feed.predictions()["labels"][~known, len(run.card.task.classes) :]
    assert level_scores.sum(1).mean() > 0.6
