"""`format-1/params.yaml` was written by that format's `fer add`, and by hand as its manual said."""

import subprocess
from pathlib import Path

import pytest

from fer.workspace.params import Params
from fer.workspace.plan import plan_runs
from fer.workspace.project import SHIPPED
from fer.workspace.tools import git
from tests.conftest import REPOSITORY
from tests.workspaces import shell

FORMAT_1 = "ae2d0e5"


def files(folder):
    return {f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file()}


@pytest.fixture
def old(tmp_path, monkeypatch):
    """A workspace with that release's own files."""
    wanted = "fer", "stages", "dvc.yaml", ".gitignore", ".dvc", ".dvcignore"
    archive = subprocess.run(
        ["git", "archive", FORMAT_1, *wanted], cwd=REPOSITORY, capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"this copy of the repository lacks {FORMAT_1}")
    (folder := tmp_path / "old").mkdir()
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    params = Path(__file__).with_name("format-1").joinpath("params.yaml").read_text()
    (folder / "params.yaml").write_text(params.replace("WORKSPACE", str(folder)))
    git("init", cwd=folder)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("DVC_ROOT", str(folder))
    return folder


def test_all_three_kinds_of_run_survive_and_the_library_goes(fer, old):
    assert "run `fer init . --upgrade`" in fer("results")
    fer("init", ".", "--upgrade")
    params = Params.load()
    plans = plan_runs(params)
    assert len(plans) == 9
    assert params.runs["study-dfscn"].after == "models/study/sfcn"
    assert params.runs["study-from_demo"].train_on == ["demo"]
    assert plans["study-from_demo"].settings["backbone"] is None
    assert (plans["study-wide"].model, plans["study-wide"].settings["hidden"]) == ("sfcn", [9])
    assert plans["demo-multirate"].settings["depths"] == [3, 4, 5]
    assert [params.augment[name].hold for name in ("multirate", "multirate_paper")] == [True, False]
    assert params.datasets["study"].media == "my study/clips"
    assert "# mine" in (text := Path("params.yaml").read_text())
    assert not (old / "fer").exists()
    assert git("check-ignore", "my study/labels.csv", "my study/clips/notes.txt").count("\n") == 2
    assert "train@study-dfscn" in shell(old, "dvc", "stage", "list", "--name-only")
    fer("init", ".", "--upgrade")
    assert Path("params.yaml").read_text() == text


def test_what_the_user_added_or_edited_is_kept(fer, old):
    added, edited = (
        ["fer/models/mine.py", "fer/mine/__init__.py", "stages/mine.py"],
        ["fer/models/sfcn.py", "fer/__init__.py", "stages/split.py", "dvc.yaml"],
    )
    for name in added + edited:
        (old / name).parent.mkdir(exist_ok=True)
        with (old / name).open("a") as file:
            file.write("" if "mine/" in name else f"# my {name}\n")
    printed = fer("init", ".", "--upgrade")
    assert files(old / "fer") == {
        "models/mine.py",
        "mine/__init__.py",
        "models/sfcn.py",
        "__init__.py.yours",
    }
    assert (old / "stages/mine.py").exists()
    for name in edited[1:]:
        assert (old / f"{name}.yours").read_text().endswith(f"# my {name}\n")
        assert f"{name}.yours" in printed
    assert (old / "dvc.yaml").read_text() == (SHIPPED / "dvc.yaml").read_text()
    # What is left of fer/ does not hide the installed library from the stages.
    assert str(old) not in shell(
        old, "python", "-c", "import fer.models.sfcn as m; print(m.__file__)"
    )


def test_a_new_workspace_holds_no_library_and_keeps_an_edited_stage(fer, tmp_path):
    fer("init", folder := tmp_path / "new")
    assert git("status", "--porcelain", cwd=folder) == ""
    assert not (folder / "fer").exists()
    assert "is not empty" in fer("init", folder)
    fer("init", folder, "--upgrade")
    assert git("status", "--porcelain", cwd=folder) == ""
    for edit in "# one\n", "# two\n":
        (folder / "stages/split.py").write_text(edit)
        fer("init", folder, "--upgrade")
    assert {file.read_text() for file in folder.glob("stages/split.py.*")} == {"# one\n", "# two\n"}


def test_stages_refuse_a_copy_of_the_library_that_the_command_does_not_run(fer, tmp_path):
    fer("init", folder := tmp_path / "new")
    shell(folder, "cp", "-r", REPOSITORY / "fer", ".")
    with (folder / "fer/features/lbp.py").open("a") as file:
        file.write("# edited\n")
    assert "which differs" in shell(folder, "python", "-m", "stages.check", succeeds=False)
