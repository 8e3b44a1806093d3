"""Every download here comes from a repository or a loopback server that the test sets up."""

import hashlib
import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from fer.datasets import fetch as sources
from fer.datasets.fetch import fetch
from fer.runtime.errors import FerError
from tests.datasets import miniatures as mini
from tests.open_files import as_on_windows


@contextmanager
def serving(folder):
    """Serves a folder as plain files and as a Git LFS store, and records what it is asked for.

    It takes whole addresses too, as a proxy does, and answers them from the same folder.
    """
    state = SimpleNamespace(folder=folder, asked=[], refusals=[])

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=folder)

        def log_message(self, *_):
            pass

        def answer(self, status, body=b"", **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        def refuses(self):
            state.asked.append(self.path)
            if refused := bool(state.refusals):
                self.answer(state.refusals.pop(0), Retry_After=7)
            return refused

        def do_GET(self):
            if not self.refuses():
                self.path = urlsplit(self.path).path
                super().do_GET()

        def do_POST(self):
            batch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            for item in batch["objects"]:
                if (folder / item["oid"]).exists():
                    href = f"http://{self.headers['Host']}/{item['oid']}"
                    item["actions"] = {"download": {"href": href}}
                else:
                    item["error"] = {"code": 404, "message": "over quota"}
            if not self.refuses():
                self.answer(200, json.dumps(batch).encode(), Content_Type="application/json")

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        state.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield state
        finally:
            http.shutdown()


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    (tmp_path / "served").mkdir()
    with serving(tmp_path / "served") as state, as_on_windows(tmp_path / "raw"):
        yield state


@pytest.fixture
def waits_s(monkeypatch):
    waits = []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=waits.append))
    return waits


@pytest.fixture
def as_owners(monkeypatch):
    def stand_in(name, url, **pins):
        monkeypatch.setitem(sources.DOWNLOADS, name, replace(sources.DOWNLOADS[name], url=url))
        for pin, value in pins.items():
            monkeypatch.setattr(sources, pin, value)

    return stand_in


def commit(folder):
    settings = [
        "user.name=test",
        "user.email=test@example.invalid",
        "filter.lfs.process=",
        "filter.lfs.clean=cat",
    ]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    allow_filter = ["config", "uploadpack.allowFilter", "true"]  # as GitHub and GitLab do
    for command in (["init", "-q"], allow_filter, ["add", "."], ["commit", "-qm", "Add data"]):
        subprocess.run([*git, *command], cwd=folder, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], cwd=folder, text=True).strip()


@pytest.fixture
def javanese(tmp_path):
    for name in ("01-01-03_01.mp4", "10-04-06_01.mp4"):
        mini.video(tmp_path / "origin/dataset-resize" / name)
    mini.text(tmp_path / "origin/dataset/large.mp4")
    return tmp_path / "origin"


@pytest.fixture
def crema_d(tmp_path, server):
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
    last = SimpleNamespace(name=path.name, stored=stored)
    return SimpleNamespace(url=origin.as_uri(), commit=commit(origin), videos=contents, last=last)


@pytest.fixture
def ravdess(tmp_path, server):
    for actor in mini.build_ravdess(tmp_path / "origin", range(1, 25)).glob("Video_*"):
        shutil.make_archive(server.folder / actor.name, "zip", actor)
    return server.folder / "Video_Speech_Actor_24.zip"


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def videos(folder):
    return {path.name: path.read_bytes() for path in folder.glob("VideoFlash/*")}


def test_javanese_takes_its_clips_and_its_licence_from_two_commits(tmp_path, javanese, as_owners):
    clips = commit(javanese)
    shutil.rmtree(javanese / "dataset-resize")
    mini.text(javanese / "LICENSE", "MIT")
    pins = {"_JAVANESE_CLIPS_COMMIT": clips, "_JAVANESE_LICENCE_COMMIT": commit(javanese)}
    as_owners("javanese", javanese.as_uri(), **pins)
    assert mini.rows(mini.read(fetch("javanese", tmp_path / "raw")), "label", "subject") == {
        "01-01-03_01.mp4": ("happiness", "01"),
        "10-04-06_01.mp4": ("anger", "10"),
    }
    assert names(tmp_path / "raw") == ["LICENSE", "dataset-resize", "labels.csv"]


def test_only_a_named_mirror_may_lack_the_pinned_commit(tmp_path, javanese, as_owners, capsys):
    mini.text(javanese / "LICENSE", "MIT")
    commit(javanese)
    url, folder = javanese.as_uri(), tmp_path / "raw"
    fetch("javanese", folder, url)
    assert "lacks the owners' commit 7050133" in capsys.readouterr().err
    (clip := folder / "dataset-resize/01-01-03_01.mp4").unlink()
    (folder / "LICENSE").write_text("kept")
    fetch("javanese", folder, os.path.relpath(javanese))
    assert clip.exists()
    assert (folder / "LICENSE").read_text() == "kept"
    with pytest.raises(FerError, match=r"has no LICENSE\.txt"):
        fetch("crema-d", tmp_path / "other", url)
    as_owners("javanese", url)
    with pytest.raises(FerError, match=r"(?s)download failed.*70501335ad99"):
        fetch("javanese", folder)


