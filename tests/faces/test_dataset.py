import os
import shutil
import signal

import cv2
import numpy as np
import pandas as pd
import pytest

from fer.faces.clip import align_clip
from fer.faces.dataset import align_clips
from fer.faces.jobs import AlignJob
from fer.faces.settings import AlignSettings
from fer.faces.track import Track
from fer.media.clips import Clip, content_hash
from fer.runtime.errors import FerError
from fer.runtime.layout import workspace_root
from fer.runtime.shards import Shards
from tests.faces.scenes import BLACK, SETTINGS, portrait, video


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("FER_WORKERS", "1")


def job(clip):
    return AlignJob(clip.path.stem, clip, content_hash(clip))


@pytest.fixture
def good(tmp_path):
    return [job(video(tmp_path / f"p{n}.mp4", [BLACK, *[portrait(n)] * 2])) for n in range(3)]


@pytest.fixture
def bad(tmp_path):
    (tmp_path / "text.mp4").write_text("not a video")
    (tmp_path / "empty.mp4").touch()
    unreadable = [Clip(tmp_path / "text.mp4"), Clip(tmp_path / "empty.mp4")]
    return [job(clip) for clip in [*unreadable, video(tmp_path / "black.mp4", [BLACK] * 2)]]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def cache_entries():
    return sorted(workspace_root().glob(".cache/align/*/*"))


def test_every_clip_is_accounted_for(tmp_path, good, bad):
    align_clips(bad + good, SETTINGS, tmp_path / "out")
    table = pd.read_parquet(tmp_path / "out" / "clips.parquet")
    assert table["clip"].tolist() == ["text", "empty", "black", "p0", "p1", "p2"]
    assert table["frames"].tolist() == [0, 0, 2, 3, 3, 3]
    assert table["faces"].tolist() == [0, 0, 0, 2, 2, 2]
    assert table["duration_s"].tolist() == pytest.approx([0, 0, 0.08, 0.12, 0.12, 0.12])
    assert table["problem"][0].startswith("damaged")
    assert table["problem"][1:].fillna("").tolist() == ["empty file", "no face", "", "", ""]

    shards = Shards(tmp_path / "out")
    stored = Track.from_arrays(shards["p1"].read)
    fresh = align_clip(good[1].clip, SETTINGS).track
    assert list(shards) == ["p0", "p1", "p2"]
    assert list(stored.crops) == list(fresh.crops)
    assert np.array_equal(stored.points, fresh.points)


def test_a_picture_may_live_in_a_table(tmp_path):
    png = cv2.imencode(".png", portrait())[1].tobytes()
    align_clips([job(Clip(tmp_path / "row.csv", png))], SETTINGS, tmp_path / "out")
    assert list(Shards(tmp_path / "out")) == ["row"]


def test_bytes_do_not_depend_on_the_worker_count(tmp_path, good, monkeypatch):
    for workers in "12":
        monkeypatch.setenv("FER_WORKERS", workers)
        monkeypatch.setenv("DVC_ROOT", str(tmp_path / f"cold{workers}"))
        align_clips(good, SETTINGS, tmp_path / workers)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")


def test_an_extended_run_reads_only_the_new_clips(tmp_path, good):
    align_clips(good[:2], SETTINGS, tmp_path / "first")
    for done in good[:2]:
        done.clip.path.unlink()
    align_clips(good, SETTINGS, tmp_path / "second")
    assert list(Shards(tmp_path / "second")) == ["p0", "p1", "p2"]


def test_stored_clips_are_not_aligned_again_after_the_cache_is_cleared(tmp_path, good):
    align_clips(good, SETTINGS, tmp_path / "fresh")
    align_clips(good[:2], SETTINGS, tmp_path / "extended")
    shutil.rmtree(workspace_root() / ".cache")
    align_clips(good, SETTINGS, tmp_path / "extended")
    assert len(cache_entries()) == 1
    assert contents(tmp_path / "extended") == contents(tmp_path / "fresh")


def test_a_clip_that_crashes_the_decoder_is_named(tmp_path, good):
    tester = os.getpid()

    class Crashing(Clip):
        def __getattribute__(self, name):
            if name == "path" and os.getpid() != tester:
                os.kill(os.getpid(), signal.SIGSEGV)
            return super().__getattribute__(name)

    good[1] = AlignJob("p1", Crashing(good[1].clip.path), good[1].sha256)
    with pytest.raises(FerError, match=r"dies on .*p1\.mp4"):
        align_clips(good, SETTINGS, tmp_path / "out")
    assert len(cache_entries()) == 1


def test_other_settings_do_not_share_the_cache(tmp_path, good):
    align_clips(good[:1], SETTINGS, tmp_path / "out")
    align_clips(good[:1], AlignSettings(method="nose"), tmp_path / "out")
    align_clips(good[:1], SETTINGS, tmp_path / "out", cropped=True)
    align_clips(good[:1], SETTINGS, tmp_path / "out", sideways=True)
    assert len(cache_entries()) == 4


def test_damaged_cache_entries_are_redone(tmp_path, good):
    align_clips(good, SETTINGS, tmp_path / "first")
    emptied, cut, altered = cache_entries()
    emptied.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:5000])
    with altered.open("r+b") as file:
        file.seek(20_000)
        file.write(b"rot")
    align_clips(good, SETTINGS, tmp_path / "second")
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


@pytest.mark.parametrize("fate", ["gone", "changed"])
def test_a_file_that_is_not_the_listed_one_stops_the_stage_and_leaves_no_trace(
    tmp_path, good, fate
):
    path = good[0].clip.path
    away = path.rename(tmp_path / "away")
    if fate == "changed":
        shutil.copyfile(good[1].clip.path, path)
    with pytest.raises(FerError, match=rf"p0\.mp4: {fate} since `ingest`"):
        align_clips(good, SETTINGS, tmp_path / "out")
    away.replace(path)
    align_clips(good, SETTINGS, tmp_path / "out")
    stored = Shards(tmp_path / "out")["p0"].read("points")
    assert np.array_equal(stored, align_clip(good[0].clip, SETTINGS).track.points)


def test_if_most_clips_fail_the_error_counts_the_causes(tmp_path, good, bad):
    with pytest.raises(
        FerError, match=r"(?s)4 of 5 clips.*2 x no face \(such as black\).*1 x empty"
    ):
        align_clips([good[0], *bad, bad[-1]], SETTINGS, tmp_path / "out")
    assert not (tmp_path / "out" / "clips.parquet").exists()
