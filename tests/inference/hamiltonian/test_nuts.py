"""`nuts` gives right draws."""

import math

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from scipy import stats

import lecturekit as lk
from benchmarks.hamiltonian import EFFECTS, ERRORS, centred_schools, schools
from lecturekit.inference.hamiltonian import bounds, steps


def largest_z(draws, mean, sd):
    """How many Monte Carlo errors the means and the variances are off."""
    z = (draws - mean) / sd
    moments = np.concatenate([z, z**2 - 1], axis=-1)
    return np.max(np.abs(moments.mean(axis=(0, 1))) / lk.mcse(moments))


@pytest.mark.parametrize("distance", [0, 1e4])
def test_a_hundred_dimensions_with_scales_a_million_apart(distance):
    sd = np.geomspace(1e-3, 1e3, 100)
    run = lk.nuts(
        lambda x: -0.5 * np.sum(((x - distance) / sd) ** 2),
        np.zeros(100),
        500,
        gradient=lambda x: (distance - x) / sd**2,
        chains=2,
        rng=0,
    )
    assert largest_z(run.draws, distance, sd) < 5
    assert run.leapfrog_steps.mean() < 16 and run.divergences == 0
    assert [mass.shape for mass in run.inverse_masses] == [(100,), (100,)]


@pytest.mark.parametrize("given", [True, False])
def test_a_regression_on_calendar_years_gets_a_dense_mass_matrix(given):
    X = np.c_[np.ones(60), np.arange(1960, 2020)]
    y = X @ [-30, 0.02] + np.random.default_rng(0).normal(size=60)

    def log_p(p):
        r = (y - X @ p["beta"]) / p["sd"]
        return -61 * np.log(p["sd"]) - r @ r / 2

    def gradient(p):
        r = (y - X @ p["beta"]) / p["sd"]
        return {"sd": (r @ r - 61) / p["sd"], "beta": r @ X / p["sd"]}

    options = {"bounds": {"sd": (0, None)}, "chains": 2, "warmup": 300, "rng": 0}
    start = {"beta": [0, 0], "sd": 1}
    run = lk.nuts(log_p, start, 500, gradient=gradient if given else None, **options)
    best, (squares,), *_ = np.linalg.lstsq(X, y)
    sd = np.sqrt(np.linalg.inv(X.T @ X).diagonal() * squares / 56)  # Student's t, with 58 dof
    assert largest_z(run.draws["beta"], best, sd) < 4
    assert run.leapfrog_steps.mean() < 8 and run.inverse_masses[0].shape == (3, 3)


@pytest.mark.parametrize("given", [True, False])
def test_bounded_parameters_follow_their_exact_distributions(given):
    exact = [stats.gamma(0.5), stats.beta(0.5, 2, -1, 4), stats.uniform(5, 1), stats.expon()]

    def log_p(x):
        assert x[0] > 0 and -1 < x[1] < 3 and 5 < x[2] < 6 and x[3] < 2
        return -math.log(x[0] * (x[1] + 1)) / 2 - x[0] + math.log(3 - x[1]) + x[3]

    def gradient(x):
        return [-0.5 / x[0] - 1, -0.5 / (x[1] + 1) - 1 / (3 - x[1]), 0, 1]

    limits = [(0, None), (-1, 3), (5, 6), (None, 2)]
    options = {"bounds": limits, "chains": 2, "warmup": 200, "rng": 0}
    x = lk.nuts(log_p, [1, 0, 5.5, 0], 800, gradient=gradient if given else None, **options).draws
    x = x * [1, 1, 1, -1] + [0, 0, 0, 2]
    uniforms = np.stack([one.cdf(x[..., j]) for j, one in enumerate(exact)], axis=-1)
    assert largest_z(uniforms, 0.5, 12**-0.5) < 4


def calibration_z(runs):
    """Simulation-based calibration: the truth has a uniform rank among the draws.

    μ ~ N(0, 1), τ ~ Gamma(2, 2), θⱼ = μ + τ zⱼ and yⱼ ~ N(θⱼ, 1), for three groups.
    """
    rng, ranks = np.random.default_rng(0), []
    for _ in range(runs):
        truth = np.r_[rng.gamma(2, 0.5), rng.normal(size=4)]
        y = rng.normal(truth[1] + truth[0] * truth[2:])

        def log_p(x, y=y):
            r = y - x[1] - x[0] * x[2:]
            return math.log(x[0]) - 2 * x[0] - (x[1:] @ x[1:] + r @ r) / 2

        def gradient(x, y=y):
            r = y - x[1] - x[0] * x[2:]
            return [1 / x[0] - 2 + r @ x[2:], r.sum() - x[1], *(x[0] * r - x[2:])]

        options = {"bounds": {0: (0, None)}, "chains": 1, "warmup": 40, "rng": rng}
        draws = lk.nuts(log_p, np.ones(5), 27, gradient=gradient, **options).draws[0, 2::3]
        ranks.append((draws < truth).sum(axis=0))
    offsets = np.array(ranks) - 4.5
    errors = np.c_[offsets, offsets**2 - 8.25]
    return np.max(np.abs(errors.mean(axis=0)) / stats.sem(errors))


