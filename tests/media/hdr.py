"""An ordinary picture as an HDR signal, with its white at 203 nits (ITU-R BT.2408)."""

import numpy as np

PQ, HLG = 16, 18
BT709_TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]


def as_hdr(rgb, transfer):
    nits = 203 * (rgb / 255) ** 2.4 @ np.transpose(BT709_TO_BT2020) + 1e-9
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000)[..., None] ** (-1 / 6)
        upper = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return (signal * 65535).round().astype(np.uint16)
