"""Getting files over HTTP, git and Git LFS. Proxies come from the environment."""

import os
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from rich.filesize import decimal
from urllib3 import Retry

from fer.media.kinds import is_lfs_stub
from fer.runtime.errors import FerError
from fer.runtime.files import atomic, file_sha256
from fer.runtime.progress import progress

_BUSY = (429, 500, 502, 503, 504)
_TIMEOUT_S = 60
_LFS_BATCH = 100  # the most that GitHub serves per request
_LFS_JSON = "application/vnd.git-lfs+json"
_LFS_THREADS = 4
# Whatever the user's own settings, a checkout gives the committed bytes and nothing else.
_GIT_SETTINGS = {
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "core.sparseCheckout": "true",
    "core.sparseCheckoutCone": "false",
    "core.symlinks": "false",
    "filter.lfs.process": "",
    "filter.lfs.required": "false",
    "filter.lfs.smudge": "",
}


@dataclass(frozen=True)
class Revision:
    url: str
    commit: str
    is_required: bool  # a user's own mirror may have another history


@dataclass(frozen=True)
class _Stub:
    target: Path
    sha256: str
    size: int

    def matches(self, file: Path) -> bool:
        sized = file.is_file() and file.stat().st_size == self.size
        return sized and file_sha256(file) == self.sha256


class _Patient(Retry):
    def sleep(self, response: Any = None) -> None:
        if response is not None:
            wait_s = self.get_retry_after(response) or self.get_backoff_time()
            say(f"The server is busy ({response.status}); trying again in {wait_s:.0f} s.")
        super().sleep(response)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def new_session() -> requests.Session:
    retry = _Patient(8, connect=1, allowed_methods=None, status_forcelist=_BUSY, backoff_factor=1)
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session


def download(
    session: requests.Session, url: str, file: Path, headers: Mapping[str, str] | None = None
) -> None:
    with session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_S) as response:
        response.raise_for_status()
        with file.open("wb") as output:
            output.writelines(response.iter_content(2**20))


@contextmanager
def explained(url: str) -> Iterator[None]:
    try:
        yield
    except requests.exceptions.RetryError as error:
        raise FerError(
            f"{url}: the server is still busy, or limits downloads. Run the command again later"
        ) from error
    except subprocess.CalledProcessError as error:
        raise _failed(url, error.stderr.strip()) from error
    except (requests.RequestException, zipfile.BadZipFile, zlib.error) as error:
        raise _failed(url, error) from error


def _failed(url: str, cause: object) -> FerError:
    return FerError(
        f"{url}: the download failed ({cause}). "
        "Run the command again to resume, or name a mirror with --url"
    )


def get_from_git(
    revision: Revision, wanted: list[str], folder: Path, lfs_mirror: str | None = None
) -> None:
    """Adds what `folder` lacks of the wanted files and folders. Git LFS files are verified."""
    with (
        explained(revision.url),
        new_session() as session,
        TemporaryDirectory(dir=folder, prefix=".") as scratch,
    ):
        checkout, stubs = Path(scratch), []
        if re.match("https?://", revision.url):  # waits while the server is busy, as git does not
            refs = f"{revision.url.rstrip('/')}/info/refs?service=git-upload-pack"
            session.get(refs, stream=True, timeout=_TIMEOUT_S).close()
        _check_out(revision, wanted, checkout)
        for name in wanted:
            for file in filter(
                Path.is_file, [checkout / name, *sorted(checkout.glob(f"{name}/**"))]
            ):
                target = folder / file.relative_to(checkout)
                target.parent.mkdir(parents=True, exist_ok=True)
                if is_lfs_stub(file):
                    stubs.append(_read_stub(file, target))
                elif not target.exists():
                    file.rename(target)
        stated = _git(checkout, "config", "-f", ".lfsconfig", "--default=", "lfs.url")
        repository = (lfs_mirror or revision.url).rstrip("/").removesuffix(".git")
        store = stated if stated and not lfs_mirror else f"{repository}.git/info/lfs"
        with explained(store):
            _get_from_lfs(session, store, [stub for stub in stubs if not stub.matches(stub.target)])


def _check_out(revision: Revision, wanted: list[str], checkout: Path) -> None:
    """Transfers one commit, and of that only the wanted files."""
    url = str(Path(revision.url).absolute()) if Path(revision.url).is_dir() else revision.url
    _git(checkout, "init", "--template=")
    _git(checkout, "remote", "add", "--", "origin", url)
    (checkout / ".git/info").mkdir(exist_ok=True)
    patterns = "".join(f"/{name}\n" for name in [*wanted, ".lfsconfig"])
    (checkout / ".git/info/sparse-checkout").write_text(patterns)
    fetch = "fetch", "--depth=1", "--filter=blob:none", "origin"
    try:
        _git(checkout, *fetch, revision.commit)
    except subprocess.CalledProcessError:
        if revision.is_required:
            raise
        _git(checkout, *fetch, "HEAD")
        say(f"{url} lacks the owners' commit {revision.commit[:7]}, so its latest one is taken.")
    _git(checkout, "checkout", "FETCH_HEAD")


def _git(checkout: Path, *arguments: str) -> str:
    settings = [word for item in _GIT_SETTINGS.items() for word in ("-c", "=".join(item))]
    command = ["git", "--git-dir=.git", "--work-tree=.", *settings, *arguments]
    done = subprocess.run(command, cwd=checkout, capture_output=True, errors="replace", check=True)
    return done.stdout.strip()


def _read_stub(file: Path, target: Path) -> _Stub:
    if not (fields := re.search(rb"oid sha256:([0-9a-f]{64})\s+size (\d+)", file.read_bytes())):
        raise FerError(f"the Git LFS stub for {target} is damaged; name a mirror with --url")
    return _Stub(target, fields[1].decode(), int(fields[2]))


def _get_from_lfs(session: requests.Session, store: str, stubs: list[_Stub]) -> None:
    def get(stub: _Stub, offer: dict[str, Any]) -> None:
        if not (action := offer.get("actions", {}).get("download")):
            cause = offer.get("error", {}).get("message", "no cause given")
            raise _failed(store, f"{stub.target.name} is not served: {cause}")
        with atomic(stub.target) as scratch:
            download(session, action["href"], scratch, action.get("header"))
            if not stub.matches(scratch):
                raise _failed(store, f"{stub.target.name} came with the wrong size or SHA-256")

    def downloads() -> Iterator[None]:
        with ThreadPoolExecutor(_LFS_THREADS) as threads:
            for batch in batched(stubs, _LFS_BATCH, strict=False):
                offers = _offers(session, store, batch)
                yield from threads.map(get, batch, [offers.get(s.sha256, {}) for s in batch])

    if stubs:
        say(f"Downloading {decimal(sum(stub.size for stub in stubs))} in {len(stubs):,} files.")
        list(progress(downloads(), "downloading", len(stubs)))


def _offers(session: requests.Session, store: str, stubs: tuple[_Stub, ...]) -> dict[str, Any]:
    objects: Any = [{"oid": stub.sha256, "size": stub.size} for stub in stubs]
    response = session.post(
        f"{store.rstrip('/')}/objects/batch",
        json={"operation": "download", "transfers": ["basic"], "objects": objects},
        headers={"Accept": _LFS_JSON, "Content-Type": _LFS_JSON},
        timeout=_TIMEOUT_S,
    )
    response.raise_for_status()
    return {offer["oid"]: offer for offer in response.json().get("objects", [])}