def test_a_hierarchical_model_is_calibrated():
    assert calibration_z(120) < 3.5


def test_it_is_not_without_the_jacobian(monkeypatch):
    monkeypatch.setattr(bounds, "half_line", lambda u, *a: (*steps.half_line(u, *a)[:2], 0 * u, 0))
    assert calibration_z(120) > 4.5


def test_eight_schools_agrees_with_quadrature_and_only_its_centred_form_diverges_much():
    tau = np.linspace(0.01, 100, 5000)  # with θ and μ integrated out, y is normal given τ
    variances = ERRORS**2 + tau[:, None] ** 2
    precision, total = (1 / variances).sum(axis=1) + 1 / 25, (EFFECTS / variances).sum(axis=1)
    squares = (EFFECTS**2 / variances).sum(axis=1) - total**2 / precision
    p = np.exp(-squares / 2) / np.sqrt(variances.prod(axis=1) * precision) / (25 + tau**2)
    run = lk.nuts(**schools(), n=700, chains=2, warmup=300, rng=0)
    for name, given_tau in [("tau", tau), ("mu", total / precision)]:
        assert abs(run.draws[name].mean() - p @ given_tau / p.sum()) < 4 * lk.mcse(run.draws[name])
    assert run.divergences < 5

    run = lk.nuts(**centred_schools(), n=500, warmup=200, rng=0)
    assert "diverged" in run.problems[0] and "non-centred" in run.problems[0]
    assert run.divergent_points["tau"].shape == (run.divergences,)
    assert np.median(run.divergent_points["tau"]) < np.median(run.draws["tau"]) / 2


@pytest.mark.parametrize(
    ("log_p", "start", "mean", "sd"),
    [
        (lambda x: 1e9 - x * x / 2, 0, 0, 1),
        (lambda x: -((x / 1e-12) ** 2) / 2, 0, 0, 1e-12),
        (lambda x: -(((x - 1.7e9) / 0.01) ** 2) / 2, 0, 1.7e9, 0.01),
        (lambda x: 50 * x - math.exp(x), 200, 3.90199, 0.14213),  # the log of a Gamma(50)
        (lambda x: -abs(x - 3), 100, 3, 2**0.5),
    ],
    ids=["huge", "tiny", "offset", "exponential", "kink"],
)
def test_differences_suit_any_scale_and_start(log_p, start, mean, sd):
    run = lk.nuts(log_p, start, 400, chains=2, warmup=150, rng=0)
    assert largest_z(run.draws, mean, sd) < 4 and lk.ess(run.draws) > 100


def short(log_p, start, **options):
    return lk.nuts(log_p, start, 20, **{"warmup": 20, "chains": 1, "rng": 0} | options)


def test_the_way_that_functions_are_written_does_not_change_the_draws():
    def careless(x):
        x *= x
        return -x.sum() / 2

    def careless_gradient(x):
        x *= -1
        return x

    state = np.random.get_state()[1].copy()  # noqa: NPY002
    plain = short(lambda x: -(x * x).sum() / 2, [1.0, 2.0], gradient=np.negative).draws
    assert_array_equal(short(careless, [1, 2], gradient=careless_gradient).draws, plain)
    many = short(lambda x: -(x * x).sum(axis=1) / 2, [1, 2], gradient=np.negative, vectorized=True)
    assert_array_equal(many.draws, plain)
    named = short(
        lambda p: careless(p["m"]), {"m": [[1], [2]]}, gradient=lambda p: {"m": -p["m"]}
    ).draws["m"]
    assert_array_equal(named, plain[..., None])
    assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_vectorised_differences_take_one_call_and_every_evaluation_is_counted():
    sizes = []

    def log_p(p):
        sizes.append(len(p["a"]))
        return -(p["a"] ** 2).sum(axis=1) - p["b"] ** 2

    run = short(log_p, {"a": [0, 0], "b": 0}, vectorized=True)
    assert sizes[-run.leapfrog_steps.sum() :] == [7] * run.leapfrog_steps.sum()
    assert run.evaluations == sum(sizes[1:])  # the first call checks the start


def test_the_result_is_frozen_and_reaches_arviz_and_the_plots():
    run = lk.nuts(**schools(), n=30, warmup=20, rng=0)
    data = run.to_arviz()
    assert_array_equal(data["sample_stats"]["n_steps"], run.leapfrog_steps)
    assert run.start["z"].shape == (4, 8) and "z[7]" in repr(run)
    assert not run.draws["z"].flags.writeable and not run.energies.flags.writeable
    lk.plot.trace(axes := Figure().subplots(2), run)
    assert len(axes[0].lines) == 4
