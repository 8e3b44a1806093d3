"""The workspace commands, through the command line's own entry point."""

from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from fer.media.kinds import IMAGE_SUFFIXES, VIDEO_SUFFIXES
from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from fer.workspace.tools import git
from tests.datasets.miniatures import build_ck48, build_ckplus
from tests.models.own import READER
from tests.open_files import as_on_windows
from tests.workspaces import add_run, preprocess, run_stages, set_params


@pytest.fixture
def table(demo, tmp_path):
    folder = tmp_path / "My Data (v2)"
    (demo / "data/raw/demo").rename(folder)
    return folder / "labels.csv"


def test_add_then_remove_leaves_params_and_raw_files_as_they_were(fer, table):
    before = Path("params.yaml").read_text()
    printed = fer("add", "mine", table)
    assert "47 clips of 6 subjects" in printed
    assert "protocol: 2 subject folds" in printed
    params = Params.load()
    plan_runs(params)
    assert [r.name for r in params.runs.values() if r.dataset == "mine"] == ["hybrid", "multirate"]
    fer("remove", "mine")
    assert Path("params.yaml").read_text() == before
    assert table.exists()


def test_adding_again_adds_runs_and_dfscn_brings_its_sfcn(fer, table):
    fer("remove", "demo")
    fer("add", "mine", table, "--models", "mlknn", "--label-map", "fear=alarm")
    fer("add", "mine", "--models", "dfscn")
    moved = table.parent.rename(table.parent.with_name("moved"))
    fer("add", "mine", moved, "--models", "hybrid_fast")
    params = Params.load()
    source = params.datasets["mine"]
    assert (source.path, source.label_map) == (str(moved / table.name), {"fear": "alarm"})
    plan_runs(params)
    assert set(params.runs) == {"mine-mlknn", "mine-sfcn", "mine-dfscn", "mine-hybrid_fast"}


@pytest.mark.parametrize(
    ("name", "models", "message"),
    [
        ("a b", "sfcn", "cannot name a dataset"),
        ("../up", "sfcn", "cannot name a dataset"),
        ("Demo", "sfcn", "cannot name a dataset"),
        ("tables", "sfcn", "cannot name a dataset"),
        ("demo", "sfcn", "demo already names"),
        ("mine", "resnet", "there is no model 'resnet'; choose from"),
    ],
)
def test_a_refused_add_changes_nothing(fer, table, name, models, message):
    before = Path("params.yaml").read_text()
    assert message in fer("add", name, table, "--models", models)
    assert Path("params.yaml").read_text() == before


@pytest.mark.parametrize("model", ["multirate", "dfscn"])
def test_a_video_model_on_stills_is_refused_with_the_reason(fer, demo, tmp_path, model):
    build_ck48(tmp_path / "stills")
    printed = fer("add", "stills", tmp_path / "stills", "--models", model)
    assert printed == f"error: {model} learns from motion, and stills holds only still pictures"


def test_a_table_that_puts_a_person_on_both_sides_is_refused(fer, table):
    rows = pd.read_csv(table)
    rows.assign(fold=rows.index % 2).to_csv(table, index=False)
    assert f"{table}: the `fold` column puts subject p01 on both sides" in fer("add", "mine", table)


def test_one_person_is_added_for_preprocessing_alone(fer, table):
    pd.read_csv(table).query("subject == 'p02'").to_csv(table, index=False)
    assert "without runs: too few subjects for the folds" in fer("add", "mine", table)
    params = Params.load()
    assert "mine" in params.datasets
    assert all(run.dataset == "demo" for run in params.runs.values())


