"""Every download here comes from a repository or a loopback server that the test sets up."""

import hashlib
import json
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from fer.datasets.fetch import fetch
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves a folder as plain files and as a Git LFS store, and records what it sends."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    state = SimpleNamespace(folder=tmp_path / "served", sent=[])
    state.folder.mkdir()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=state.folder)

        def do_GET(self):
            state.sent.append(self.path)
            super().do_GET()

        def do_POST(self):
            batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            for item in batch["objects"]:
                if (state.folder / item["oid"]).exists():
                    item["actions"] = {"download": {"href": f"{state.url}/{item['oid']}"}}
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(batch).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        http.shutdown()


def commit(folder):
    settings = [
        "user.name=test",
        "user.email=test@example.invalid",
        "filter.lfs.process=",
        "filter.lfs.clean=cat",
    ]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add data"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return folder.as_uri()


def test_javanese_gets_a_table_and_only_missing_files_are_fetched_again(tmp_path):
    for name in ("01-01-03_01.mp4", "10-04-06_01.mp4"):
        mini.video(tmp_path / "origin/dataset-resize" / name)
    mini.text(tmp_path / "origin/LICENSE", "MIT")
    mini.text(tmp_path / "origin/dataset/large.mp4")
    url, folder = commit(tmp_path / "origin"), tmp_path / "raw"
    fetch("javanese", folder, url)
    (folder / "dataset-resize/01-01-03_01.mp4").unlink()
    (folder / "LICENSE").write_text("kept")
    assert mini.rows(mini.read(fetch("javanese", folder, url)), "label", "subject") == {
        "01-01-03_01.mp4": ("happiness", "01"),
        "10-04-06_01.mp4": ("anger", "10"),
    }
    assert (folder / "LICENSE").read_text() == "kept"
    assert not (folder / "dataset").exists()
    with pytest.raises(FerError, match=r"has no LICENSE\.txt"):
        fetch("crema-d", tmp_path / "other", url)


def test_crema_d_comes_through_git_lfs_and_resumes(tmp_path, server):
    origin = mini.build_crema_d(tmp_path / "origin")
    (origin / "VideoFlash/1002_DFA_FEA_XX.flv").unlink()
    mini.text(origin / "LICENSE.txt")
    mini.text(origin / ".gitattributes", "*.flv filter=lfs diff=lfs merge=lfs -text\n")
    mini.text(origin / ".lfsconfig", f"[lfs]\nurl = {server.url}/data.git\n")
    contents = {}
    for path in sorted(origin.glob("VideoFlash/*")):
        content = contents[path.name] = mini.video(path, mini.face(path.name)).read_bytes()
        stored = server.folder / hashlib.sha256(content).hexdigest()
        stored.write_bytes(content)
        version = mini.LFS_STUB.splitlines()[0]
        mini.text(path, f"{version}\noid sha256:{stored.name}\nsize {len(content)}\n")
    url, folder = commit(origin), tmp_path / "raw"
    withheld = stored.rename(tmp_path / "withheld")
    with pytest.raises(FerError, match=f"stub for .*{path.name}"):
        fetch("crema-d", folder, url)
    withheld.rename(stored)
    server.sent.clear()
    assert mini.read(fetch("crema-d", folder, url)).facts.format == "crema-d"
    assert set(server.sent) == {f"/{stored.name}"}
    assert {path.name: path.read_bytes() for path in folder.glob("VideoFlash/*")} == contents


def test_ravdess_resumes_after_a_damaged_archive(tmp_path, server):
    for actor in mini.build_ravdess(tmp_path / "origin", range(1, 25)).glob("Video_*"):
        shutil.make_archive(server.folder / actor.name, "zip", actor)
    last = server.folder / "Video_Speech_Actor_24.zip"
    whole = last.read_bytes()
    last.write_bytes(whole[:100])
    with pytest.raises(FerError, match=r"Actor_24\.zip: the download failed.*again to resume"):
        fetch("ravdess", tmp_path / "raw", server.url)
    last.write_bytes(whole)
    server.sent.clear()
    manifest = mini.read(fetch("ravdess", tmp_path / "raw", server.url))
    assert set(server.sent) == {f"/{last.name}"}
    assert manifest.clips["subject"].nunique() == len(list((tmp_path / "raw").iterdir())) == 24


def test_an_unknown_name_or_a_missing_repository_is_a_plain_error(tmp_path):
    with pytest.raises(FerError, match="crema-d, javanese, ravdess"):
        fetch("ckplus", tmp_path, str(tmp_path))
    with pytest.raises(FerError, match="the download failed"):
        fetch("javanese", tmp_path / "raw", (tmp_path / "absent").as_uri())


def test_a_wrong_call_is_no_failed_download(tmp_path, server, monkeypatch):
    monkeypatch.setattr("dvc.repo.Repo.get_url", lambda: None)
    with pytest.raises(TypeError, match="takes 0 positional arguments"):
        fetch("ravdess", tmp_path / "raw", server.url)
