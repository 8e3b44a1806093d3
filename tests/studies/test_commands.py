"""The report stage and the studies under real DVC, on a miniature of CK+ that git ignores."""

import csv
import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from fer.cli.main import app
from fer.runtime.errors import FerError
from fer.runtime.files import file_sha256, read_json
from fer.workspace import project
from fer.workspace.tools import dvc, git
from tests.datasets.miniatures import build_ckplus
from tests.workspaces import set_params

pytestmark = pytest.mark.xdist_group("studies")

RAW = "data/raw/CK+, (2010)"


def fer(*arguments):
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0
    return done.output


def files():
    """All but the stores of git, DVC and MLflow, and caches."""
    found = (f for f in Path().glob("[!.]*/**/*") if f.is_file() and f.suffix != ".pyc")
    kept = [file for file in found if file.parts[0] != "mlruns"]
    return {file: file_sha256(file) for file in [*kept, *Path().glob("*.yaml"), Path("dvc.lock")]}


@pytest.fixture(scope="module")
def leakage(tmp_path_factory):
    """What the command printed. Its workspace is the working folder, with nothing committed."""
    folder = tmp_path_factory.mktemp("studies") / "workspace"
    project.create(folder)
    build_ckplus(folder / RAW, people=4)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("DVC_ROOT", str(folder))
        git("config", "user.name", "test")
        git("config", "user.email", "test@example.com")
        set_params({"split.folds": 2, "model.epochs": 1, "augment.multirate.angles_deg": []})
        fer("remove", "demo")
        fer("add", "ck", RAW, "--models", "multirate")
        yield fer("leakage", "ck")


def uar_of(run):
    return 100 * read_json(Path("reports/ck", run, "metrics.json"))["uar"]


def test_the_leakage_check_gives_both_runs_scores(leakage):
    expected = (
        f"from {uar_of('multirate'):.1f}% under 2 subject folds "
        f"to {uar_of('multirate_random'):.1f}% under 2 random clip folds"
    )
    assert expected in leakage
    assert expected in " ".join(fer("results").split())
    assert expected in Path("reports/index.html").read_text("utf-8")


def test_the_papers_figure_comes_with_the_sizes_that_differ(leakage):
    text = Path("reports/tables/ck.multirate.beside-its-paper.md").read_text("utf-8")
    assert "96.2" in text
    assert r"model.epochs: 1 -\> 150" in text


def test_faces_are_on_one_page_that_neither_git_nor_dvc_keeps(leakage):
    faces = Path("reports/faces.html").read_text("utf-8")
    assert "data:image/jpeg" in faces
    assert '"run":"multirate"' in faces
    assert "data:image" not in Path("reports/index.html").read_text("utf-8")
    offered = git(
        "ls-files",
        "--others",
        "--exclude-standard",
        "--",
        ":!reports/ablations",
        ":!reports/sweeps",
    ).split()
    assert {Path(name).name for name in offered} == {"metrics.json", "summary.txt"}
    stored = {file_sha256(file) for file in Path(".dvc/cache").rglob("*") if file.is_file()}
    assert file_sha256(Path("reports/index.html")) in stored
    assert file_sha256(Path("reports/faces.html")) not in stored


def test_an_ablation_adds_its_table_and_plot_and_changes_nothing_else(leakage):
    before = files()
    assert "is done already" not in fer("ablate", "lbp")
    after = files()
    assert before.items() <= after.items()
    written = {
        Path(f"reports/ablations/ck.lbp.{kind}") for kind in ["md", "csv", "tex", "svg", "pdf"]
    }
    assert after.keys() - before.keys() == written
    dvc("status", "--quiet", "report")

    with Path("reports/ablations/ck.lbp.csv").open() as table:
        arms = {row["Arm"]: float(row["UAR %"]) for row in csv.DictReader(table)}
    assert list(arms) == ["without", "with"]
    assert arms["with"] == pytest.approx(uar_of("multirate"), abs=1e-3)
    references = git("for-each-ref", "--format=%(refname)", "refs/exps").split()
    (without,) = (name for name in references if "lbp-without" in name)
    assert "lbp: false" in git("show", f"{without}:params.yaml")

    assert fer("ablate", "lbp").count("is done already") == 2
    assert files() == after

    said = fer("results", "--sweep", "multirate")
    assert re.search(r"\n  false: lbp-without-\w+\n  true: lbp-with-\w+\n", said)
    with Path("reports/sweeps/ck.multirate.model.lbp.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert [float(row["UAR %"]) for row in rows] == list(arms.values())
    metrics = read_json(Path("reports/ck/multirate/metrics.json"))
    for column, name in (
        ("Validation UAR %", "validation_uar"),
        ("UAR % over folds sd", "uar_fold_sd"),
    ):
        assert float(rows[1][column]) == pytest.approx(100 * metrics[name], abs=1e-3)
    assert "lbp-without" not in fer("results", "--sweep", "ck-multirate", "lbp-with-*")
    with pytest.raises(FerError, match="no finished experiment is called lpb"):
        fer("results", "--sweep", "multirate", "lpb")


def test_studies_are_listed_without_a_workspace():
    assert {"lbp", "segments", "island-loss"} <= set(fer("ablate").split())