def test_presets_show_their_changes_and_undo_each_other(fer, tmp_path, monkeypatch):
    fer("init", tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new")
    quick = Params.load()
    assert "features.size_px: 32 -> 128" in fer("preset", "paper")
    plan_runs(Params.load())
    assert Params.load().model_sections["model"]["depths"] == [5, 10, 15]
    fer("preset", "quick")
    assert Params.load() == quick


def test_outside_a_workspace_commands_say_so(fer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "there is no params.yaml here" in fer("preset", "paper")
    assert "there is no params.yaml here" in fer("clean")


def test_clean_deletes_the_cache_and_no_output(fer, demo):
    (demo / ".cache/align").mkdir(parents=True)
    fer("clean")
    assert not (demo / ".cache").exists()
    assert (demo / "data/align/demo/index.parquet").exists()


def test_a_runs_line_takes_its_options_and_goes_with_what_it_needs(fer, table):
    fer("add", "one", table, "--models", "sfcn", "--folds", "3")
    fer("add", "two", table, "--models", "sfcn", "--other-people-than", "one")
    options = "--train-on", "one,two", "--start-from", "one/sfcn", "--seeds", "1,2"
    assert "Added the runs tuned" in fer(
        "add", "two", "--models", "sfcn", *options, "--name", "tuned"
    )
    params = Params.load()
    run = params.runs["two-tuned"]
    assert (run.train_on, run.seeds, run.after) == (["one", "two"], [1, 2], "models/one/sfcn")
    assert (params.split_of("one").folds, params.split_of("two").folds) == (3, 2)
    assert params.same_people("one") == {"two": False}
    assert "with --models which run" in fer("add", "two", "--seeds", "3")
    fer("remove", "one")
    assert [key for key in plan_runs(Params.load()) if "demo" not in key] == ["two-sfcn"]


def test_a_line_written_by_hand_is_completed(fer, demo):
    set_params({"runs.mine": {"dataset": "demo", "model": "chain"}})
    fer("add", "demo")
    assert plan_runs(Params.load())["mine"].recipe == "mlcnn"


def test_raw_data_in_the_workspace_is_stored_relative_and_never_offered_to_git(fer, demo):
    git("init")
    git("add", ".")
    (demo / "data/raw/demo").rename(folder := demo / "My faces [v2]")
    for suffix in VIDEO_SUFFIXES | IMAGE_SUFFIXES:
        (demo / f"stray{suffix}").touch()
        (demo / f"STRAY{suffix.upper()}").touch()
    (folder / "clips/consent.txt").touch()
    fer("add", "mine", folder / "labels.csv")
    dataset = Params.load().datasets["mine"]
    assert (dataset.path, dataset.media) == ("My faces [v2]/labels.csv", "My faces [v2]/clips")
    assert git("ls-files", "--others", "--exclude-standard", "--", ":!*/.drawn.json") == ""
    git("add", "--force", "--", ":(literal)My faces [v2]/clips")
    assert "git rm -r --cached 'My faces [v2]/clips'" in fer("add", "mine")


def test_data_among_the_pipelines_outputs_is_refused_at_once(fer, tmp_path, monkeypatch):
    fer("init", tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "new"))
    for label in "anger", "fear":
        Path("data/train", label).mkdir(parents=True)
        Image.new("L", (48, 48)).save(f"data/train/{label}/1.png")
    assert "such as data/raw/NAME" in fer("add", "x", "data")


def test_a_name_that_is_used_again_inherits_neither_results_nor_label_map(fer, table, tmp_path):
    fer("remove", "demo")
    fer("add", "x", table, "--models", "hybrid_fast", "--label-map", "fear=alarm")
    preprocess("x")
    run_stages("train evaluate", "x-hybrid_fast")
    build_ckplus(tmp_path / "other", people=4)
    table.parent.rename(tmp_path / "gone")
    assert "remove it first" in fer("add", "x", tmp_path / "other", "--format", "ckplus")
    fer("remove", "x")
    assert "data/removed/x-" in fer("add", "x", tmp_path / "other", "--models", "hybrid_fast")
    assert Params.load().datasets["x"].label_map == {}
    assert "no results yet" in fer("results")
    assert not any(Path(folder, "x").exists() for folder in ("models", "reports"))
    assert any(Path("data/removed").glob("*/models/x/hybrid_fast/model.json"))


def test_a_plugin_can_read_a_dataset(fer, table):
    Path("plugins/lab.py").write_text(READER)
    assert "My lab, 42 clips of 6 subjects" in fer(
        "add", "lab", table.parent / "clips", "--models", "sfcn"
    )
    run_stages("ingest", "lab")
    before = Path("data/check/ingest/lab.json").read_text()
    Path("plugins/lab.py").write_text(READER + "CLIPS = 'other'")
    run_stages("")
    assert Path("data/check/ingest/lab.json").read_text() != before


def test_a_model_folder_runs_only_the_users_own_unchanged_plugin(fer, demo, tmp_path, monkeypatch):
    assert "plugins/mine.py" in fer("new-model", "mine")
    plugin = demo / "plugins/mine.py"
    assert len(plugin.read_text().splitlines()) < 40
    for name in "mine", "sfcn", "train", "a-b", "class":
        assert fer("new-model", name).startswith("error: ")
    key = add_run("mine", settings={"epochs": 1})
    run_stages("labels split augment", "demo")
    (demo / "plugins/private.py").touch()
    with as_on_windows(demo):
        run_stages("train evaluate", key)
    assert [file.name for file in demo.glob("mlruns/**/artifacts/plugins/*.py")] == ["mine.py"]
    command = (
        "predict",
        demo / "models/demo/mine",
        demo / "data/raw/demo/clips/p01_fear.mp4",
        "--out",
        "a.csv",
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    assert "needs the plugin plugins/mine.py" in fer(*command)
    monkeypatch.setenv("FER_PLUGINS", str(plugin.parent))
    plugin.write_text(plugin.read_text() + "# a remark\n")
    assert fer(*command) == ""
    plugin.write_text(plugin.read_text().replace("nn.ReLU", "nn.Tanh"))
    assert "was trained with another version of plugins/mine.py" in fer(*command)


def test_a_plugin_that_fails_is_named_with_its_line(fer, demo):
    Path("plugins/broken.py").write_text("\nimport no_such_library\n")
    assert "broken.py, line 2: ModuleNotFoundError" in fer("add", "demo", "--models", "sfcn")
