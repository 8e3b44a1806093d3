"""Counts the tracker's mistakes on scenes made from real people.

python -m benchmarks.tracking path/to/data

The folder holds `javanese` and `london`. The thresholds were set on Javanese actors 1-4 and the
first half of London's people, which `--tuning` selects. The default is everybody else.
"""

import itertools
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
import typer

from fer.faces.settings import AlignSettings
from fer.faces.tracker import Face, Tracker
from fer.media.clips import Clip, read_frames
from fer.media.frame import Frame

type Take = list[np.ndarray]  # at 30 frames/s


def track(pictures: Iterable[np.ndarray], frames_per_s: float = 30) -> list[list[Face]]:
    tracker = Tracker(AlignSettings())
    return [tracker.update(Frame(n, n / frames_per_s, rgb)) for n, rgb in enumerate(pictures)]


def id_count(pictures: Iterable[np.ndarray], frames_per_s: float = 30) -> int:
    return len({face.id for faces in track(pictures, frames_per_s) for face in faces})


def resized(rgb: np.ndarray, factor: float) -> np.ndarray:
    interpolation = cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    return cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=interpolation)


def pasted(portrait: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    small = resized(portrait, rng.uniform(0.3, 1.2))
    canvas = np.full((1080, 1920, 3), 170, np.uint8)
    y, x = (rng.integers(length - len(small)) for length in canvas.shape[:2])
    canvas[y : y + len(small), x : x + len(small)] = small
    return canvas


def grid(portraits: list[np.ndarray]) -> np.ndarray:
    """Five by five, at 540p."""
    small = [cv2.resize(rgb, (104, 104), interpolation=cv2.INTER_AREA) for rgb in portraits]
    tiles = [np.pad(rgb, ((0, 0), (42, 42), (0, 0)), "edge") for rgb in small]
    tiles = [np.pad(rgb, ((2, 2), (2, 2), (0, 0))) for rgb in tiles]
    return np.vstack([np.hstack(tiles[row : row + 5]) for row in range(0, 25, 5)])


def behind_a_board(take: Take) -> Iterator[np.ndarray]:
    """At 10 frames/s: a board slides in, stays for 4 s, and slides out at the take's end."""
    edges = [0, 0, 0.25, 0.5, 0.75, *[1] * 40, 0.75, 0.5, 0.25, 0, 0]
    for rgb, edge in zip(take[:15:3] + take[:1] * 40 + take[-15::3], edges, strict=True):
        rgb = rgb.copy()
        rgb[:, : int(edge * rgb.shape[1])] = (70, 90, 120)
        yield rgb


def tally(name: str, counts: Iterable[int]) -> None:
    print(f"{name}: {dict(sorted(Counter(counts).items()))}", flush=True)


def main(data: Path, tuning: bool = False) -> None:
    def read(path: Path) -> Take:
        return [frame.rgb for frame in read_frames(Clip(path)) if frame.rgb.mean() > 20]

    files = sorted((data / "london" / "images").iterdir())
    stills = [read(path)[0] for path in (files[:50] if tuning else files[50:])]
    clips = data / "javanese" / "clips"
    actors = "1234" if tuning else "6789"
    takes = [[read(path) for path in sorted(clips.glob(f"0{n}-*"))[::5]] for n in actors]
    every = list(itertools.chain(*takes))
    rng = np.random.default_rng(0)

    for name, work in ("clips", every[::2]), ("stills", [[rgb] for rgb in stills]):
        start = time.process_time()
        frames = sum(len(track(pictures)) for pictures in work)
        print(f"{name}: {(time.process_time() - start) / frames * 1000:.2f} ms of CPU a frame")

    print("Below, {found: in how many scenes}.")
    tally("faces in a large portrait", (id_count([resized(rgb, 3)]) for rgb in stills))
    tally("faces in a pasted portrait", (id_count([pasted(rgb, rng)]) for rgb in stills * 3))
    grids = [grid([stills[n] for n in rng.permutation(len(stills))[:25]]) for _ in range(6)]
    tally("faces in a grid of 25", (id_count([rgb]) for rgb in grids))
    tally("ids in a video that opens on one", (id_count([g * 0] + [g] * 8, 10) for g in grids[:2]))
    pairs = [(a[n], b[n + 2]) for a, b in itertools.permutations(takes, 2) for n in range(3)]
    for step in 1, 3:
        cuts = (first[15:33:step] + second[15:24:step] for first, second in pairs)
        tally(f"ids in a cut, {30 // step} frames/s", (id_count(cut, 30 / step) for cut in cuts))
    cuts = ([first] * 2 + [second] * 2 for first, second in zip(stills, stills[2:], strict=False))
    tally("ids in a cut between portraits", map(id_count, cuts))
    tally("ids in a take, 10 frames/s", (id_count(take[::3], 10) for take in every))
    blanked = (take[:15:3] + [take[0] * 0 + 150] * 40 + take[-15::3] for take in every)
    tally("ids around 4 s of gray", (id_count(pictures, 10) for pictures in blanked))
    tally("ids around 4 s behind a board", (id_count(behind_a_board(take), 10) for take in every))
    for factor in 0.5, 1.5:
        changed = (take[:6] + [resized(rgb, factor) for rgb in take[6:12]] for take in every)
        tally(f"ids as the picture grows {factor} times", map(id_count, changed))


if __name__ == "__main__":
    typer.run(main)
