"""The numbers and claims in the text of lecture 8, up to the outline."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import chi, chi2, gamma, halfnorm, norm

import lecturekit as lk
from lecturekit.inference.hamiltonian.warmup import WANTED_ACCEPTANCE
from lecturekit.lectures import hamiltonian as hm
from lecturekit.lectures.hamiltonian import cooling
from lecturekit.lectures.hamiltonian.drawings import NECK
from lecturekit.lectures.hamiltonian.exercises.lab import gradient_error
from lecturekit.lectures.hamiltonian.hierarchy import exact_log_scale
from lecturekit.lectures.hamiltonian.toys import walk_acceptance
from tests.lectures.quotes import Quotes
from tests.lectures.readouts import SEEDS, nearly_always, numbers_in
from tests.notebooks.running import lecture, readout

says = Quotes(8)
numbers = partial(numbers_in, 8)


def test_the_typical_set():
    assert says("each with mean 1 and variance 2") == list(chi2(1).stats())
    d, near = says("In 100 dimensions, how often does a draw lie within 5")
    low, high = says("between 8 and 12 away")
    assert chi(d).cdf(near) < 1e-12
    assert chi(d).cdf(high) - chi(d).cdf(low) > 0.99
    assert chi(d).std() == pytest.approx(np.sqrt(0.5), abs=0.01)
    _, *interval, step, _ = numbers("typical_set", "A hundred")
    assert interval == pytest.approx(chi(d).interval(0.95), abs=0.05)
    assert step == pytest.approx(numbers("typical_set", "One dimension")[3] / 10)


@pytest.mark.parametrize(("d", "s"), [(1, 2.4), (3, 0.5), (31, 0.43)])
def test_the_walks_acceptance_agrees_with_simulation(d, s):
    x, step = np.random.default_rng(0).normal(size=(2, 40_000, d))
    rates = np.exp(np.minimum(0, (x**2 - (x + s * step) ** 2).sum(axis=1) / 2))
    assert walk_acceptance(d, s) == pytest.approx(rates.mean(), abs=4 * rates.std() / 200)


@pytest.mark.parametrize("method", ["leapfrog", "Euler"])
@pytest.mark.parametrize("target", hm.PLANES.values(), ids=hm.PLANES)
def test_only_leapfrog_keeps_volume_and_is_reversible(target, method):
    def end(state):
        path = hm.simulate(target, state[:2], state[2:], 0.1, 8, method)
        return np.r_[path.x[-1], -path.v[-1]]

    state = np.array([1.2, 2.0, 0.5, -0.7])
    jacobian = [(end(state + step) - end(state - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    assert np.isclose(np.linalg.det(jacobian), 1) == (method == "leapfrog")
    assert np.allclose(end(end(state)), state) == (method == "leapfrog")


def test_the_energy_error_is_bounded_and_of_order_s_squared():
    def largest(s, time):
        return abs(
            hm.simulate(hm.PLANES["correlated"], [1, 0], [0.5, 1], s, round(time / s)).errors
        ).max()

    assert largest(0.1, 10) / largest(0.05, 10) == pytest.approx(4, rel=0.05)
    assert largest(0.1, 200) < 1.1 * largest(0.1, 10)


def test_the_pucks_presets():
    figure = lecture(8)["throw_the_puck"]
    assert abs(numbers("throw_the_puck")[1]) < abs(numbers("throw_the_puck", "Large steps")[1]) < 1
    assert "diverged" in readout(figure, "Divergence")
    assert "ends 0.000 from the start" in readout(figure, "There and back")
    _, error, _, miss = numbers("throw_the_puck", "Euler")
    assert error > 1
    assert miss > 0.5


def test_the_listing_makes_the_packages_moves():
    hmc, sds = lecture(8)["hmc"], lecture(8)["sds"]
    assert says("a normal in 100 dimensions, whose sds run from 1 to 2") == [
        len(sds),
        *sds[[0, -1]],
    ]
    target, rng, x, draws = hm.Normal(np.diag(sds**-2)), np.random.default_rng(3), sds[None], []
    for _ in range(60):
        move = hm.hamiltonian_move(x, rng.standard_normal(x.shape), 0.7, 4, target.gradient)
        gain = target.log_density(move.candidate) - target.log_density(x)
        x = move.candidate if np.log(rng.random()) < gain + move.log_hastings else x
        draws.append(x[0])
    assert 10 < len(np.unique(draws, axis=0)) < 60
    assert hmc(sds, 60, 0.7, 4, np.random.default_rng(3)) == pytest.approx(np.array(draws))


def test_hmc_needs_a_few_steps_and_a_walk_hundreds():
    sds, draws = lecture(8)["sds"], lecture(8)["hmc_draws"]
    assert len(draws) / lk.ess(draws[None, :, -1]) < 5
    starts = np.random.default_rng(0).normal(0, sds, (4, 100))
    walk = lk.RandomWalk(2.4 / np.linalg.norm(1 / sds))
    target = hm.Normal(np.diag(sds**-2)).log_density
    run = lk.metropolis(target, starts, 8000, proposal=walk, warmup=0, vectorized=True, rng=0)
    assert 32_000 / lk.ess(run.draws[..., -1]) > 200


def test_tuning():
    low, high = says("between 0.8 and 0.9")
    assert low <= WANTED_ACCEPTANCE <= high
    presets = lecture(8)["mass_matrix"].presets
    assert says("and correlation 0.98") == [presets["Correlated"]["correlation"]]
    steps = [numbers("mass_matrix", preset)[1] for preset in presets]
    assert says("*Unequal scales* takes 31 steps, and *Rescaled* takes 3") == steps[:2]
    assert says("*Correlated* still takes 31, and *Dense* takes 3") == steps[2:]


def test_the_trees_presets():
    figure = lecture(8)["doubling_tree"]
    assert "The trajectory has turned" in readout(figure)
    assert "No U-turn yet" in readout(figure, "Third doubling")
    assert "turned within itself" in readout(figure, "Discarded half")
    assert numbers("doubling_tree", "Longer steps")[0] < numbers("doubling_tree")[0]


def test_euler_gains_energy_and_has_the_wrong_variance():
    target = hm.Normal(np.eye(1))
    errors = hm.simulate(target, [1], [1], 0.5, 4, "Euler").errors
    assert 1 + errors == pytest.approx(1.25 ** np.arange(5))
    for seed in range(3):
        run = partial(hm.plain_hmc, target, np.zeros((2000, 1)), 200, 0.5, 3, seed)
        assert run("Euler").draws.var() > 3
        assert run("leapfrog").draws.var() == pytest.approx(1, abs=0.02)


def test_a_forgotten_jacobian():
    right, wrong = np.reshape(
        says("Gamma(3, 1), with mean 3, becomes Gamma(2, 1), with mean 2"), (2, 3)
    )
    for jacobian, (shape, _, mean) in [(True, right), (False, wrong)]:
        x = np.exp(hm.plain_hmc(hm.LogGamma(jacobian), np.zeros((2000, 1)), 200, 0.2, 5, 1).draws)
        assert gamma(shape).mean() == mean
        assert x.mean() == pytest.approx(mean, abs=4 * x.mean(axis=1).std() / np.sqrt(len(x)))


def funnel_run(seed, preset=None):
    figure = lecture(8)["funnel"]
    values = figure.defaults | figure.presets.get(preset, {})
    model, s = hm.FORMS[values["form"]](values["sigma"]), values["s"]
    starts = np.tile(np.r_[0, hm.MEASUREMENTS], (16, 1))
    run = hm.plain_hmc(model, starts, 1000, s, round(1.5 / s), seed)
    return np.exp(run.draws[..., 0]), np.exp(run.divergent_starts[:, 0])


@pytest.mark.parametrize("form", hm.FORMS)
def test_each_form_is_the_stated_model(form):
    model, points = hm.FORMS[form](0.7), np.random.default_rng(0).normal(size=(5, 4))
    spread, z = np.exp(points[:, :1]), model.groups(points)
    joint = norm.logpdf(z, 0, spread) + norm.logpdf(hm.MEASUREMENTS, z, 0.7)
    jacobian = points[:, 0] * (1 if form == "centred" else 4)
    expected = halfnorm.logpdf(spread[:, 0]) + joint.sum(axis=1) + jacobian
    assert np.ptp(model.log_density(points) - expected) < 1e-9
    assert gradient_error(model.log_density, model.gradient, points[0], 1e-5) < 1e-6


def test_a_good_rhat_with_divergences():
    runs = [funnel_run(seed) for seed in SEEDS]
    (limit,) = says("is at most 1.01")
    grid, _, cdf = exact_log_scale(1)
    neck = np.interp(np.log(NECK), grid, cdf)
    assert says(r"miss the 1% of the posterior that has $\lambda<0.04$") == [neck, NECK]
    assert np.mean([lk.rhat(spread) <= limit for spread, _ in runs]) > 0.5
    assert nearly_always([np.mean(spread < NECK) < neck / 10 for spread, _ in runs])
    assert all(len(diverged) > 10 and np.median(diverged) < 0.3 for _, diverged in runs)


def test_the_funnels_presets():
    grid, _, cdf = exact_log_scale(1)
    assert funnel_run(0, "Larger steps")[0].min() > 1.5 * NECK
    spread, diverged = funnel_run(0, "Non-centred")
    assert not len(diverged)
    for level in (NECK, 0.5, 1.5):
        below = 1.0 * (spread < level)
        exact = np.interp(np.log(level), grid, cdf)
        assert below.mean() == pytest.approx(exact, abs=4 * lk.mcse(below))
    assert len(funnel_run(0, "Precise data")[1]) > 100
    assert "No trajectory" in readout(lecture(8)["funnel"], "Precise data", form="centred")


def test_nuts_reports_the_centred_form():
    run = lecture(8)["run_hierarchy"]()
    assert run.divergences
    assert "non-centred" in " ".join(run.problems)


def test_the_exact_masses_and_evidence():
    axis = np.linspace(-6, 6, 601)
    grid = np.stack(np.meshgrid(axis, axis), axis=-1)
    joint = np.exp(hm.two_mode_log_likelihood(grid)) * norm.pdf(grid, 0, 3).prod(axis=-1) * 0.02**2
    assert np.log(joint.sum()) == pytest.approx(cooling.LOG_EVIDENCE)
    halves = np.array([joint[:, axis < 0].sum(), joint[:, axis > 0].sum()])
    assert says("The exact masses are 0.2 and 0.8") == list(halves / joint.sum())
    cooled = lecture(8)["cooled"]
    assert cooled.log_normalizer == pytest.approx(
        cooling.LOG_EVIDENCE, abs=4 * cooled.log_normalizer_error
    )


def test_the_readout_gives_the_weights_ess():
    _, n, _, ess, *_ = numbers("cooling_particles", "First weights")
    assert ess == pytest.approx(n / 2, rel=0.01)
    assert numbers("cooling_particles", "One stage")[3] < n / 20


def test_tempering_finds_them_better_than_one_stage():
    def errors(moves, tempering):
        ends = [hm.cool(500, moves, tempering, seed)[-1] for seed in SEEDS]
        return np.array([[end.larger_mass - 0.8, end.log_z - cooling.LOG_EVIDENCE] for end in ends])

    tempered = errors(10, True)
    assert (abs(tempered.mean(axis=0)) < 4 * tempered.std(axis=0) / np.sqrt(len(SEEDS))).all()
    assert (tempered.std(axis=0) < errors(10, False).std(axis=0) / 2).all()
    assert nearly_always(
        [len(np.unique(hm.cool(500, 0, True, s)[-1].theta, axis=0)) < 25 for s in SEEDS]
    )
    assert nearly_always([hm.cool(500, 0, False, s)[1].weights.max() > 0.1 for s in SEEDS])
    assert 1 / (hm.cool(500, 10, True, 0)[1].weights ** 2).sum() == pytest.approx(250, rel=0.01)
