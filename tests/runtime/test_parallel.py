import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from fer.runtime.errors import FerError
from fer.runtime.parallel import run_jobs
from tests.workspaces import run_stages, set_run


def test_results_keep_the_jobs_order(monkeypatch):
    monkeypatch.setenv("FER_WORKERS", "2")
    assert list(run_jobs(abs, range(0, -50, -1), "test")) == list(range(50))


def test_workers_follow_the_caller_into_another_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FER_WORKERS", "2")
    for folder in tmp_path.parent, tmp_path:
        monkeypatch.chdir(folder)
        assert list(run_jobs(Path.resolve, [Path()] * 2, "test")) == [folder.resolve()] * 2


@pytest.mark.parametrize("workers", "12")
def test_the_job_that_kills_its_worker_is_named(monkeypatch, workers):
    monkeypatch.setenv("FER_WORKERS", workers)
    with pytest.raises(FerError, match="the worker process dies on 7,"):
        list(run_jobs(lambda job: job == 7 and os.abort(), range(20), "test"))


def test_a_worker_that_is_killed_once_loses_no_result(tmp_path, monkeypatch):
    def killed_once(job):
        if job == 7 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return job

    monkeypatch.setenv("FER_WORKERS", "2")
    assert list(run_jobs(killed_once, range(200), "test")) == list(range(200))
    assert (tmp_path / "killed").exists()


@pytest.fixture
def cluster():
    """A scheduler on loopback, and two worker processes."""
    private = "127.0.0.1:0"  # even without a dashboard, Dask serves HTTP on all interfaces
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=private) as scheduler:
        command = [sys.executable, "-m", "dask", "worker", scheduler.scheduler_address]
        options = ["--nthreads", "1", "--no-nanny", "--host", "127.0.0.1"]
        options += ["--no-dashboard", "--dashboard-address", private]
        workers = [subprocess.Popen(command + options, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            with Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=60)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def outputs():
    files = [*Path("data/align").rglob("*.*"), *Path("models").rglob("*.safetensors")]
    return {file: file.read_bytes() for file in files}


def test_a_cluster_gives_the_local_outputs_though_a_worker_is_killed(demo, cluster, monkeypatch):
    address, workers = cluster
    run_stages("train", key := set_run("sfcn", epochs=2))
    local = outputs()
    for file in local:
        file.unlink()

    def kill_midway():
        deadline = time.monotonic() + 120
        while len(list(demo.glob(".cache/align/*/*.npz"))) < 10 and time.monotonic() < deadline:
            time.sleep(0.02)
        workers[0].kill()

    killer = threading.Thread(target=kill_midway)
    killer.start()
    monkeypatch.setenv("FER_SCHEDULER", address)
    run_stages("align", "demo")
    assert workers[0].poll() == -signal.SIGKILL
    killer.join()
    run_stages("train", key)
    assert outputs() == local
