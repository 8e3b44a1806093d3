import pytest

from fer.models import storage
from fer.runtime.errors import FerError
from fer.runtime.plugins import all_plugins_digest
from fer.runtime.provenance import sources_of
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from tests.models.own import CONV3D
from tests.workspaces import add_run, run_stages, set_params, training


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model.dephts": [5]}, "unknown key model.dephts"),
        ({"mlknn.k": 3}, "unknown key mlknn.k"),
        ({"labels.sfcn.minimum": 3}, "unknown key labels.sfcn.minimum"),
        ({"modle": {"epochs": 1}}, "unknown key modle"),
        ({"model.depths": [5, 0]}, r"model.depths.1: .* greater than 0 \(got 0\)"),
        ({"model.frames": [3]}, "model: frames must be null, or hold one count for each"),
        ({"features.size_px": 50}, "features.size_px: .* multiple of 8"),
        ({"align.backend": "dlib"}, "align.backend: .* 'facemesh' or 'fan'"),
        ({"split.protocols.sfcn": "random"}, "split.protocols.sfcn: "),
        ({"runs.demo-multirate.model": "resnet"}, "there is no model 'resnet'"),
        ({"runs.demo-multirate.recipe": "other"}, "names other, which is not among labels"),
        ({"runs.demo-sfcn.settings": {"epoch": 1}}, "unknown key sfcn.epoch"),
        ({"sfcn.optimiser": "adma"}, "adma, which is not among timm's optimisers"),
        ({"labels.sfcn.drop": ["contmept"]}, "labels.sfcn: unknown label 'contmept' .*'contempt'"),
        ({"labels.sfcn.rename": {"bored": "neutral"}}, "unknown label 'bored'"),
        ({"labels.sfcn.rename": {"calm": "nuetral"}}, "unknown label 'nuetral'"),
        ({"runs.demo-multirate.name": "../up"}, "runs.demo-multirate.name: "),
        ({"runs.demo-multirate.name": "mlcnn"}, "two runs are called demo/mlcnn"),
        ({"dfscn.hidden": [8]}, "dfscn.hidden must be left to"),
        ({"runs.demo-sfcn.model": "dfscn"}, "start_from must name a run or a model folder of sfcn"),
        ({"runs.demo-sfcn.start_from": "sfcn"}, "starts from itself"),
        ({"runs.demo-sfcn.start_from": "nothing"}, "nothing is neither a run nor a folder"),
        ({"runs.demo-sfcn.start_from": "mlcnn"}, "must name a run or a model folder of sfcn"),
        ({"runs.demo-hybrid.start_from": "sfcn"}, "no use for a parent"),
        (
            {"runs.demo-mlcnn.model": "sfcn", "runs.demo-sfcn.start_from": "mlcnn"},
            "after must be models/demo/mlcnn",
        ),
        ({"runs.demo-sfcn.watch": "other"}, "watch must be demo"),
        ({"runs.demo-sfcn.seeds": [[0, 1]]}, "runs.demo-sfcn.seeds.0: .* valid integer"),
        ({"runs": None}, "write an empty section as `runs: {}`"),
        ({"fer_version": "0.0.1"}, r"come from fer 0\.0\.1, and .* is installed"),
    ],
)
def test_a_mistake_is_named_by_its_key(demo, changes, message):
    set_params(changes)
    with pytest.raises(FerError, match=message):
        run_stages("")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Video(Model)", "Video(nn.Module)", "must extend fer.models.base.Model"),
        ("    settings: VideoSettings\n", "", "name the type of its settings"),
        ("self.input =", "self.frames =", "must set `self.input`"),
    ],
)
def test_a_plugin_is_told_what_it_lacks(demo, old, new, message):
    assert old in CONV3D
    (demo / "plugins/video.py").write_text(CONV3D.replace(old, new))
    with pytest.raises(FerError, match=message):
        storage.build(training_with_labels("conv_3d").card)


def training_with_labels(model):
    key = add_run(model)
    run_stages("labels split augment", "demo")
    return training(key)


def test_renaming_a_plugin_is_noticed(demo):
    (file := demo / "plugins/video.py").write_text(CONV3D)
    before = all_plugins_digest()
    file.rename(file.with_stem("clips"))
    assert all_plugins_digest() != before


def test_a_recipe_may_use_declared_labels_and_merge_classes(demo):
    rules = {
        "labels.sfcn.rename": {"fear": "negative", "bored": "negative"},
        "labels.sfcn.drop": ["negative"],
    }
    set_params(rules | {"datasets.demo.label_map": {"Bored": "Bored"}})
    assert "demo-sfcn" in plan_runs(Params.load())


def test_a_papers_rule_for_one_dataset_is_taken(demo):
    set_params({"datasets.demo.format": "bu-3dfe"})
    assert plan_runs(Params.load())["demo-mlcnn"].recipe == "mlcnn_bu3dfe"


def test_a_model_depends_on_its_own_code_and_on_no_other_models():
    files = {file.name for file in sources_of("fer.models.multirate", ("fer.models.",))}
    assert {"multirate.py", "conv3d.py", "winograd.py", "base.py"} <= files
    assert not {"sfcn.py", "mlcnn.py", "baselines.py", "model.py"} & files
