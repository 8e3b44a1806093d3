"""The openly licensed datasets: where they are, and at which version."""

import csv
import hashlib
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.filesize import decimal

from fer.datasets.labels import numbered
from fer.datasets.transfer import Revision, download, explained, get_from_git, new_session, say
from fer.datasets.tree import Tree
from fer.runtime.errors import FerError
from fer.runtime.files import atomic
from fer.runtime.progress import progress

_CREMA_D = "https://github.com/CheyneyComputerScience/CREMA-D"
_CREMA_D_COMMIT = "1658cd342dff90010aa843eaeebd53610a08b1dc"
# No commit holds both the clips and their licence.
_JAVANESE_CLIPS_COMMIT = "70501335ad99f927cbf7e06eda918941d38ede41"
_JAVANESE_LICENCE_COMMIT = "32e8259c686ad93c4c7684420bc6f958bf7ac91b"
_JAVANESE_CODES = numbered("neutral sadness happiness surprise fear anger", first=1)
# Bytes and MD5, which is the hash that Zenodo publishes.
_RAVDESS_ARCHIVES = {
    "Video_Speech_Actor_01": (552_968_353, "3c8ececaf392b4a9b11b32271f4f6d01"),
    "Video_Speech_Actor_02": (570_673_024, "a6f40d413b2e6ef25b3a595099e59abb"),
    "Video_Speech_Actor_03": (567_824_665, "68fa240ddd8a3cc410c64efe5fb2b0e4"),
    "Video_Speech_Actor_04": (546_560_009, "013eed832af1f7e97082aae398a00dbe"),
    "Video_Speech_Actor_05": (562_966_425, "b00e17d61374ef6ba86fef35d50a20fb"),
    "Video_Speech_Actor_06": (568_517_859, "3c42877921cc08cfb5c841a0f2cb94a7"),
    "Video_Speech_Actor_07": (565_652_404, "bdd29bfe082f80361ec6b589845c283d"),
    "Video_Speech_Actor_08": (562_573_079, "bed5f43d9c18e177e34d4bc1ed9b6d77"),
    "Video_Speech_Actor_09": (523_489_249, "775da349c50bf915a1bbcb37379bd092"),
    "Video_Speech_Actor_10": (565_580_163, "70199d1c6902f76e17df308d5c41fa01"),
    "Video_Speech_Actor_11": (518_634_370, "824504aa41a8fd575e5459d5701dd378"),
    "Video_Speech_Actor_12": (557_928_718, "2a1f0ddc0ca207beedee6ce2ea863ad7"),
    "Video_Speech_Actor_13": (501_877_549, "c5f2fd4fd77941636947620368c612b5"),
    "Video_Speech_Actor_14": (552_484_059, "466d31f4cce92a14b1f4ee884bbdf7d7"),
    "Video_Speech_Actor_15": (525_205_576, "4b3b9bc8473e86f884630f2506684887"),
    "Video_Speech_Actor_16": (562_416_513, "a63c54570ebbe6bd616d0dced5630f7e"),
    "Video_Speech_Actor_17": (551_688_845, "8b7ae3e5a85d2874ac8e1195e722e047"),
    "Video_Speech_Actor_18": (565_655_520, "fef2131ac361da182c0cb85f3d8e8a6c"),
    "Video_Speech_Actor_19": (581_121_687, "abb97d97d8c4e88c866cee1cea9d06d6"),
    "Video_Speech_Actor_20": (561_349_264, "5ddfb22770093bafebdefe8faa449f48"),
    "Video_Speech_Actor_21": (590_292_896, "d810cf2ff6863ef91306fc7a16d74fbb"),
    "Video_Speech_Actor_22": (560_907_466, "fee55f72c9871401f23d4b167de3217d"),
    "Video_Speech_Actor_23": (545_177_865, "b31e8c8904e66102e7a951694db752d6"),
    "Video_Speech_Actor_24": (595_799_165, "eef90e806c9179bc5b4b098d03647ae3"),
}


@dataclass(frozen=True)
class Download:
    url: str
    licence: str
    get: Callable[[str, Path, bool], Path]  # the last says whether the address is the owners'


def fetch(name: str, folder: Path, url: str | None = None) -> Path:
    """Fills `folder` from the owners, or from the mirror at `url`; returns what `fer add` takes."""
    source = download_named(name)
    folder.mkdir(parents=True, exist_ok=True)
    url = (url or source.url).rstrip("/")
    return source.get(url, folder.absolute(), url.removesuffix(".git") == source.url)


def download_named(name: str) -> Download:
    if name not in DOWNLOADS:
        raise FerError(f"{name!r} cannot be fetched; the choices are {', '.join(DOWNLOADS)}")
    return DOWNLOADS[name]


def _crema_d(url: str, folder: Path, is_owners: bool) -> Path:
    """The owners' repository says which files belong, and their mirror serves the videos."""
    revision = Revision(_CREMA_D if is_owners else url, _CREMA_D_COMMIT, is_owners)
    wanted = ["LICENSE.txt", "VideoDemographics.csv", "VideoFlash"]
    get_from_git(revision, wanted, folder, lfs_mirror=url if is_owners else None)
    _check_present(url, folder, wanted)
    return folder


def _check_present(url: str, folder: Path, names: list[str]) -> None:
    if absent := [name for name in names if not (folder / name).exists()]:
        raise FerError(f"{url} has no {absent[0]}; is it a copy of this dataset?")


def _javanese(url: str, folder: Path, is_owners: bool) -> Path:
    say("Downloading about 25 MB.")
    get_from_git(Revision(url, _JAVANESE_CLIPS_COMMIT, is_owners), ["dataset-resize"], folder)
    _check_present(url, folder, ["dataset-resize"])
    get_from_git(Revision(url, _JAVANESE_LICENCE_COMMIT, is_owners), ["LICENSE"], folder)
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


def _ravdess(url: str, folder: Path, is_owners: bool) -> Path:
    missing = {name: pin for name, pin in _RAVDESS_ARCHIVES.items() if not (folder / name).exists()}
    total = decimal(sum(size for size, _ in missing.values()))
    say(f"Downloading {total} in {len(missing)} archives.")
    for name, (_, md5) in progress(missing.items(), "downloading"):
        address = f"{url}/{name}.zip"
        with (
            explained(address),
            new_session() as session,
            TemporaryDirectory(dir=folder, prefix=".") as scratch,
        ):
            archive, unpacked = Path(scratch, "archive.zip"), Path(scratch, "unpacked")
            download(session, address, archive)
            with archive.open("rb") as file:
                if hashlib.file_digest(file, "md5").hexdigest() != md5:
                    if is_owners:
                        raise zipfile.BadZipFile("its MD5 is not the published one")
                    say(f"{address} is not the owners' archive, byte for byte.")
                with zipfile.ZipFile(file) as members:
                    members.extractall(unpacked)
            unpacked.rename(folder / name)
    return folder


DOWNLOADS = {
    "crema-d": Download(
        "https://gitlab.com/cs-cooper-lab/crema-d-mirror",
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
        "https://zenodo.org/records/1188976/files",
        "RAVDESS (zenodo.org/record/1188976) is under CC BY-NC-SA 4.0: give credit, share alike, "
        "and make no commercial use of it without a licence from its owners.",
        _ravdess,
    ),
}
