from functools import partial
from itertools import pairwise, product

import numpy as np
import pytest

from fer.faces.track import Track
from fer.features import sampling


def test_regular_frames_are_the_papers():
    assert [sampling.regular(22, count) for count in (3, 5, 7)] == [
        [0, 11, 21],
        [0, 5, 11, 16, 21],
        [0, 4, 7, 11, 14, 18, 21],
    ]


def test_minimum_overlap_frames_are_the_papers():
    assert sampling.minimum_overlap(22, [3, 5, 7]) == [
        [0, 10, 19],
        [2, 7, 12, 16, 21],
        [1, 4, 8, 11, 14, 17, 20],
    ]


def test_a_derived_neutral_repeats_its_later_frames():
    assert sampling.minimum_overlap(3, [3, 5, 7, 9]) == [
        [0, 1, 2],
        [0, 1, 1, 2, 2],
        [0, 0, 1, 1, 2, 2, 2],
        [0, 0, 0, 1, 1, 1, 2, 2, 2],
    ]


@pytest.mark.parametrize(("branches", "starts"), [(1, [0]), (2, [0, 1]), (4, [0, 2, 1, 3])])
def test_any_number_of_branches_spans_the_clip(branches, starts):
    frames = sampling.minimum_overlap(100, [3, 5, 7, 9][:branches])
    assert [branch[0] for branch in frames] == starts
    assert [branch[-1] - branch[0] for branch in frames] == [100 - branches] * branches


def test_every_length_gives_ordered_frames_within_the_clip():
    for length, counts in product(range(1, 60), [[1], [7, 3], [3, 5, 7], [3, 5, 7, 9, 11]]):
        for count, frames in zip(counts, sampling.minimum_overlap(length, counts), strict=True):
            assert len(frames) == count
            assert 0 <= frames[0] <= frames[-1] < length
            assert all(a < b or (a == b and length < count) for a, b in pairwise(frames))


def filmed(times_s, frames=None):
    count = len(times_s)
    frames = np.arange(count) if frames is None else np.array(frames)
    return Track(frames, np.array(times_s), np.zeros((count, 4)), np.zeros((count, 68, 2)), [])


def test_segments_take_the_middle_frame_in_time():
    assert sampling.segments(filmed(np.arange(13) / 25), 3) == [2, 6, 10]
    assert sampling.segments(filmed([0]), 3) == [0, 0, 0]
    slowing = [0, 0.05, 0.1, 0.15, 0.2, 0.6, 1, 1.2]
    assert sampling.segments(filmed(slowing), 3) == [4, 5, 6]


def test_frames_in_which_the_face_is_hidden_take_no_time():
    frames = np.array([*range(6), *range(100, 107)])
    assert sampling.segments(filmed(frames / 25, frames), 3) == [2, 6, 10]


def test_random_segments_reach_every_frame_of_their_own_segment():
    rng = np.random.default_rng(0)
    drawn = np.array([sampling.segments(filmed(range(6)), 2, rng) for _ in range(100)])
    assert [set(column) for column in drawn.T] == [{0, 1, 2}, {3, 4, 5}]


def test_a_clip_of_22_frames_gives_the_papers():
    rows = sampling.multirate(filmed(np.arange(22) / 30), [3, 5, 7], avoids_overlap=True)
    assert rows == np.concatenate(sampling.minimum_overlap(22, [3, 5, 7])).tolist()


@pytest.mark.parametrize(
    "choose",
    [
        partial(sampling.segments, count=8),
        partial(sampling.multirate, counts=[3, 5, 7], avoids_overlap=True),
    ],
)
def test_the_same_instants_are_chosen_at_any_rate_and_tempo(choose):
    instants_s = np.array(choose(filmed(np.arange(3001) / 1000))) / 1000
    for frames_per_s in 10, 15, 30, 60:
        times_s = np.arange(3 * frames_per_s + 1) / frames_per_s
        rows = choose(filmed(times_s))
        assert times_s[rows] == pytest.approx(instants_s, abs=0.5 / frames_per_s + 0.001)
        assert choose(filmed(8 * times_s)) == rows


def random_sizes():
    """Clip lengths from 1 to 3,000, most of them short, each with a frame count."""
    rng = np.random.default_rng(0)
    return [(int(3000 ** rng.random()), int(rng.integers(1, 33))) for _ in range(300)]


def test_each_sampler_gives_that_many_frames_in_order_within_the_clip():
    for length, count in random_sizes():
        track = filmed(np.arange(length) / 25)
        for frames in sampling.segments(track, count), sampling.multirate(track, [count], True):
            assert len(frames) == count
            assert frames == sorted(frames)
            assert set(frames) <= set(range(length))


def test_regular_frames_are_evenly_spread_and_end_on_the_last():
    for length, count in random_sizes():
        frames = sampling.regular(length, count)
        assert frames[-1] == length - 1
        assert len(set(frames)) == min(length, count)
        if count > 1:
            assert frames[0] == 0
            assert np.ptp(np.diff(frames)) <= 1
            assert np.ptp(np.unique(frames, return_counts=True)[1]) <= 1


def test_branches_of_any_depths_keep_order_and_share_no_frame_of_a_long_clip():
    rng = np.random.default_rng(1)
    for length, _ in random_sizes():
        counts = rng.integers(1, 16, rng.integers(1, 6)).tolist()
        branches = sampling.minimum_overlap(length, counts)
        for count, frames in zip(counts, branches, strict=True):
            assert frames == sorted(frames)
            assert (len(frames), len(set(frames))) == (count, min(length, count))
            assert set(frames) <= set(range(length))
        if length >= 2 * sum(counts):
            assert len(set().union(*branches)) == sum(counts)
