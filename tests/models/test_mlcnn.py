import math

import pytest
import torch

from fer.models.base import UNKNOWN_LEVEL, Task
from fer.models.island import IslandLoss
from fer.models.mlcnn import Mlcnn, MlcnnSettings
from tests.recipes.tables import PARAMS

FEATURES = torch.tensor([[2.0, 0.0], [1.0, 2.0], [0.0, 1.0]])
CLASSES = torch.tensor([0, 0, 1])


def island():
    loss = IslandLoss(classes=3, size=2, spread_weight=10, centre_rate=0.5)
    loss.centres = torch.tensor([[1.0, 0.0], [0.0, 2.0], [3.0, 4.0]])
    return loss


def test_the_island_loss_of_a_worked_example():
    pull = (1 + 4 + 1) / 2
    spread = 2 * ((0 + 1) + (0.6 + 1) + (0.8 + 1))  # each pair's cosine counts both ways
    assert island()(FEATURES, CLASSES).item() == pytest.approx(pull + 10 * spread)


def test_the_centre_update_of_a_worked_example():
    # pull_j = sum(c_j - x) / (1 + n_j); push_j = 10 / 2 * sum_k (u_k - cos_jk u_j) / |c_j|
    pull = torch.tensor([[-1 / 3, -2 / 3], [0, 1 / 2], [0, 0]])
    push = 5 * torch.tensor([[0, 1.8], [1.6 / 2, 0], [0.16 / 5, -0.12 / 5]])
    loss = island()
    expected = loss.centres - 0.5 * (pull + push)
    loss.move_centres(FEATURES, CLASSES)
    torch.testing.assert_close(loss.centres, expected)


@pytest.mark.parametrize(("level", "labels"), [(1, 5), (UNKNOWN_LEVEL, 2)])
def test_an_unknown_level_adds_no_loss(level, labels):
    settings = MlcnnSettings.parse(PARAMS.model_sections["mlcnn"] | {"island_weight": 0})
    model = Mlcnn(settings, Task(classes=["a", "b"], levels=list("123"), shape="free", lbp_px=32))
    for weight in model.classifier.parameters():
        weight.data.zero_()
    inputs = {"frames": torch.rand(2, settings.frames, 3, 32, 32)}
    loss = model.loss(inputs, {"emotion": torch.tensor([0, 1]), "level": torch.tensor([level] * 2)})
    assert loss.item() == pytest.approx(labels * math.log(2))
