import pytest
import torch
from ruamel.yaml import YAML

from benchmarks.literal_multirate import literal_copy, live_taps
from fer.models.base import Task
from fer.models.multirate import Multirate, MultirateSettings, layer_widths
from fer.workspace.editing import apply_preset
from tests.conftest import SHIPPED_PARAMS


def network(size_px, preset="quick", **changes):
    document = YAML().load(SHIPPED_PARAMS)
    apply_preset(document, preset)
    task = Task(classes=list("abcdefg"), levels=[], shape="onset", lbp_px=size_px)
    return Multirate(MultirateSettings.parse(dict(document["model"]) | changes), task)


def test_the_paper_preset_has_table_7s_layer_sizes():
    with torch.device("meta"):
        fast = network(128, "paper")
        literal = literal_copy(fast)
    sizes = []
    for branch in literal.branches:
        # The table counts three input channels, and four numbers per batch-norm channel.
        first = branch.layers[0].conv.weight.numel()
        own = [
            sum(t.numel() for t in layer.state_dict().values() if t.ndim) for layer in branch.layers
        ]
        sizes.append([own[0] + 2 * first, *own[1:]])
    assert sizes[0] == [14_720, 615_040, 2_458_880, 9_832_960, 19_663_360]
    assert [sum(own) for own in sizes] == [32_584_960, 78_365_120, 124_145_280]
    millions = [round(sum(p.numel() for p in n.parameters()) / 1e6) for n in (fast, literal)]
    assert millions == [34, 248]


def test_a_remainder_of_layers_goes_to_the_last_widths():
    assert layer_widths(7, [1, 2, 3, 4, 5]) == [1, 2, 3, 4, 4, 5, 5]
    assert layer_widths(3, [1, 2, 3, 4, 5]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("size_px", "depths"), [(32, [5, 10, 15]), (24, [2, 7]), (64, [1, 2, 3, 4])]
)
def test_the_fast_network_has_the_literal_ones_outputs_and_gradients(size_px, depths):
    torch.manual_seed(0)
    fast = network(size_px, depths=depths, widths=[16, 16, 20, 24, 24], dropout=0.0).double()
    literal = literal_copy(fast).double()
    frames = torch.randn(6, sum(fast.settings.frame_counts), 1, size_px, size_px).double()
    frames[0] = frames[0, 0]  # equal frames tie in the pool over time
    outputs = []
    for model in fast, literal:
        outputs.append(model(frames))
        outputs[-1].square().sum().backward()
    torch.testing.assert_close(*outputs)

    modules = dict(fast.named_modules())
    for (name, ours), theirs in zip(fast.named_parameters(), literal.parameters(), strict=True):
        expected = theirs.grad
        if name.endswith("conv.weight"):
            live = live_taps(expected, modules[name.removesuffix(".conv.weight")])
            assert expected.count_nonzero() == live.count_nonzero()
            expected = live.reshape(ours.shape)
        torch.testing.assert_close(ours.grad, expected, rtol=1e-6, atol=1e-7)
    torch.testing.assert_close(*(model.eval()(frames) for model in (fast, literal)))


def test_float32_training_stays_close_to_the_literal_network():
    torch.manual_seed(0)
    fast = network(64, depths=[3], widths=[32, 32, 32], dropout=0.0)
    inputs = {"frames": torch.randn(4, 3, 1, 64, 64)}
    torch.testing.assert_close(fast(**inputs), literal_copy(fast)(**inputs), rtol=0, atol=1e-4)


@torch.no_grad()
def test_prediction_follows_newly_loaded_weights():
    used, other = (network(32, depths=[3], widths=[16, 16, 16]).eval() for _ in range(2))
    inputs = {"frames": torch.randn(1, 3, 1, 32, 32)}
    assert not torch.equal(used(**inputs), other(**inputs))
    used.load_state_dict(other.state_dict())
    assert torch.equal(used(**inputs), other(**inputs))


@pytest.mark.parametrize("mixed_precision", [False, True])
def test_prediction_follows_a_training_step(mixed_precision):
    model, fresh = (network(32, depths=[3], widths=[16, 16, 16]).eval() for _ in range(2))
    inputs = {"frames": torch.randn(2, 3, 1, 32, 32)}
    with torch.no_grad():
        model(**inputs)
    with torch.autocast("cpu", enabled=mixed_precision):
        model.train()(**inputs).square().sum().backward()
    torch.optim.Adam(model.parameters(), 0.1, fused=True).step()
    fresh.load_state_dict(model.state_dict())
    with torch.no_grad():
        assert torch.equal(model.eval()(**inputs), fresh(**inputs))


def test_attention_is_a_switch_that_changes_the_features():
    maps = torch.rand(2, 32, 1, 2, 2)
    on, off = (network(32, attention=on).branches[0].attention for on in (True, False))
    assert (on(maps) < maps).all()
    assert torch.equal(off(maps), maps)
