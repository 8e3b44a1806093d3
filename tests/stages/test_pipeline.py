"""The pipeline under real DVC, on a miniature of CK+ that lies inside the workspace."""

import shutil
from contextlib import chdir
from pathlib import Path

import pytest
from mlflow import MlflowClient

from fer.runtime.files import read_json
from tests.datasets.miniatures import build_ckplus
from tests.workspaces import set_params, shell, stages_run

RAW = "CK+ [2010]: all?"

pytestmark = pytest.mark.xdist_group("pipeline")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("pipeline")
    shell(root, "fer", "init", "work")
    folder = root / "work"
    build_ckplus(folder / RAW, people=4)
    shell(folder, "git", "config", "user.name", "test")
    shell(folder, "git", "config", "user.email", "test@example.com")
    with chdir(folder):
        set_params({"split.folds": 2, "model.epochs": 1, "sfcn.epochs": 1, "dfscn.epochs": 1})
        set_params({"augment.multirate.angles_deg": [], "augment.sfcn.angles_deg": []})
    shell(folder, "fer", "remove", "demo")
    shell(folder, "fer", "add", "ck", RAW, "--models", "multirate,dfscn")
    aligning = shell(folder, "fer", "preprocess", "align")
    return folder, aligning, shell(folder, "dvc", "repro")


def test_recipes_differ_on_contempt_and_share_one_alignment(built):
    folder, aligning, rest = built
    assert stages_run(aligning) == {"ingest@ck", "align@ck"}
    assert "align@ck" not in stages_run(rest)
    multirate, sfcn = (
        set(read_json(folder / f"models/ck/{run}/model.json")["task"]["classes"])
        for run in ("multirate", "sfcn")
    )
    assert (multirate - sfcn, sfcn - multirate) == ({"neutral"}, {"contempt"})


def test_metrics_plots_and_report_are_where_users_look(built):
    folder, _, printed = built
    metrics = read_json(folder / "reports/ck/dfscn/metrics.json")
    assert (metrics["samples"], metrics["protocol"]) == (4 * 7, "2 subject folds")
    assert all(0 <= metrics[name] <= 1 for name in ("uar", "accuracy", "macro_f1", "fused_uar"))
    assert "reports/ck/multirate/metrics.json" in shell(folder, "dvc", "metrics", "show", "--md")
    assert '"predicted"' in shell(folder, "dvc", "plots", "show", "--json")
    assert "reports/index.html" in printed
    assert "multirate" in (folder / "reports/index.html").read_text()


def test_a_second_repro_runs_nothing(built):
    assert stages_run(shell(built[0], "dvc", "repro")) == set()


def test_results_say_when_they_are_out_of_date(built):
    params = built[0] / "params.yaml"
    before = params.read_text()
    assert "run `dvc repro`" not in shell(built[0], "fer", "results")
    params.write_text(before.replace("lbp: true", "lbp: false"))
    said = shell(built[0], "fer", "results")
    params.write_text(before)
    assert "run `dvc repro`" in said


def test_git_is_offered_only_metrics_and_pipeline_state(built):
    changed = shell(built[0], "git", "status", "--porcelain", "--untracked-files=all")
    names = {Path(line[3:]).name for line in changed.splitlines()}
    assert names == {".gitignore", "params.yaml", "dvc.lock", "metrics.json", "summary.txt"}


def test_a_bad_param_stops_the_pipeline_before_any_work(built):
    bad = "-S", "model.epochs=0", "-S", "frontal.margin=0.1"
    output = shell(built[0], "dvc", "exp", "run", "--temp", *bad, succeeds=False)
    assert stages_run(output) == set()
    assert "error: params.yaml: model.epochs: " in output
    assert "Traceback" not in output


def assert_logged(folder, name, depths):
    client = MlflowClient(f"sqlite:///{folder}/mlflow.db")
    wanted = f"tags.dvc_experiment = '{name}' and params.model = 'multirate'"
    (run,) = client.search_runs([client.get_experiment_by_name("ck").experiment_id], wanted)
    assert (run.data.params["depths"], run.info.status) == (depths, "FINISHED")
    kept = client.download_artifacts(run.info.run_id, "metrics.json")
    assert read_json(Path(kept))["uar"] == run.data.metrics["uar"]


def test_an_experiment_retrains_one_model_into_the_workspaces_mlflow_store(built):
    folder = built[0]
    before = (folder / "params.yaml").read_text()
    output = shell(folder, "dvc", "exp", "run", "--temp", "-n", "try", "-S", "model.depths=[2, 5]")
    again = {f"{stage}@ck-multirate" for stage in ("fingerprint", "train", "evaluate")}
    assert stages_run(output) == {*again, "report"}
    (commit,) = shell(
        folder, "git", "for-each-ref", "--format=%(refname)", "refs/exps/*/*/try"
    ).split()
    assert "CK+" not in shell(folder, "git", "ls-tree", "-r", "--name-only", commit)
    assert (folder / "params.yaml").read_text() == before
    assert_logged(folder, "try", "[2, 5]")


def test_two_queued_experiments_run_at_once(built):
    folder, experiments = built[0], {"one": "[1]", "four": "[1, 2, 3, 4]"}
    for name, depths in experiments.items():
        change = "-S", f"model.depths={depths}"
        shell(folder, "dvc", "exp", "run", "--queue", "-n", name, *change, "evaluate@ck-multirate")
    shell(folder, "dvc", "exp", "run", "--run-all", "--jobs", "2")
    for name, depths in experiments.items():
        assert_logged(folder, name, depths)


def test_a_clone_that_pulls_is_up_to_date(built, tmp_path):
    folder = built[0]
    shell(folder, "dvc", "remote", "add", "--default", "store", str(tmp_path / "store"))
    shell(folder, "dvc", "push")
    shell(folder, "git", "add", ".")
    shell(folder, "git", "commit", "-m", "Results")
    shell(tmp_path, "git", "clone", str(folder), "clone")
    shell(tmp_path / "clone", "dvc", "pull")
    assert stages_run(shell(tmp_path / "clone", "dvc", "repro", "--allow-missing")) == set()
    shell(tmp_path / "clone", "dvc", "repro", succeeds=False)  # it lacks the raw data
    assert (tmp_path / "clone/data/ingest/ck/manifest.parquet").exists()


def test_a_copy_reads_its_own_data_logs_to_its_own_store_and_takes_a_new_model(built, tmp_path):
    copy = shutil.copytree(built[0], tmp_path / "copy")
    away = built[0].rename(built[0].with_name("away"))
    try:
        shell(copy, "fer", "new-model", "mine")
        with chdir(copy):
            set_params({"mine.epochs": 1})
        shell(copy, "fer", "add", "ck", "--models", "mine")
        # The plugin is not yet known to git.
        tried = shell(copy, "dvc", "exp", "run", "--temp", "-n", "own", "evaluate@ck-mine")
        ran = stages_run(tried + shell(copy, "dvc", "repro"))
        assert not built[0].exists()
    finally:
        shutil.rmtree(built[0], ignore_errors=True)
        away.rename(built[0])
    assert {s for s in ran if s.startswith(("align", "train", "evaluate"))} == {
        "train@ck-mine",
        "evaluate@ck-mine",
    }
    client = MlflowClient(f"sqlite:///{copy}/mlflow.db")
    runs = client.search_runs([client.get_experiment_by_name("ck").experiment_id])
    assert all(run.info.artifact_uri.startswith(copy.as_uri()) for run in runs)
