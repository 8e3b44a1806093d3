"""The model that comes with the package, and the distribution that holds little else."""

import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import pandas as pd
import pytest
from packaging.requirements import Requirement
from ruamel.yaml import YAML

import fer
from fer import builtin
from fer.inference.export import export_onnx
from fer.runtime.errors import FerError
from fer.workspace.params import Params
from tests.conftest import REPOSITORY
from tests.faces.scenes import portrait
from tests.inference.test_predictor import picture
from tests.inference.untrained import probabilities
from tests.test_setup import PROJECT, names

LIGHT = tomllib.loads((REPOSITORY / "packaging/predict/pyproject.toml").read_text())["project"]

WITHOUT = """
import json, sys
sys.modules.update(dict.fromkeys(json.loads(sys.argv.pop(1))))
from fer.cli.main import main
main()
"""


def brought_along(requirements):
    found, waiting = set(), [*requirements]
    while waiting:
        one = Requirement(waiting.pop().replace("-headless", ""))
        if (not one.marker or one.marker.evaluate()) and not names([one.name]) <= found:
            found |= names([one.name])
            waiting += requires(one.name) or []
    return found


@pytest.fixture(scope="module")
def light():
    """Runs `fer` with only the libraries that the light install has."""
    present = brought_along(LIGHT["dependencies"])
    owners = packages_distributions().items()
    absent = [name for name, of in owners if name != "fer" and not names(of) & present]
    assert {"torch", "dvc", "mlflow", "scipy", "pyarrow"} <= {*absent}

    def run(folder, *arguments):
        command = [sys.executable, "-c", WITHOUT, json.dumps(absent), *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True)

    return run


def test_it_answers_in_any_folder_without_torch(tmp_path, light, smile):
    picture(tmp_path / "a.png", portrait())
    done = light(tmp_path, "predict", "builtin", smile, "a.png", "--plot", "plots")
    assert done.returncode == 0, done.stderr
    header, *_, smiling, photo = done.stdout.splitlines()
    assert header.split() == ["source", "face", "time", "expression", "probability"]
    assert re.fullmatch(r".*smile.mp4 +0 +0\.\d-1\.2 s +happiness +\d+%", smiling)
    assert re.fullmatch(r"a.png +0 +neutral +\d+%", photo)


def test_an_exported_model_predicts_without_torch(tmp_path, light, hybrid_folder, smile):
    export_onnx(hybrid_folder, tmp_path / "hybrid.onnx")
    done = light(tmp_path, "predict", "hybrid.onnx", smile, "--out", "a.csv")
    assert done.returncode == 0, done.stderr
    expected = probabilities(fer.load(hybrid_folder).predict(smile))
    found = probabilities(pd.read_csv(tmp_path / "a.csv"))
    assert found == pytest.approx(expected, abs=1e-4)
    with pytest.raises(FerError, match="cannot be calibrated"):
        fer.load(tmp_path / "hybrid.onnx").predict(smile, calibrate_with=smile)
    (tmp_path / "hybrid.onnx").write_text("cut")
    with pytest.raises(FerError, match=r"hybrid\.onnx is damaged"):
        fer.load(tmp_path / "hybrid.onnx")


def test_what_needs_torch_says_what_to_install(tmp_path, light, hybrid_folder):
    for command in ("init", "study"), ("predict", hybrid_folder, "a.png"):
        (line,) = light(tmp_path, *command).stderr.splitlines()
        assert "`pip install .`" in line
    done = light(tmp_path, "predict", "builtin", "a.png", "--out", "a.parquet")
    assert "pip install pyarrow" in done.stderr


def test_the_light_install_asks_for_the_same_versions():
    plain = {re.sub(r"-headless|\[.*\]", "", line) for line in LIGHT["dependencies"]}
    assert plain <= {re.sub(r"\[.*\]", "", line) for line in PROJECT["dependencies"]}


def test_it_gives_what_its_weights_give_in_torch(tmp_path, smile, crossing):
    (tmp_path / "copy").symlink_to(builtin.FOLDER)
    for options in {}, {"calibrate_with": crossing}:
        in_onnx, in_torch = (
            probabilities(model.predict(smile, **options))
            for model in (fer.load(), fer.load(tmp_path / "copy"))
        )
        assert in_onnx == pytest.approx(in_torch, abs=1e-4)


def test_it_is_small_and_made_by_the_committed_params():
    card = fer.load().card
    assert card == type(card).read(builtin.FOLDER)
    assert sum(file.stat().st_size for file in builtin.FOLDER.glob("*.*")) < 10e6
    params = Params.parse(YAML(typ="safe").load(REPOSITORY / "packaging/builtin/params.yaml"))
    assert params.model_sections["finetune"].items() <= card.settings.items()
    assert (card.trained_on, card.settings["pretrained"]) == (["ferplus"], False)


def test_it_tells_real_smiles_from_neutral_faces(shared_data):
    table = fer.load().predict(shared_data / "london/labels.csv", classes="happiness,neutral")
    assert (table["label"] == table["given_label"]).mean() > 0.75
