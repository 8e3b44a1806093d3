import pytest

from fer.runtime.errors import FerError
from fer.workspace.check import check_params
from fer.workspace.params import Params
from tests.workspaces import set_params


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
        ({"runs.demo-multirate.model": "resnet"}, "run demo-multirate names resnet"),
        (
            {"runs.demo-multirate.recipe": "other"},
            "demo with other, which is not among sample_sets",
        ),
        ({"runs.demo-multirate.name": "../up"}, "runs.demo-multirate.name: "),
        ({"runs.demo-multirate.name": "mlcnn"}, "two runs are called demo/mlcnn"),
        ({"dfscn.hidden": [8]}, "dfscn.hidden must be left to sfcn"),
        ({"runs.demo-multirate.reads": "align"}, "multirate needs `reads: features`"),
        ({"runs.demo-sfcn.model": "dfscn"}, "run demo-sfcn belongs under followups"),
    ],
)
def test_a_mistake_is_named_by_its_key(demo, changes, message):
    set_params(changes)
    with pytest.raises(FerError, match=message):
        check_params(Params.load())
