"""The answers to the pen-and-paper problems of lecture 8, found another way."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import beta, norm

from lecturekit.lectures import hamiltonian as hm
from tests.lectures.quotes import Quotes

says = Quotes(8)
NORMAL = hm.Normal(np.eye(1))


@pytest.mark.parametrize("time", [0.7, np.pi / 2, np.pi])
def test_exact_motion_is_a_rotation(time):
    end = hm.simulate(NORMAL, [0.8], [-1.3], time / 1000, 1000).x[-1, 0]
    assert end == pytest.approx(0.8 * np.cos(time) - 1.3 * np.sin(time), abs=1e-5)


@pytest.mark.parametrize("s", [0.3, 1.9, 2.1])
def test_leapfrog_conserves_a_nearby_energy(s):
    path = hm.simulate(NORMAL, [0.8], [-1.3], s, 15)
    x, v = path.x[:, 0], path.v[:, 0]
    assert np.ptp(v**2 + (1 - s**2 / 4) * x**2) < 1e-6
    assert path.errors == pytest.approx(s**2 * (x**2 - x[0] ** 2) / 8)
    assert path.diverged == (s > 2)


def test_the_log_odds_of_a_beta():
    def mean(jacobian):
        u = np.linspace(-40, 40, 8001)
        x = expit(u)
        return np.average(x, weights=x**2 * (1 - x) * np.gradient(x, u) ** jacobian)

    assert says("which is Beta(3, 2)") == says("follows Beta(3, 2)") == [3, 2]
    assert mean(1) == pytest.approx(beta(3, 2).mean()) == 3 / 5
    assert mean(0) == pytest.approx(beta(*says("gives Beta(2, 1)")).mean()) == 2 / 3
    x = expit([0.3 - 1e-6, 0.3 + 1e-6])
    assert np.diff(3 * np.log(x) + 2 * np.log(1 - x)) / 2e-6 == pytest.approx(3 - 5 * expit(0.3))


def test_the_stages_of_a_normal():
    c, d = map(float, says("$c=99$ and $d=10$"))
    x = np.linspace(-9, 9, 2001)
    prior = norm.pdf(x)

    def normaliser(b):
        return np.trapezoid(prior * np.exp(-b * c * x**2 / 2), x) ** d

    def share(old, new):
        return normaliser(new) ** 2 / (normaliser(old) * normaliser(2 * new - old))

    assert normaliser(0.3) == pytest.approx((1 + 0.3 * c) ** (-d / 2))
    assert says(r"$g=100$, which gives $3\times10^{-9}$") == [1 + c, share(0, 1)]
    betas = [0.0]
    while betas[-1] < 1:
        betas.append(brentq(lambda new: share(betas[-1], new) - 0.5, betas[-1], betas[-1] + 1))
    g = 1 + c * betas[1]
    assert says("gives $g=1.56$") == [g]
    assert says(r"a factor of 100, and $\log100/\log1.56=10.3$, so 11 stages") == [
        *[1 + c, 1 + c, g],
        *[np.log(1 + c) / np.log(g), len(betas) - 1],
    ]
