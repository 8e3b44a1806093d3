import json
import re
import sys

import numpy as np
import onnxruntime
import pytest

import fer
from fer.inference import export
from fer.inference.export import export_onnx
from fer.models import storage
from fer.runtime.errors import FerError
from tests.conftest import REPOSITORY
from tests.inference.untrained import CLASSES, WINDOW_S, probabilities, save_untrained
from tests.open_files import as_on_windows
from tests.workspaces import add_run, run_stages, training


@pytest.mark.parametrize("name", ["multirate", "dfscn", "mlcnn", "hybrid"])
def test_onnx_runtime_gives_the_predictions_at_any_batch_size(
    tmp_path, hybrid_folder, smile, crossing, name
):
    folder = (
        hybrid_folder if name == "hybrid" else save_untrained(tmp_path, name, levels=["a", "b"])
    )
    file = tmp_path / "model.onnx"
    with as_on_windows(tmp_path):
        export_onnx(folder, file)
    predictor, session = fer.load(folder), onnxruntime.InferenceSession(file)
    expected = probabilities(predictor.predict([smile, crossing], clip=True))
    inputs = [predictor.onnx_inputs(clip) for clip in (smile, crossing)]
    for rows in [0], [1, 0, 0, 1, 1]:
        batch = {key: np.concatenate([inputs[row][key] for row in rows]) for key in inputs[0]}
        assert session.run(["emotion"], batch)[0] == pytest.approx(expected[rows], abs=1e-5)

    again = fer.load(file).predict([smile, crossing], clip=True)
    assert probabilities(again) == pytest.approx(expected, abs=1e-5)

    metadata = session.get_modelmeta().custom_metadata_map
    assert json.loads(metadata["labels"]) == CLASSES
    assert json.loads(metadata["preprocessing"])["window_s"] == WINDOW_S
    assert fer.__path__[0].encode() not in file.read_bytes()


def test_an_export_that_disagrees_is_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "TOLERANCE", -1)
    with pytest.raises(FerError, match="differs from torch"):
        export_onnx(save_untrained(tmp_path, "sfcn"), tmp_path / "model.onnx")
    assert not any(tmp_path.glob("*.onnx"))


def test_a_baseline_is_refused_with_the_reason(tmp_path):
    with pytest.raises(FerError, match="mlknn is no network"):
        export_onnx(save_untrained(tmp_path, "mlknn"), tmp_path / "model.onnx")


def test_a_missing_extra_is_named(tmp_path, monkeypatch, model_folder):
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    with pytest.raises(FerError, match=r"pip install onnxscript$"):
        export_onnx(model_folder, tmp_path / "model.onnx")


@pytest.mark.parametrize("pool", ["MaxPool3d((4, 2, 2))", "AdaptiveAvgPool3d((1, 12, 12))"])
def test_the_manuals_plugin_is_exported_and_an_operation_without_onnx_form_is_named(demo, pool):
    example = re.search("```python(.*?)```", (REPOSITORY / "docs/extending.md").read_text(), re.S)
    (demo / "plugins/video.py").write_text(example[1].replace("MaxPool3d((4, 2, 2))", pool))
    key = add_run("video")
    run_stages("labels split augment", "demo")
    storage.save(storage.build(card := training(key).card), card, demo / "model")
    if "Adaptive" in pool:
        with pytest.raises(FerError, match=r"cannot export it: .*adaptive_avg_pool3d"):
            export_onnx(demo / "model", demo / "model.onnx")
    else:
        assert export_onnx(demo / "model", demo / "model.onnx").model == "video"
