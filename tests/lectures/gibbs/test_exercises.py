"""Right answers pass however they are built, and shortcuts fail."""

from functools import partial

import numpy as np
from scipy import stats
from scipy.special import expit, softmax

from lecturekit.course.checks.exercises import chance_of_refusal
from lecturekit.lectures.by_name import find
from lecturekit.lectures.gibbs import exercises as ex
from tests.lectures.answers import assert_accepted, assert_refused, each
from tests.lectures.quotes import Quotes

says = Quotes(6)


def by_precision(rho, x2, sd1, sd2):
    precision = np.linalg.inv([[sd1**2, rho * sd1 * sd2], [rho * sd1 * sd2, sd2**2]])
    return -precision[0, 1] / precision[0, 0] * x2, 1 / precision[0, 0]


def scan(rho, sweeps, rng, start=(0.0, 0.0), store=np.copy):
    x, draws = np.array(start), []
    for noise in stats.norm(0, np.sqrt(1 - rho**2)).rvs((2, sweeps), random_state=rng).T:
        for j in (0, 1):
            x[j] = rho * x[1 - j] + noise[j]
        draws.append(store(x))
    return draws


def scan_in_integers(rho, sweeps, rng):
    x, draws = np.array([0, 0]), []
    for _ in range(sweeps):
        for j in (0, 1):
            x[j] = rng.normal(rho * x[1 - j], np.sqrt(1 - rho**2))
        draws.append(x.copy())
    return draws


def independent_draws(rho, sweeps, rng):
    return rng.multivariate_normal([0, 0], [[1, rho], [rho, 1]], sweeps)


def conditionals(x, mu, v, m, w, a, b):
    n = x.size
    mean = np.average([m, x.mean()], weights=[v, n * w])
    return [mean, v * w / (v + n * w), a + n / 2, b + n * (x.var() + (x.mean() - mu) ** 2) / 2]


def log_likelihoods(x, before, after, constant=0.0):
    first, second = (np.log(stats.poisson.pmf(x, rate) + constant) for rate in (before, after))
    return np.array([first[:c].sum() + second[c:].sum() for c in range(1, len(x))])


def change_point(x, sweeps, rng, slip="", prior_shape=1):
    """Draws c first, by the Gumbel maximum, and from a start at the edge."""
    state, draws, n = np.array([1.0, x.mean(), x.mean()]), [], len(x)
    totals, frames = np.cumsum(x)[:-1], np.arange(1, n)
    for noise in rng.gumbel(size=(sweeps, n - 1)):
        old, before, after = state.tolist()
        state[0] = 1 + np.argmax(
            totals * np.log(before / after) - frames * (before - after) + noise
        )
        c = int(old if slip == "stale" else state[0])
        state[1] = rng.standard_gamma(prior_shape + totals[c - 1]) / (1 + c)
        state[2] = rng.standard_gamma(prior_shape + x[c:].sum()) / (1 + n - c)
        draws.append(state if slip == "no copy" else state.copy())
    return np.array(draws, int if slip == "integers" else float).T


def without_last_frame(x, sweeps, rng):
    return change_point(x[:-1], sweeps, rng)


@each(
    ("gaussian_conditional", by_precision),
    ("gibbs_scan", scan),
    ("spin_conditional", lambda J, s, h: (1 + np.tanh(h + J * s)) / 2),
    ("spin_conditional", lambda J, s, h: softmax([h + J * s, -h - J * s])[0]),
    ("normal_conditionals", conditionals),
    ("change_point_conditional", lambda *case: softmax(log_likelihoods(*case))),
    ("change_point_gibbs", change_point),
)
def test_a_right_answer_is_accepted(row):
    assert_accepted(*row)


@each(
    ("gaussian_conditional", lambda rho, *rest: ex.gaussian_conditional(abs(rho), *rest)),
    ("gaussian_conditional", lambda rho, *rest: ex.gaussian_conditional(min(rho, 0.999), *rest)),
    ("gibbs_scan", partial(scan, store=np.asarray), "append a copy"),
    ("gibbs_scan", scan_in_integers, "whole numbers"),
    ("gibbs_scan", independent_draws, "independent draws"),
    ("gibbs_scan", partial(scan, start=(1.0, 1.0))),
    ("gibbs_scan", lambda rho, sweeps, rng: scan(0.8, sweeps, rng)),
    ("gibbs_scan", lambda rho, sweeps, rng: scan(rho, sweeps, rng)[1:]),
    ("spin_conditional", lambda J, s, h: expit(np.clip(2 * (h + J * s), -10, 10))),
    ("spin_conditional", lambda J, s, h: expit(2 * (h + abs(J) * s))),
    (
        "normal_conditionals",
        lambda x, mu, v, m, w, a, b: conditionals(x, mu, v, m, w**2, a, b),
        "squared w",
    ),
    (
        "normal_conditionals",
        lambda x, mu, v, m, w, a, b: conditionals(x, mu, v, m, w, a - len(x) % 2 / 2, b),
    ),
    ("change_point_conditional", lambda *case: softmax(log_likelihoods(*case, constant=1e-12))),
    ("change_point_conditional", lambda *case: softmax(log_likelihoods(*case).clip(-700))),
    ("change_point_conditional", lambda x, a, b: softmax(log_likelihoods(x, max(a, b), min(a, b)))),
    ("change_point_gibbs", partial(change_point, slip="stale"), "newest values"),
    ("change_point_gibbs", partial(change_point, slip="no copy"), "append a copy"),
    ("change_point_gibbs", partial(change_point, slip="integers")),
    ("change_point_gibbs", partial(change_point, prior_shape=0), "out of the shapes"),
    ("change_point_gibbs", without_last_frame),
)
def test_a_shortcut_is_refused(row):
    assert_refused(*row)


def test_the_text_says_how_many_sweeps_the_check_runs():
    sweeps = sum(case[1] for case in find("change_point_gibbs").cases())
    assert says("The check runs 14,000 sweeps") == [sweeps]


def test_another_order_of_draws_is_seldom_refused():
    assert chance_of_refusal(find("change_point_gibbs"), change_point) < 1e-3
