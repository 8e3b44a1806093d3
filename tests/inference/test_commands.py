import os
import shutil
import sys

import pandas as pd
import pytest

from fer.cli.main import main
from tests.faces.scenes import scene, video
from tests.inference.untrained import probabilities, save_untrained


@pytest.fixture
def fer_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fer", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, capsys.readouterr().err

    return run


def test_the_command_writes_what_the_api_returns(fer_command, model_folder, predictor, smile):
    status, said = fer_command("predict", model_folder, smile, "--out", "new/table.csv")
    assert (status, said.splitlines()[-1]) == (0, "rows: 2 ok")
    written, returned = pd.read_csv("new/table.csv"), predictor.predict(smile)
    assert list(written) == list(returned)
    assert probabilities(written) == pytest.approx(probabilities(returned))


def test_bad_inputs_get_rows_messages_and_an_exit_status(
    fer_command, tmp_path, model_folder, smile
):
    (tmp_path / "in").mkdir()
    (tmp_path / "empty").mkdir()
    (tmp_path / "in/[red]\x1b.mp4").write_text("no video")
    (tmp_path / "in/notes.txt").write_text("not media")
    video(tmp_path / "in/wall.mp4", [scene()] * 2)
    shutil.copy(smile, "=smile.mp4")
    inputs = "in", "empty", os.fsdecode(b"gone\xff.mp4"), "=smile.mp4"
    status, said = fer_command("predict", model_folder, *inputs, "--clip", "--out", "table.csv")
    assert status == 3
    assert pd.read_csv("table.csv")[["source", "status"]].values.tolist() == [
        ["in/[red]\x1b.mp4", "unreadable"],
        ["in/wall.mp4", "no_face"],
        ["empty", "unreadable"],
        ["gone\\udcff.mp4", "unreadable"],
        ["'=smile.mp4", "ok"],
    ]
    assert "in/[red]\\x1b.mp4: damaged" in said
    assert "in/wall.mp4: no face" in said


def test_an_unclear_face_gets_its_cause_and_no_label(
    fer_command, tmp_path, model_folder, smile_frames
):
    dark = smile_frames[:20] // 12
    video(tmp_path / "dark.mp4", dark)
    status, said = fer_command(
        "predict", model_folder, "dark.mp4", "--out", "a.csv", "--plot", "a.svg"
    )
    assert status == 3
    assert "dark.mp4: unclear: the face is too dark" in said
    assert "unclear: the face is too dark" in (tmp_path / "a.svg").read_text()
    (row,) = pd.read_csv("a.csv").itertuples()
    assert (row.status, row.problem) == ("unclear", "the face is too dark")
    assert pd.isna([row.label, row.p_anger]).all()

    video(tmp_path / "dusk.mp4", [*smile_frames[:20], *dark])
    pictures = "--plot", "b.svg", "--video", "b.mp4"
    status, said = fer_command("predict", model_folder, "dusk.mp4", "--out", "b.csv", *pictures)
    assert status == 0
    assert pd.read_csv("b.csv")["status"].iloc[[0, -1]].tolist() == ["ok", "unclear"]
    assert "1 unclear: the face is too dark" in said
    assert "gray: unclear" in (tmp_path / "b.svg").read_text()


def test_a_folder_that_is_no_model_ends_with_one_line(fer_command, tmp_path, smile):
    status, _ = fer_command("predict", ".", smile, "--out", "table.csv")
    assert status == f"error: {tmp_path} is not a model folder: it has no model.json"
    assert not any(tmp_path.iterdir())


def test_both_commands_say_that_a_model_is_synthetic(fer_command, tmp_path, smile):
    save_untrained(tmp_path / "model", "sfcn", synthetic=True)
    for command in (
        ("predict", "model", smile, "--out", "a.json"),
        ("export", "model", "--onnx", "a.onnx"),
    ):
        status, said = fer_command(*command)
        assert status == 0
        assert "trained on synthetic faces" in said
