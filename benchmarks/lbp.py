"""Times LBP on 128 px frames beside scikit-image's, which samples a circle and not a square.

python -m benchmarks.lbp
"""

import timeit

import numpy as np
from skimage.feature import local_binary_pattern

from fer.features.lbp import lbp


def main() -> None:
    for count in 1, 15, 100:
        frames = np.random.default_rng(0).integers(256, size=(count, 128, 128), dtype=np.uint8)
        theirs, ours = (
            min(timeit.repeat(work, number=1, repeat=10)) / count * 1e6
            for work in (
                lambda frames=frames: [local_binary_pattern(frame, 8, 1) for frame in frames],
                lambda frames=frames: lbp(frames),
            )
        )
        print(f"{count:4} frames: {ours:4.0f} us each, against {theirs:5.0f}: {theirs / ours:.0f}x")


if __name__ == "__main__":
    main()
