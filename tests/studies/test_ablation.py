from pathlib import Path

import pytest
from dvc.utils.hydra import apply_overrides

from fer.runtime import layout
from fer.runtime.errors import FerError
from fer.runtime.provenance import provenance
from fer.studies.ablation import choose_run, plan, run_study
from fer.studies.catalogue import STUDIES
from fer.studies.experiment import Experiment
from fer.workspace.editing import apply_preset, edited_params
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from tests.workspaces import set_params, set_run

pytestmark = pytest.mark.usefixtures("new_workspace")


def arms_of(name, trials=1):
    params, study = Params.load(), STUDIES[name]
    key = choose_run(params, study, None)
    return plan(params, key, study.arms(plan_runs(params)[key].settings), trials)


def fingerprint():
    return Experiment(Params.load(), "demo-multirate", {"model.lbp": False}).fingerprint


@pytest.mark.parametrize("preset", ["quick", "paper"])
def test_dvc_turns_every_arm_into_sound_params_of_its_own(preset):
    set_run("vggmlcnn")
    set_run("dfscn")
    with edited_params() as document:
        apply_preset(document, preset)
    original = layout.PARAMS.read_text()
    for name in (name for name, study in STUDIES.items() if study.arms):
        arms, seen = arms_of(name), set()
        for (experiment,) in arms.values():
            apply_overrides(layout.PARAMS, experiment.overrides)
            plan_runs(changed := Params.load())
            seen.add(changed.model_dump_json())
            layout.PARAMS.write_text(original)
        assert len(seen) == len(arms) > 1


def test_trials_count_on_from_the_workspaces_seed():
    set_params({"train.seed": 7})
    for trials in arms_of("lbp", trials=3).values():
        assert [trial.changes["train.seed"] for trial in trials] == [7, 8, 9]


def test_studies_share_the_arm_that_changes_nothing():
    lbp, attention = arms_of("lbp"), arms_of("attention")
    assert lbp["with"][0].fingerprint == attention["with"][0].fingerprint
    assert lbp["without"][0].fingerprint != attention["without"][0].fingerprint


def test_an_arm_is_redone_only_after_a_change_that_reaches_it(monkeypatch):
    seen = [fingerprint()]
    set_params({"sfcn.epochs": 99, "labels.sfcn.min_frames": 2, "model.lbp": False})
    monkeypatch.setitem(provenance("report"), "code", "edited")
    assert fingerprint() == seen[0]

    Path("clips").mkdir()
    for change in (
        lambda: set_params({"model.epochs": 99}),
        lambda: set_params({"split.protocols.multirate": "leave_one_out"}),
        lambda: monkeypatch.setitem(provenance("train"), "code", "edited"),
        lambda: set_params({"generate": {}, "datasets.demo.media": "clips"}),
        lambda: Path("clips/new.mp4").write_text(""),
    ):
        change()
        assert fingerprint() not in seen
        seen.append(fingerprint())


@pytest.mark.parametrize(
    ("name", "trials", "message"),
    [
        ("lpb", 1, "there is no study called 'lpb'"),
        ("vgg-start", 1, "`fer add demo --models vggmlcnn`"),
        ("island-loss", 1, "already leaves out"),
        ("fusion-weight", 1, "no results yet: run `dvc repro`"),
        ("fusion-weight", 2, "has no trials"),
    ],
)
def test_a_study_that_cannot_run_says_why(name, trials, message):
    set_run("dfscn")
    set_params({"mlcnn.island_weight": 0.0})
    with pytest.raises(FerError, match=message):
        run_study(name, "demo", trials)
