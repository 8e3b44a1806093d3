"""`fer add`, `remove`, `preset` and `init`, through the command line's own entry point."""

import sys
from pathlib import Path

import pandas as pd
import pytest

from fer.cli.main import main
from fer.workspace.check import check_params
from fer.workspace.params import Params
from fer.workspace.tools import git
from tests.datasets.miniatures import build_ck48


@pytest.fixture
def fer(monkeypatch, capsys):
    def run(*arguments):
        """What it printed, or the message that it stopped with."""
        monkeypatch.setattr(sys, "argv", ["fer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or capsys.readouterr().out

    return run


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
    check_params(params)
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
    check_params(params)
    assert set(params.all_runs) == {"mine-mlknn", "mine-sfcn", "mine-dfscn", "mine-hybrid_fast"}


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
    assert all(run.dataset == "demo" for run in params.all_runs.values())


def test_presets_show_their_changes_and_undo_each_other(fer, tmp_path, monkeypatch):
    fer("init", tmp_path / "new")
    monkeypatch.chdir(tmp_path / "new")
    quick = Params.load()
    assert "features.size_px: 32 -> 128" in fer("preset", "paper")
    check_params(Params.load())
    assert Params.load().model_sections["model"]["depths"] == [5, 10, 15]
    fer("preset", "quick")
    assert Params.load() == quick


def test_upgrade_refreshes_code_but_never_over_uncommitted_edits(fer, tmp_path):
    fer("init", folder := tmp_path / "new")
    assert git("status", "--porcelain", cwd=folder) == ""
    assert "is not empty" in fer("init", folder)
    stage, params = folder / "stages/split.py", folder / "params.yaml"
    shipped = stage.read_text()
    stage.write_text("# mine\n")
    assert "uncommitted edits" in fer("init", folder, "--upgrade")
    assert stage.read_text() == "# mine\n"
    git("-c", "user.name=a", "-c", "user.email=a", "commit", "-am", "Edit", cwd=folder)
    params.write_text("# mine\n")
    fer("init", folder, "--upgrade")
    assert (stage.read_text(), params.read_text()) == (shipped, "# mine\n")


def test_outside_a_workspace_commands_say_so(fer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "there is no params.yaml here" in fer("preset", "paper")
    assert "there is no params.yaml here" in fer("clean")


def test_clean_deletes_the_cache_and_no_output(fer, demo):
    (demo / ".cache/align").mkdir(parents=True)
    fer("clean")
    assert not (demo / ".cache").exists()
    assert (demo / "data/align/demo/index.parquet").exists()
