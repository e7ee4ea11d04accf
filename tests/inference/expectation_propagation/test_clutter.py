import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from lecturekit.inference.expectation_propagation.clutter import Clutter

GRID = np.linspace(-80, 80, 16_001)


def points(seed, n):
    rng = np.random.default_rng(seed)
    return np.where(rng.random(n) < 0.5, rng.normal(2, 1, n), rng.normal(0, np.sqrt(10), n))


def quadrature(x, mean=0, variance=100):
    f = (stats.norm.pdf(x, GRID[:, None]) + stats.norm.pdf(x, 0, np.sqrt(10))) / 2
    log_p = stats.norm.logpdf(GRID, mean, np.sqrt(variance)) + np.log(f).sum(axis=1)
    p = special.softmax(log_p)
    return p @ GRID, p @ (GRID - p @ GRID) ** 2, special.logsumexp(log_p, b=0.01)


def test_each_update_of_the_filter_matches_moments():
    x = points(0, 6)
    found = Clutter(x).assumed_density_filter()
    for point, u in zip(x, found.updates, strict=True):
        exact = quadrature([point], u.cavity.mean, u.cavity.variance)
        assert_allclose([u.q.mean[0], u.q.variance, u.log_Z], exact, atol=1e-6)
    assert found.log_evidence == pytest.approx(sum(u.log_Z for u in found.updates))


@pytest.mark.parametrize("seed", range(4))
def test_ep_is_near_the_posterior_in_any_order(seed):
    x = points(seed, 100)
    mean, variance, log_evidence = quadrature(x)
    for order, damping in (x, 0), (x[::-1], 0.3):
        fit = Clutter(order).expectation_propagation(damping=damping)
        assert fit.status == "converged"
        assert fit.params.mean[0] == pytest.approx(mean, abs=0.01 * np.sqrt(variance))
        assert fit.params.variance == pytest.approx(variance, rel=0.02)
        assert fit.params.log_evidence == pytest.approx(log_evidence, abs=0.01)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_without_clutter_it_is_exact(offset):
    x = np.random.default_rng(0).normal(size=(5, 2))
    fit = Clutter(x + offset, share=0, prior_variance=1e30).expectation_propagation()
    assert fit.status == "converged"
    assert_allclose(fit.params.mean - offset, x.mean(axis=0), atol=1e-5)
    exact = stats.norm.logpdf(x - x.mean(axis=0)).sum() - np.log(5e30)
    assert fit.params.log_evidence == pytest.approx(exact, abs=1e-4)


def test_a_run_that_does_not_settle_says_so():
    fit = Clutter([-4, -4.2, 4, 4.1, 8]).expectation_propagation()
    assert fit.status in ("max_iter", "stalled")
    assert "damping" in fit.message


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="share is a probability"):
        Clutter([1], share=50)
    with pytest.raises(ValueError, match="damping must be below 1"):
        Clutter([1]).expectation_propagation(damping=1)
