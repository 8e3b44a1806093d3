"""Downloading the openly licensed datasets through DVC, a file at a time so that it resumes."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fer.datasets.labels import numbered
from fer.datasets.tree import Tree
from fer.media.kinds import is_lfs_stub
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.progress import progress

_LFS_BATCH = 100  # the most that GitHub serves per request
_JAVANESE_CODES = numbered("neutral sadness happiness surprise fear anger", first=1)


@dataclass(frozen=True)
class Download:
    url: str
    licence: str
    get: Callable[[str, Path], Path]


def fetch(name: str, folder: Path, url: str | None = None) -> Path:
    """Fills `folder` from the owners, or from the mirror at `url`; returns what `fer add` takes."""
    download = download_named(name)
    folder.mkdir(parents=True, exist_ok=True)
    return download.get(url or download.url, folder.absolute())


def download_named(name: str) -> Download:
    if name not in DOWNLOADS:
        raise FerError(f"{name!r} cannot be fetched; the choices are {', '.join(DOWNLOADS)}")
    return DOWNLOADS[name]


def _crema_d(url: str, folder: Path) -> Path:
    _get_from_git(url, ["LICENSE.txt", "VideoDemographics.csv", "VideoFlash"], folder)
    return folder


def _javanese(url: str, folder: Path) -> Path:
    _get_from_git(url, ["LICENSE", "dataset-resize"], folder)
    clips = Tree.scan(folder).fields(r"dataset-resize/(?P<actor>\d+)-\d+-0(?P<code>[1-6])_\d+\.mp4")
    table = folder / "labels.csv"
    if not table.exists():  # the user may have edited it since
        with atomic(table) as scratch, scratch.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["path", "label", "subject"])
            writer.writerows(
                [f"dataset-resize/{path.name}", _JAVANESE_CODES[fields["code"]], fields["actor"]]
                for path, fields in clips
            )
    return table


def _ravdess(url: str, folder: Path) -> Path:
    from dvc.repo import Repo

    for actor in progress(range(1, 25), "downloading"):
        name = f"Video_Speech_Actor_{actor:02d}"
        if (folder / name).exists():
            continue
        address = f"{url.rstrip('/')}/{name}.zip"
        with _explained(address), TemporaryDirectory(dir=folder, prefix=".") as scratch:
            archive, unpacked = Path(scratch, "archive.zip"), Path(scratch, "unpacked")
            Repo.get_url(address, str(archive))
            with zipfile.ZipFile(archive) as members:
                members.extractall(unpacked)
            unpacked.rename(folder / name)
    return folder


def _get_from_git(url: str, wanted: list[str], folder: Path) -> None:
    """The steps of `dvc get`, which would itself start from nothing each time."""
    from dvc.repo import Repo
    from dvc.scm import lfs_prefetch

    with _explained(url), Repo.open(url, uninitialized=True) as repository:
        remote = repository.dvcfs
        if absent := [path for path in wanted if not remote.exists(f"/{path}")]:
            raise FerError(f"{url} has no {absent[0]}; is it a copy of this dataset?")
        files = [file for path in wanted for file in remote.find(f"/{path}")]
        if any(".." in PurePosixPath(file).parts or "\\" in file for file in files):
            raise FerError(f"{url} names files outside its own folder")
        missing = [file for file in files if not (folder / file.lstrip("/")).exists()]
        for number, file in enumerate(progress(missing, "downloading")):
            if number % _LFS_BATCH == 0:
                lfs_prefetch(remote, missing[number : number + _LFS_BATCH])
            with atomic(folder / file.lstrip("/")) as scratch:
                remote.get_file(file, str(scratch))
                if is_lfs_stub(scratch):
                    raise FerError(f"{url} gave a Git LFS stub for {file}; try a mirror with --url")


@contextmanager
def _explained(url: str) -> Iterator[None]:
    from aiohttp import ClientError
    from dvc.exceptions import DvcException
    from scmrepo.exceptions import SCMError

    # DVC lets its libraries' errors through. NotImplementedError is Git LFS at a local address.
    of_transfer = DvcException, SCMError, ClientError, OSError, NotImplementedError
    try:
        yield
    except (*of_transfer, zipfile.BadZipFile, zlib.error) as error:
        raise FerError(
            f"{url}: the download failed ({str(error) or type(error).__name__}). "
            "Run the command again to resume, or name a mirror with --url"
        ) from error


DOWNLOADS = {
    "crema-d": Download(
        "https://github.com/CheyneyComputerScience/CREMA-D",
        "CREMA-D (Cao et al. 2014, doi:10.1109/TAFFC.2014.2336244) is under the Open Database "
        "License 1.0, and its contents under the Database Contents License 1.0: give credit, and "
        "share derived databases alike. The owners ask users to fill in the form in their README.",
        _crema_d,
    ),
    "javanese": Download(
        "https://github.com/2black0/video-emotion-recognition-javanese",
        "The Javanese emotion clips are (c) 2022 Ardy Seto, under the MIT licence: keep the "
        "copyright notice and the licence with every copy.",
        _javanese,
    ),
    "ravdess": Download(
        "https://zenodo.org/record/1188976/files",
        "RAVDESS (zenodo.org/record/1188976) is under CC BY-NC-SA 4.0: give credit, share alike, "
        "and make no commercial use of it without a licence from its owners.",
        _ravdess,
    ),
}
