from pathlib import Path

import numpy as np
import pytest
import torch

from fer.features.inputs import Segments
from fer.features.transforms import apply_variants
from fer.models import storage
from fer.runtime.errors import FerError
from fer.runtime.provenance import provenance
from fer.training import loader
from fer.training.loader import Loader, concatenate
from tests.workspaces import run_stages, set_params, set_run, training


def frames_of(loader):
    return concatenate(list(loader.inputs()))["frames"]


@pytest.mark.parametrize(
    "switch", [{}, {"zscore": False}, {"minimum_overlap": False}, {"lbp": False}], ids=str
)
def test_plain_mirrored_and_turned_examples_are_what_their_pixels_give(demo, switch):
    run = training(set_run("multirate", **switch))
    model, examples = storage.build(run.card), run.data.training_examples("1")
    examples.loc[examples.index[::3], "angle_deg"] = 5.0
    loaded = [model.input.load(run.data.track(one)) for one in examples.to_dict("records")]
    pictures = torch.stack([torch.tensor(one["frames"]) for one in loaded])
    variants = torch.tensor(examples[["flip", "angle_deg", "brightness"]].to_numpy("float32"))
    expected = model.input.normalise(apply_variants(pictures, variants, model.input.cut_px))
    found = frames_of(Loader(model, run.data, examples))
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-5)


def test_training_reads_the_lbp_cache_and_a_truncated_shard_is_named_then_mended(demo):
    run = training(set_run("multirate"))
    model, examples = storage.build(run.card), run.data.training_examples("1")
    for shard in Path("data/features/demo").glob("*.npz"):
        shard.write_bytes(shard.read_bytes()[:1000])
    assert len(frames_of(Loader(model, run.data, examples.assign(angle_deg=5.0)))) == len(examples)
    with pytest.raises(FerError, match=r"features/demo/shard-\w+\.npz is damaged"):
        next(Loader(model, run.data, examples[examples["flip"]]).epoch(8, (0,)))
    run_stages("features", "demo")
    assert len(frames_of(Loader(model, run.data, examples))) == len(examples)


def test_the_lbp_cache_follows_its_size_and_is_built_only_for_a_run_that_reads_it(demo):
    def shards():
        run_stages("features", "demo")
        return {file.name for file in Path("data/features/demo").glob("*.npz")}

    before = shards()
    set_params({"features.size_px": 16})
    assert shards()
    assert not before & shards()
    set_params({"model.lbp": False})
    assert not shards()


def test_a_frozen_network_sees_an_example_again_only_after_a_change(demo, monkeypatch):
    run = training(set_run("vggmlcnn", vgg_start=False, size_px=32))
    model, examples = storage.build(run.card), run.data.training_examples("1")[:6]

    def pictures_seen(examples):
        seen = []
        with model.frozen.register_forward_hook(lambda _, inputs, __: seen.append(len(inputs[0]))):
            return frames_of(Loader(model, run.data, examples)), sum(seen)

    first, _ = pictures_seen(examples[::2])
    whole, count = pictures_seen(examples)
    assert count == 3
    assert torch.equal(whole[::2], first)
    assert not torch.equal(whole[0], whole[1])  # a sample and its mirror image
    assert pictures_seen(examples)[1] == 0
    for change in (
        lambda: model.frozen[0].bias.add_(1),
        lambda: setattr(model, "input", model.input.model_copy(update={"mean": 0.5})),
        lambda: monkeypatch.setitem(provenance("train"), "torch", "99"),
        lambda: examples.update({"brightness": dict.fromkeys(examples.index, 9.0)}),
    ):
        change()
        assert pictures_seen(examples)[1] == 6


def test_random_frames_stay_random_under_a_frozen_network(demo):
    run = training(set_run("vggmlcnn", vgg_start=False, size_px=32))
    model = storage.build(run.card)
    model.input, model.embed = Segments(size_px=32), lambda inputs: inputs
    examples = run.data.samples[:1].iloc[[0] * 8].assign(rows=[[*range(9)]] * 8)
    source = Loader(model, run.data, examples.assign(rows=examples["rows"].map(np.array)))
    assert len(frames_of(source).unique(dim=0)) == 1
    assert len(next(source.epoch(8, (0,)))[0]["frames"].unique(dim=0)) > 1


def test_workers_change_no_batch(demo, monkeypatch):
    run = training(set_run("dfscn"))
    model, examples = storage.build(run.card), run.data.training_examples("1")

    def epochs(source):
        return [batch for seed in [(1,), (2,)] for batch in source.epoch(8, seed)]

    alone = epochs(Loader(model, run.data, examples))
    monkeypatch.setenv("FER_WORKERS", "4")
    monkeypatch.setattr(loader, "_EXAMPLES_PER_WORKER", 1)
    with_worker = Loader(model, run.data, examples)
    assert with_worker._loader.num_workers == 1
    torch.testing.assert_close(epochs(with_worker), alone, rtol=0, atol=0)
