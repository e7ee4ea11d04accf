import numpy as np
import pytest
from matplotlib.figure import Figure

import lecturekit as lk

DRAWS = np.random.default_rng(0).normal(size=(3, 50, 2))


def test_trace_draws_each_chain_of_each_parameter():
    axes = Figure().subplots(2)
    lk.plot.trace(axes, {"$mu": DRAWS})
    np.testing.assert_array_equal([line.get_ydata() for line in axes[1].lines], DRAWS[..., 1])
    assert axes[1].get_ylabel() == "$mu[1]"
    with pytest.raises(ValueError, match="draws has 1"):
        lk.plot.trace(axes, DRAWS[..., 0])


def test_autocorrelation_is_the_measured_one():
    ax = Figure().subplots()
    lk.plot.autocorrelation(ax, DRAWS, max_lag=9)
    np.testing.assert_allclose(ax.lines[-1].get_ydata(), lk.autocorrelation(DRAWS, 9)[:, 0])


def test_pairs_puts_each_pair_below_the_diagonal():
    axes = Figure().subplots(2, 2)
    lk.plot.pairs(axes, DRAWS, ["a", "b"])
    np.testing.assert_array_equal(axes[1, 0].lines[0].get_xydata(), DRAWS.reshape(-1, 2))
    assert (axes[1, 0].get_xlabel(), axes[1, 0].get_ylabel()) == ("a", "b")