def test_crema_d_is_listed_by_its_owners_and_served_by_their_mirror(
    tmp_path, crema_d, server, as_owners, capsys
):
    assert sources.DOWNLOADS["crema-d"].url == "https://gitlab.com/cs-cooper-lab/crema-d-mirror"
    (tmp_path / "origin/VideoFlash" / crema_d.last.name).unlink()
    commit(tmp_path / "origin")
    pins = {"_CREMA_D": crema_d.url, "_CREMA_D_COMMIT": crema_d.commit}
    as_owners("crema-d", f"{server.url}/mirror", **pins)
    assert mini.read(fetch("crema-d", tmp_path / "raw")).facts.format == "crema-d"
    assert videos(tmp_path / "raw") == crema_d.videos
    assert server.asked[0] == "/mirror.git/info/lfs/objects/batch"
    size_kb = sum(map(len, crema_d.videos.values())) / 1000
    assert f"{size_kb:.1f} kB in {len(crema_d.videos)} files" in capsys.readouterr().err


def test_crema_d_keeps_only_verified_files_and_resumes(tmp_path, crema_d, server):
    folder, stored = tmp_path / "raw", crema_d.last.stored
    whole = stored.read_bytes()
    for content in (b"<html>Error</html>", whole[::-1]):
        stored.write_bytes(content)
        with pytest.raises(FerError, match=f"{crema_d.last.name} came with the wrong size or SHA"):
            fetch("crema-d", folder, crema_d.url)
        assert crema_d.last.name not in videos(folder)
    stored.unlink()
    with pytest.raises(FerError, match="is not served: over quota"):
        fetch("crema-d", folder, crema_d.url)
    stored.write_bytes(whole)
    mini.text(folder / "VideoFlash" / crema_d.last.name, "<html>Saved by an old version</html>")
    server.asked.clear()
    assert videos(fetch("crema-d", folder, crema_d.url)) == crema_d.videos
    assert server.asked[1:] == [f"/{stored.name}"]


def test_git_git_lfs_and_archives_go_through_the_proxy(tmp_path, crema_d, server, monkeypatch):
    with serving(server.folder) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert videos(fetch("crema-d", tmp_path / "raw", crema_d.url)) == crema_d.videos
        for name in ("ravdess", "javanese"):
            with pytest.raises(FerError, match=r"(?i)not found"):
                fetch(name, tmp_path / "raw", server.url)
    assert not server.asked
    assert f"{server.url}/Video_Speech_Actor_01.zip" in proxy.asked


def test_a_busy_lfs_server_is_waited_for(tmp_path, crema_d, server, waits_s):
    server.refusals += [429, 503]
    assert videos(fetch("crema-d", tmp_path / "raw", crema_d.url)) == crema_d.videos
    assert waits_s == [7, 7]


@pytest.mark.parametrize("name", ["ravdess", "javanese"])
def test_a_server_that_stays_busy_is_called_that(tmp_path, server, waits_s, name):
    server.refusals += [429, 503] * 10
    with pytest.raises(FerError, match="still busy"):
        fetch(name, tmp_path / "raw", server.url)
    assert waits_s == [7] * 8


def test_ravdess_says_its_size_waits_and_resumes(tmp_path, ravdess, server, waits_s, capsys):
    whole = ravdess.read_bytes()
    ravdess.write_bytes(whole[:100])
    server.refusals += [429, 503]
    with pytest.raises(FerError, match=r"Actor_24\.zip: the download failed.*again to resume"):
        fetch("ravdess", tmp_path / "raw", server.url)
    assert waits_s == [7, 7]
    assert capsys.readouterr().err.startswith("Downloading 13.4 GB in 24 archives")
    ravdess.write_bytes(whole)
    server.asked.clear()
    manifest = mini.read(fetch("ravdess", tmp_path / "raw", server.url))
    assert server.asked == [f"/{ravdess.name}"]
    assert manifest.clips["subject"].nunique() == len(list((tmp_path / "raw").iterdir())) == 24


def test_the_owners_archives_must_match_their_pins(tmp_path, server, as_owners):
    mini.text(tmp_path / "actor/clip.mp4")
    for name in ("right", "wrong"):
        shutil.make_archive(server.folder / name, "zip", tmp_path / "actor")
    md5 = hashlib.md5((server.folder / "right.zip").read_bytes()).hexdigest()
    as_owners("ravdess", server.url, _RAVDESS_ARCHIVES={"right": (1, md5), "wrong": (1, "0" * 32)})
    with pytest.raises(FerError, match=r"wrong\.zip: .*MD5"):
        fetch("ravdess", tmp_path / "raw")
    assert names(tmp_path / "raw") == ["right"]


def test_an_unknown_name_or_a_missing_repository_is_a_plain_error(tmp_path):
    with pytest.raises(FerError, match="crema-d, javanese, ravdess"):
        fetch("ckplus", tmp_path, str(tmp_path))
    with pytest.raises(FerError, match="the download failed"):
        fetch("javanese", tmp_path / "raw", (tmp_path / "absent").as_uri())


def test_a_wrong_call_is_no_failed_download(tmp_path, server, monkeypatch):
    monkeypatch.setattr("requests.Session.get", lambda *_: None)
    with pytest.raises(TypeError, match="unexpected keyword"):
        fetch("ravdess", tmp_path / "raw", server.url)
