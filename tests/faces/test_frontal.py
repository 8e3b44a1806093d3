import numpy as np
import pandas as pd
import pytest

from fer.faces.dataset import flag_frontal
from fer.faces.pose import is_frontal
from fer.faces.settings import FrontalSettings
from tests.faces.heads import posed_head
from tests.runtime.entries import write_shards

TURNING = np.stack([posed_head(yaw, roll=40) for yaw in (-50, -30, 0, 30, 50)])


@pytest.mark.parametrize(
    ("method", "margin", "expected"),
    [
        ("eyes", 0, [0, 1, 1, 1, 0]),
        ("eyes", -0.3, [0, 0, 1, 0, 0]),
        ("eyes", 0.5, [1, 1, 1, 1, 1]),
        ("nose", 0, [1, 1, 1, 1, 1]),
    ],
)
def test_the_nose_must_lie_between_the_inner_eye_corners(method, margin, expected):
    assert is_frontal(TURNING, method, FrontalSettings(margin=margin)).tolist() == expected


def test_the_table_has_a_row_per_track_row(tmp_path):
    def arrays(*frames):
        rows = np.array(frames, np.int32)
        return {"frames": rows, "times_s": rows / 10, "points": TURNING[rows], "unclear": rows * 2}

    write_shards(tmp_path, {"b": arrays(0, 2), "a": arrays(1)})
    flag_frontal(tmp_path, "eyes", FrontalSettings(), tmp_path / "frontal.parquet")
    assert pd.read_parquet(tmp_path / "frontal.parquet").to_dict("list") == {
        "clip": ["b", "b", "a"],
        "frame": [0, 2, 1],
        "time_s": [0, 0.2, 0.1],
        "frontal": [False, True, True],
        "unclear": [0, 4, 2],
    }
