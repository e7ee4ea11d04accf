"""`smc` against exact evidences and masses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import lecturekit as lk
from lecturekit.inference.tempering import modes, moves, smc, steps


def run(log_likelihood, prior, n=1000, seed=0):
    return lk.smc(log_likelihood, prior, n, vectorized=True, rng=seed)


def errors_off(sample, exact):
    return abs(sample.log_normalizer - exact) / sample.log_normalizer_error


def two_modes(x):
    narrow, wide = stats.norm.logpdf(x, 4, 0.3).sum(axis=1), stats.norm.logpdf(x, -4).sum(axis=1)
    return np.logaddexp(np.log(0.3) + narrow, np.log(0.7) + wide)


BOX = stats.uniform([-10] * 5, 20)


@pytest.mark.parametrize("seed", range(3))
def test_the_masses_of_two_unequal_distant_modes_in_five_dimensions(seed):
    sample = run(two_modes, BOX, 2000, seed)
    narrow = sample.draws[sample.draws[:, 0] > 0]
    assert abs(len(narrow) / 2000 - 0.3) < 4 * np.sqrt(0.3 * 0.7 / 2000)
    assert narrow.std() == pytest.approx(0.3, rel=4 / np.sqrt(2 * narrow.size))
    assert errors_off(sample, -5 * np.log(20)) < 4 and sample.problems == []


def test_evidences_agree_with_the_conjugate_ones():
    flips, counts, x = np.arange(50) < 12, np.array([3, 0, 7, 4]), np.array([4.1, 5.9, 5.2])
    faces = np.repeat([0, 1, 3], [30, 2, 11])

    def poisson(rate):
        return stats.poisson.logpmf(counts, rate[:, None]).sum(axis=1)

    for model, data, prior, log_likelihood in [
        (
            lk.BetaBernoulli(0.5, 0.5),
            flips,
            stats.beta(0.5, 0.5),
            lambda p: 12 * np.log(p) + 38 * np.log1p(-p),
        ),
        (lk.GammaPoisson(2, 0.1), counts, stats.gamma(2, scale=10), poisson),
        (lk.GammaPoisson(0.001, 0.001), counts, stats.gamma(0.001, scale=1000), poisson),
        (
            lk.NormalMean(0, 100, 1),
            x,
            stats.Normal(mu=0, sigma=10),
            lambda mu: stats.norm.logpdf(x, mu[:, None]).sum(axis=1),
        ),
        (
            lk.DirichletCategorical([0.5] * 4),
            faces,
            stats.dirichlet([0.5] * 4),
            lambda p: np.log(p[:, faces]).sum(axis=1),
        ),
    ]:
        sample = run(log_likelihood, prior)
        assert errors_off(sample, model.log_evidence(data)) < 4, model
        assert sample.problems == []


def narrow_normal(x, sd=0.05):
    return stats.norm.logpdf(x, 1, sd).sum(axis=1)


def evidence_errors(runs):
    exact = 2 * stats.norm.logpdf(1, 0, np.hypot(1, 0.05))
    samples = [run(narrow_normal, stats.norm([0, 0]), 200, seed) for seed in range(runs)]
    return np.array([(s.log_normalizer - exact) / s.log_normalizer_error for s in samples])


def test_the_standard_error_is_the_spread_of_the_evidence():
    z = evidence_errors(25)
    assert abs(z.mean()) < 4 / 5 and 0.5 < z.std() < 1.6


def test_moves_that_ignore_the_temperature_fail_that_test(monkeypatch):
    monkeypatch.setattr(moves, "move", lambda model, beta, *rest: steps.move(model, 1, *rest))
    assert evidence_errors(3).mean() > 4


def test_a_very_narrow_likelihood_far_below_zero():
    sample = run(lambda x: narrow_normal(x, 1e-8) - 1e5, stats.multivariate_normal([0, 0]), 500)
    assert errors_off(sample, 2 * stats.norm.logpdf(1) - 1e5) < 4
    assert_allclose(sample.draws.std(axis=0), 1e-8, rtol=4 / np.sqrt(1000))


def test_a_likelihood_of_zero_on_most_of_the_prior():
    sample = lk.smc(lambda x: 0 if x > 1 else -np.inf, stats.norm(), 1000, rng=0)
    assert errors_off(sample, stats.norm.logsf(1)) < 4
    assert stats.kstest(sample.draws[:, 0], stats.truncnorm(1, np.inf).cdf).pvalue > 1e-3


def test_the_likelihood_stays_in_the_support_of_a_list_of_priors_and_may_change_its_argument():
    def log_likelihood(x):
        assert ((x[:, 0] > 0) & (x[:, 1] > 2) & (x[:, 1] < 3)).all()
        x[:, 1] -= 2
        return -50 * (x[:, 0] + x[:, 1])

    sample = run(log_likelihood, [stats.expon(), stats.uniform(2, 1), stats.cauchy([0, 0])])
    assert sample.draws.shape == (1000, 4) and errors_off(sample, -np.log(51 * 50)) < 4
    assert stats.kstest(sample.draws[:, 3], "cauchy").pvalue > 1e-3


def test_the_history_holds_every_stage():
    sample = run(narrow_normal, stats.norm([0, 0]), 300)
    assert sample.temperatures[0] == 0 and sample.temperatures[-1] == 1
    for before, stage in zip(sample.stages, sample.stages[1:], strict=False):
        rise = stage.temperature - before.temperature
        assert_allclose(stage.weights, special.softmax(rise * narrow_normal(before.particles)))
        assert np.abs(np.bincount(stage.ancestors, minlength=300) - 300 * stage.weights).max() < 1
        assert stage.ess == pytest.approx(210, rel=0.01) or stage is sample.stages[-1]
    x = sample.to_arviz()["posterior"]["x"]
    assert_array_equal(np.sort(x[0], axis=0), np.sort(sample.draws, axis=0))
    assert_array_equal(run(narrow_normal, stats.norm([0, 0]), 300).draws, sample.draws)
    assert not sample.draws.flags.writeable and "log normaliser" in repr(sample)


def test_resampling_is_unbiased():
    rng, weights = np.random.default_rng(0), np.array([0.05, 0, 0.25, 0.7])
    counts = np.array([np.bincount(steps.resample(weights, rng), minlength=4) for _ in range(2000)])
    assert (np.abs(counts.mean(axis=0) - 4 * weights) <= 4 * stats.sem(counts)).all()


def test_too_few_particles_are_a_problem():
    assert "ESS" in run(narrow_normal, stats.norm([0, 0]), 50).problems[0]


def test_moves_that_cannot_mix_are_a_problem():
    def thin_ring(x):
        return -(((np.hypot(*x.T) - 1) / 1e-4) ** 2)

    assert "near their ancestors" in run(thin_ring, stats.norm([0, 0]), 200).problems[0]


def test_a_mode_that_only_the_moves_find_is_a_problem(monkeypatch):
    def spike(x):  # on a likelihood so flat that the weights see nothing
        return np.logaddexp(0, stats.norm.logpdf(x, 0, 0.02).sum(axis=1))

    found = modes.Modes(np.zeros((1, 3)), np.eye(3)[None] / 0.02**2, np.zeros(3), np.ones(3))
    monkeypatch.setattr(smc, "find_modes", lambda *_: found)
    sample = run(spike, stats.norm([0] * 3, 0.4), 300)
    assert any("weights had missed" in problem for problem in sample.problems)


@pytest.mark.parametrize(
    ("log_likelihood", "prior", "n", "message"),
    [
        (lambda x: -np.inf, stats.norm(), 100, "-inf at 100 of the prior's 100 draws"),
        (lambda x: np.log(x), stats.norm(), 100, "log_likelihood gave nan at -"),
        (lambda x: -x * x, stats.norm([0, 0]), 100, "must give one number"),
        (lambda x: 0, stats.norm, 100, "prior must be a frozen SciPy distribution"),
        (lambda x: 0, [stats.norm(), 3], 100, r"prior\[1\] must be"),
        (lambda x: 0, {"a": stats.norm()}, 100, "Give a list of distributions"),
        (lambda x: 0, stats.poisson(3), 100, "prior is discrete"),
        (lambda x: 0, stats.wishart(3, np.eye(2)), 100, "needs free parameters"),
        (lambda x: 0, stats.norm(), 3, "n must be at least 10"),
        (lambda x: 0, stats.norm(), 10**13, "GB of memory"),
    ],
)
def test_bad_input_is_named(log_likelihood, prior, n, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lk.smc(log_likelihood, prior, n, rng=0)
