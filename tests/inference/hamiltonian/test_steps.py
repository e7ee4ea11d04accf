"""The equations of NUTS, on targets whose answers are known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import lecturekit as lk
from lecturekit.inference.hamiltonian import steps
from lecturekit.inference.hamiltonian.mass import mass_factor

banana = lk.targets.banana()


def step_from(target, x, s, rng, **options):
    return steps.nuts_step(target, s, steps.state_at(target, np.array(x, float)), rng, **options)


def invariance_p_value():
    """Exact draws stay exact, even with a step so large that the weights matter."""
    rng, target = np.random.default_rng(0), lk.targets.normal(2)
    x = rng.normal(size=(3000, 2))
    for _ in range(2):
        x = np.array([step_from(target, point, 1.3, rng)[0].x for point in x])
    return stats.kstest((x**2).sum(axis=1), stats.chi2(2).cdf).pvalue


def test_a_step_leaves_the_target_unchanged():
    assert invariance_p_value() > 1e-3


def test_it_does_not_if_the_weights_ignore_the_momentum(monkeypatch):
    monkeypatch.setattr(steps, "energy", lambda log_p, v: -log_p)
    assert invariance_p_value() < 1e-6


def test_each_point_of_a_trajectory_would_have_built_the_same_one():
    """Detailed balance needs this: no part of a kept tree turns, whichever way it is read."""
    rng = np.random.default_rng(0)

    def rebuilt(points):
        if len(points) == 1:
            return steps.Tree(points, points[0], 0.0, points[0].v)
        halves = rebuilt(points[: len(points) // 2]), rebuilt(points[len(points) // 2 :])
        assert not any(half.turned for half in halves)
        return steps.join(*halves, points[0])

    for _ in range(100):
        tree = step_from(banana, rng.normal(size=2), 0.1, rng)[1].tree
        assert rebuilt(tree.points).turned == rebuilt(tree.points[::-1]).turned == tree.turned


def test_the_tree_doubles_along_one_leapfrog_path():
    rng = np.random.default_rng(0)
    for _ in range(20):
        state, transition = step_from(banana, [0.5, 0], 0.05, rng)
        sizes = [len(new.points) for new in transition.doublings]
        assert sizes[:-1] == [2**depth for depth in range(len(sizes) - 1)]
        first, *rest = transition.tree.points
        assert any(state is point for point in [first, *rest])
        s = 0.05 * np.sign((rest[0].x - first.x) @ (first.v + rest[0].v))
        for point in rest:
            first = steps.leap(banana, first, s)
            assert_allclose(first.x, point.x, atol=1e-9)


@pytest.mark.parametrize("s", [0.1, 0.2, 0.4, 0.8])
def test_a_tree_that_closes_an_orbit_stops(s):
    """2^k steps of these sizes just pass 2π, where the two ends alone show no turn."""
    rng, target = np.random.default_rng(0), lk.targets.normal(200)
    trees = [step_from(target, rng.normal(size=200), s * 1.06, rng)[1].tree for _ in range(20)]
    assert max(len(tree.points) for tree in trees) * s < 7


def test_a_step_too_large_diverges_and_a_tiny_one_reaches_the_depth_limit():
    rng = np.random.default_rng(0)
    state, transition = step_from(banana, [1, 1], 50, rng)
    assert transition.doublings[-1].diverged and state is transition.start
    assert steps.acceptance(transition) == 0
    assert len(step_from(banana, [1, 1], 1e-4, rng, max_depth=5)[1].tree.points) == 32


@pytest.mark.parametrize("first", [-5, 0, 3])
def test_dual_averaging_finds_the_step_with_the_wanted_acceptance(first):
    size = steps.StepSize(first, first, first)
    for _ in range(3000):
        size = steps.dual_averaging(size, 0.8 - np.exp(-np.exp(size.log_s)))
    assert np.exp(-np.exp(size.log_s_bar)) == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize(
    ("change", "a", "b"),
    [(steps.half_line, 2, 1), (steps.half_line, 2, -1), (steps.interval, -1, 3)],
)
def test_a_change_of_variables_gives_its_own_derivatives(change, a, b):
    u = np.linspace(-5, 5, 11)
    (_, J, log_J, slope), ahead, behind = (change(u + h, a, b) for h in (0, 1e-5, -1e-5))
    assert_allclose(J, (ahead[0] - behind[0]) / 2e-5, rtol=1e-6)
    assert_allclose(log_J, np.log(np.abs(J)), atol=1e-12)
    assert_allclose(slope, (ahead[2] - behind[2]) / 2e-5, atol=1e-6)


@pytest.mark.parametrize(("d", "rho", "ndim"), [(2, 0, 1), (40, 0, 1), (2, 0.9, 2), (40, 0.5, 2)])
def test_the_mass_matrix_is_dense_only_where_there_is_correlation(d, rho, ndim):
    scales = np.geomspace(1e-3, 1e3, d)
    correlation = (1 - rho) * np.eye(d) + rho
    z = np.random.default_rng(0).multivariate_normal(np.zeros(d), correlation, 300)
    A = mass_factor(z * scales, -z @ np.linalg.inv(correlation) / scales, np.ones(d))
    assert A.ndim == ndim
    A = A if ndim == 2 else np.diag(A)
    assert_allclose(A @ A.T / np.outer(scales, scales), correlation, atol=0.02)
