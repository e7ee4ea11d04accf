"""The solutions agree with the package, other right answers pass, and shortcuts fail."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

import lecturekit as lk
from lecturekit.inference.hamiltonian.steps import Point, u_turn
from lecturekit.lectures import hamiltonian as hm
from lecturekit.lectures.hamiltonian.exercises import dynamics, lab, targets
from tests.lectures.answers import assert_accepted, assert_refused, each
from tests.lectures.quotes import Quotes

says = Quotes(8)


def test_energy_errors():
    banana, x, v = hm.PLANES["banana"], np.array([0.5, 1.0]), np.array([-1.0, 0.3])
    found = dynamics.energy_errors(x, v, 0.1, 9, banana, banana.gradient)
    assert found == pytest.approx(hm.simulate(banana, x, v, 0.1, 9).errors[1:])
    assert dynamics.energy_errors(*dynamics.EXERCISES[0].cases()[0]) == [-3 / 32]


@pytest.mark.parametrize("s", [0.5, 1.39, 1.41])
def test_the_leapfrog_matrix(s):
    matrix, a = dynamics.leapfrog_matrix(s, 0.7), s**2 / (2 * 0.7**2)
    assert says("with shape (2, 2)") == list(matrix.shape)
    path = hm.simulate(hm.Normal(np.eye(1) / 0.7**2), [1.0], [2.0], s, 1)
    assert matrix @ [1, 2] == pytest.approx(np.r_[path.x[1], path.v[1]])
    assert matrix.ravel() == pytest.approx([1 - a, s, -s / 0.7**2 * (1 - a / 2), 1 - a])
    assert (abs(np.linalg.eigvals(matrix)).max() > 1 + 1e-9) == (s > 2 * 0.7)


def test_the_first_u_turn_is_the_packages():
    for momenta in np.random.default_rng(0).normal(0.5, 1, (30, 6, 2)):
        points = [Point(v, 0, v, v, 0) for v in momenta]
        turned = [
            u_turn(rho, points[0], p) for rho, p in zip(momenta.cumsum(0), points, strict=True)
        ]
        assert dynamics.first_u_turn(momenta) == [*turned, True].index(True)


def test_the_log_scale_keeps_the_total_probability():
    target, grid = lk.targets.gamma(3), np.linspace(-12, 5, 500)
    pairs = [targets.on_log_scale(u[None], target, target.gradient) for u in grid]
    log_p, slope = np.array(pairs)[..., 0].T
    assert np.trapezoid(np.exp(log_p), grid) == pytest.approx(1)
    assert np.gradient(log_p, grid)[1:-1] == pytest.approx(slope[1:-1], abs=0.05)


def test_the_evidence_is_the_packages():
    run = lk.smc(lambda x: -50 * (x - 1) ** 2, norm(), 300, vectorized=True, rng=0)
    rows = np.array([stage.log_likelihoods for stage in run.stages[:-1]])
    assert targets.tempered_evidence(run.temperatures, rows) == pytest.approx(run.log_normalizer)


def test_the_mass_matrix_is_a_change_of_variables():
    A, u, v = np.array([[2, 0.3], [-1, 0.5]]), np.array([0.4, -1.0]), np.array([1.0, 0.2])
    path = hm.simulate(hm.Normal(np.eye(2)), u, v, 0.3, 7)
    gradient = hm.Normal(np.linalg.inv(A @ A.T)).gradient
    end = lab.leapfrog_with_mass(A @ u, v, gradient, A, 0.3, 7)
    assert np.hstack(end) == pytest.approx(np.r_[A @ path.x[-1], path.v[-1]])


def merged_half_steps(theta, v, gradient, A, s, steps):
    v = v + s / 2 * gradient(theta) @ A
    for step in range(steps):
        theta = theta + A @ (s * v)
        v = v + (s if step < steps - 1 else s / 2) * gradient(theta) @ A
    return [theta, v]


def chain_with(accepts):
    def chain(log_target, move, theta, momenta, uniforms):
        draws = []
        for t in range(len(momenta)):
            new, v = move(theta, momenta[t])
            gain = log_target(new) - log_target(theta) + (sum(momenta[t] ** 2) - sum(v**2)) / 2
            theta = new if accepts(uniforms[t], gain) else theta
            draws.append(list(theta))
        return draws

    return chain


@each(
    ("leapfrog_with_mass", merged_half_steps),
    ("hamiltonian_chain", chain_with(lambda u, gain: u < np.exp(gain))),
    ("hmc_acceptance", lambda x, v, y, w, f: min(1, np.exp(f(y) - f(x) + (v @ v - w @ w) / 2))),
    ("on_log_scale", lambda u, f, g: [f(np.exp(u)) + sum(u), 1 + np.exp(u) * g(np.exp(u))]),
    ("tempered_evidence", lambda b, L: sum(logsumexp(np.diff(b) * L.T, 0, 1 / L.shape[1]))),
)
def test_a_right_answer_is_accepted(row):
    assert_accepted(*row)


@each(
    ("hamiltonian_chain", chain_with(lambda u, gain: u < min(1, np.exp(gain))), "NaN"),
    ("hamiltonian_chain", chain_with(lambda u, gain: gain > 0)),
    ("on_log_scale", lambda u, f, g: (f(np.exp(u)) + u.mean(), 1 + np.exp(u) * g(np.exp(u)))),
    ("hamiltonian_chain", lambda *a: [a[2], *lab.hamiltonian_chain(*a)[:-1]], "before each step"),
    (
        "hmc_acceptance",
        lambda x, v, y, w, f: min(1, np.exp(f(y) - w @ w / 2) / np.exp(f(x) - v @ v / 2)),
        "underflow",
    ),
    ("gradient_error", lambda *_: 0.0),
    ("hmc_acceptance", lambda *_: 1.0),
)
def test_a_shortcut_is_refused(row):
    assert_refused(*row)
