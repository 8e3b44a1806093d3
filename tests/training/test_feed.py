from pathlib import Path

import numpy as np
import pytest
import torch

from fer.models import storage
from fer.runtime.errors import FerError
from fer.training.feed import Feed
from tests.workspaces import run_stages, set_run, training


def feeds(**settings):
    run = training(set_run("multirate", **settings))
    model, corpus = storage.build(run.card), run.corpus
    return Feed(model, corpus, corpus.side("1", "train")), Feed(
        model, corpus, corpus.training_examples("1")
    )


@pytest.mark.parametrize(
    "switch", [{}, {"zscore": False}, {"minimum_overlap": False}, {"lbp": False}], ids=str
)
def test_the_cache_equals_what_training_computes(demo, switch):
    default = next(feeds()[0].batches())["frames"]
    held_out, augmented = feeds(**switch)
    cached = held_out.inputs(np.arange(len(held_out)))["frames"]
    # In one batch with flipped examples, so that the plain ones take the augmenting path too.
    computed = augmented.inputs(np.arange(len(augmented)))["frames"]
    plain = torch.tensor(~augmented.table["flip"].to_numpy())
    torch.testing.assert_close(computed[plain], cached, rtol=0, atol=1e-5)
    assert not torch.allclose(computed[~plain], cached)
    assert torch.equal(cached[: len(default)], default) == (not switch)


def test_held_out_samples_read_the_cache_and_a_truncated_shard_is_named_then_mended(demo):
    held_out, augmented = feeds()
    for shard in Path("data/features/demo").glob("*.npz"):
        shard.write_bytes(shard.read_bytes()[:1000])
    assert len(next(augmented.batches())["frames"]) == 16
    with pytest.raises(FerError, match=r"features/demo/shard-\w+\.npz is damaged"):
        next(held_out.batches())
    run_stages("features", "demo")
    assert len(next(held_out.batches())["frames"]) == 16


def test_a_frozen_network_sees_each_example_once(demo):
    run = training(set_run("vggmlcnn", vgg_start=False, size_px=32))
    model, seen = storage.build(run.card), []
    model.frozen.register_forward_hook(lambda _, inputs, __: seen.append(len(inputs[0])))
    examples = run.corpus.training_examples("1")[:20]
    first, again = (next(Feed(model, run.corpus, examples).batches()) for _ in range(2))
    assert sum(seen) == 16
    assert torch.equal(first["frames"], again["frames"])
    assert not torch.equal(first["frames"][0], first["frames"][1])  # a sample and its mirror image
