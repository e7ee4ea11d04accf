"""Stereo against true disparities, and its rows against enumeration."""

import itertools

import numpy as np
import pytest

import lecturekit as lk
from benchmarks.random_fields import generated_pair, share_wrong
from lecturekit.inference.stereo import steps


def shifted(d, h=30, w=60):
    scene = np.random.default_rng(0).integers(256, size=(h, w + d), dtype=np.uint8)
    return scene[:, :w], scene[:, d:]


def test_the_motorcycle_improves_from_pixels_to_rows_to_the_grid():
    left, right, truth = lk.data.stereo_pair()
    assert left.shape == right.shape == (*truth.shape, 3) == (250, 370, 3)
    found = lk.stereo(left, right, 31)
    grid, rows, pixels = (
        share_wrong(d, truth) for d in (found.disparity, found.by_row, found.by_pixel)
    )
    assert grid < min(rows, 0.085) and rows < pixels / 2
    assert np.array_equal(found.by_pixel, found.costs.argmin(axis=2))
    assert found.problems == []


@pytest.mark.parametrize("names", [("chelsea", "brick"), ("coins", "coffee")])
def test_generated_pairs_with_noise_and_unequal_exposure(names):
    left, right, truth = generated_pair(*names)
    found = lk.stereo(left, right, 31)
    assert share_wrong(found.disparity, truth) < 0.05
    assert found.problems == []


@pytest.mark.parametrize("d", [0, 3, 7])
def test_a_shift_is_found_up_to_and_including_the_largest(d):
    assert (lk.stereo(*shifted(d), 7).disparity[:, d + 2 :] == d).all()


def test_each_pixel_of_a_row_takes_its_disparity_in_a_best_chain():
    left, right = np.random.default_rng(0).random((2, 20, 7))
    found, J = lk.stereo(left, right, 3), steps.jump_penalties(left).across.round()
    chains = np.array(list(itertools.product(range(4), repeat=7)))
    differences = np.abs(np.diff(chains))
    for costs, jumps, d in zip(found.costs.astype(int), J, found.by_row, strict=True):
        penalties = (differences == 1) * steps.STEP + (differences > 1) * jumps
        totals = costs[np.arange(7), chains].sum(axis=1) + penalties.sum(axis=1)
        assert (chains[totals == totals.min()] == d).any(axis=0).all()


def test_the_format_and_the_units_do_not_matter():
    left, right = shifted(4)
    expected = lk.stereo(left, right, 9).disparity
    for convert in [
        lambda x: x.astype(float),
        lambda x: 1e-9 * x,
        lambda x: np.dstack([x, x, x]),
        lambda x: np.dstack([x, x, x, np.full_like(x, 255)]),
    ]:
        assert np.array_equal(lk.stereo(convert(left), convert(right), 9).disparity, expected)


def test_a_pair_that_does_not_match_says_so():
    left, right, _ = lk.data.stereo_pair()
    for pair in [(right, left, 31), (left, np.roll(right, 4, axis=0), 31), (left, right, 10)]:
        assert "match poorly" in repr(lk.stereo(*pair))


def test_bad_input_is_named():
    left, right = shifted(2)
    for arguments, message in [
        ((left, right[1:], 5), "30×60 pixels and right has 29×60"),
        ((left, right, 60), "less than the width"),
        ((left, right, 0), "at least 1"),
        ((left, np.ones((30, 60, 3)), 5), "right is one flat colour"),
    ]:
        with pytest.raises(ValueError, match=message):
            lk.stereo(*arguments)
