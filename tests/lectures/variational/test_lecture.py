"""Every number, formula and claim in the text of lecture 7, up to its summary."""

import io
import re
from functools import partial

import numpy as np
import pytest
from PIL import Image
from scipy import integrate, stats
from scipy.spatial.distance import pdist
from scipy.special import digamma, gammaln, logsumexp

import lecturekit as lk
from lecturekit.course.checks.layout import layout_faults
from lecturekit.lectures import variational as mf
from lecturekit.lectures.variational import exercises
from lecturekit.widgets.marks import Finished
from tests.lectures.quotes import Quotes
from tests.lectures.readouts import SEEDS, nearly_always, numbers_in, over_seeds_in
from tests.notebooks.running import lecture, readout

numbers, over_seeds, says = partial(numbers_in, 7), partial(over_seeds_in, 7), Quotes(7)
vi = lk.variational


def near(value, within):
    return pytest.approx(value, abs=within)


def faithful_fit(concentration, k=6, seed=0, strength=1, scale=1, **options):
    prior = lk.MixturePrior(concentration, [0, 0], strength, 2, scale)
    return lk.fit_variational_mixture(mf.standard_faithful(), k, prior=prior, rng=seed, **options)


def setting(figure, control, preset=None):
    figure = lecture(7)[figure]
    return {**figure.defaults, **figure.presets.get(preset, {})}[control]


def test_the_numbers_in_the_exercises():
    joint, uniform = np.array(says("the joint $(0.1,0.3)$")), np.full(2, 0.5)
    assert says(r"whose sum is $\log0.4$") == [np.exp(sum(exercises.elbo_and_kl(joint, uniform)))]
    *alpha, first, second = says("$(2,3)$, compare your result with the mean, $(0.4,0.6)$")
    assert [first, second] == list(stats.dirichlet(alpha).mean())
    assert all(exercises.effective_weights(np.array(alpha)) < [first, second])


def test_the_stopping_rule_of_the_exercise_is_accepted():
    (tolerance,) = says("by more than `1e-6`")

    def answer(x, m0, v0, a0, b0):
        old, new = np.inf, np.array([m0, v0, a0, b0])
        while np.abs(new - old).max() > tolerance:
            old, tau = new, new[2] / new[3]
            v = 1 / (1 / v0 + len(x) * tau)
            m = v * (m0 / v0 + tau * x.sum())
            new = np.array([m, v, a0 + len(x) / 2, b0 + np.sum((x - m) ** 2 + v) / 2])
        return new

    assert lk.check("normal_cavi", answer).passed


def test_the_bars_add_up_to_the_log_evidence():
    evidence = integrate.quad(lambda z: stats.norm.pdf(z, 0, 2) * np.exp(-np.exp(z)), -30, 6)[0]
    presets = lecture(7)["elbo_plus_kl"].presets
    _, kls, sums = np.array([numbers("elbo_plus_kl", preset) for preset in presets]).T
    assert sums == near(np.log(evidence), 5e-4)
    assert says("the KL is 0.04") == [kls[0]] == [near(numbers("the_family")[2], 0.005)]
    assert kls[2] > 3 * kls[1] > 30 * kls[0]


def test_em_closes_the_gap_and_then_lifts_both():
    L, elbo, kl = np.array([numbers("em_as_ascent", half_step=t) for t in range(13)]).T
    assert not kl[1::2].any()
    assert L[1::2] == near(L[:-1:2], 0)
    assert L[4] - L[3] > elbo[4] - elbo[3] > 0
    assert np.ptp(elbo[-3:]) < 0.15
    model = mf.mirrored_pair()
    first, v1, second, v2, n, theta = says(
        r"$0.7\,\mathcal N(\theta,1)+0.3\,\mathcal N(-\theta,1)$ to 200 points made with $\theta=1$"
    )
    assert [n, model.m_step(theta)] == [len(model.x), near(theta, 0.02)]
    truth = lk.GaussianMixture([first, second], [0.2, -0.2], [v1, v2])
    assert model.elbo(0.2, 0.2) == pytest.approx(truth.log_density(model.x).sum())


@pytest.mark.parametrize(("start", "scale"), [([0.5, 1.5], 1), ([-4.0, 0.0, 4.0], 3)])
def test_the_listing_agrees_with_the_package(start, scale):
    x, k, v0, strong = scale * lecture(7)["grey"], len(start), 9, 1e7
    history = lecture(7)["cavi_for_means"](x, np.array(start), v0, 300)
    m, v, elbo = history[-1]
    # So strong a prior fixes the weights at 1/K and the variances at 1.
    prior = lk.MixturePrior(strong, mean=0, strength=1 / v0, dof=strong, scale=strong)
    init = lk.GaussianMixture(np.full(k, 1 / k), start, np.ones(k))
    fit = lk.fit_variational_mixture(x, k, prior=prior, init=init, max_iter=300, tol=0)
    assert m == near(fit.params.mean[:, 0], 1e-3)
    assert v == near(1 / fit.params.strength, 1e-3)
    assert elbo == near(fit.objective[-1], 1e-4)
    assert np.diff([each[2] for each in history]).min() > -1e-12


def test_the_two_means_miss_a_mode_and_equal_means_never_separate():
    x, v0 = lecture(7)["grey"], 9
    terms = []  # given the labels, x is Gaussian
    for labels in np.ndindex(*[2] * len(x)):
        covariance = np.eye(len(x)) + v0 * np.equal.outer(labels, labels)
        terms.append(stats.multivariate_normal.logpdf(x, cov=covariance) - len(x) * np.log(2))
    elbo, log_evidence, kl = numbers("two_means", "One mode")
    assert log_evidence == near(logsumexp(terms), 0.005)
    assert numbers("two_means", "The other mode") == [elbo, log_evidence, kl]
    total, modes, missed = says(r"The KL is 1.03, of which $\log2=0.69$")
    assert [total, missed] == [kl, np.log(modes)]
    assert numbers("two_means", "Equal means")[0] < elbo - 5
    m, _, _ = lecture(7)["cavi_for_means"](x, np.full(2, 1.5), v0, 8)[-1]
    assert m[0] == near(m[1], 1e-9)


def test_mean_field_is_overconfident_unless_the_group_is_right():
    variance, truth, kl, sweeps = numbers("overconfident", "Overconfident")
    assert says(r"correlation $\rho=0.9$") == [setting("overconfident", "rho")]
    assert says(r"\rho^2=0.19$")[1:] == [variance]
    assert says("the variance is 0.19 instead of 1, and the KL is 0.83") == [variance, truth, kl]
    assert numbers("overconfident", "Wrong group") == [variance, truth, kl, sweeps]
    assert numbers("overconfident", "Weak correlation")[-1] < sweeps / 3
    assert numbers("overconfident", "Right group") == [truth, truth, 0]
    assert says(r"at $\rho=0.3$ the variance is 0.91") == [
        setting("overconfident", "rho", "Weak correlation"),
        numbers("overconfident", "Weak correlation")[0],
    ]


@pytest.mark.parametrize(
    ("figure", "stepper", "values"),
    [
        ("overconfident", "sweep", {}),
        ("overconfident", "sweep", {"rho": 0.95, "start": (2, 2)}),
        ("bayesian_mixture", "step", {}),
        ("bayesian_mixture", "step", {"concentration": 10}),
        ("learning_the_noise", "step", {}),
        ("learning_the_noise", "step", {"noise_sd": 2.0, "guess": 0.2}),
    ],
)
def test_play_ends_at_the_first_step_that_says_converged(figure, stepper, values):
    end = readout(lecture(7)[figure], **values)
    assert isinstance(end, Finished)
    taken = int(re.search(r"Converged after (\d+)", end)[1])
    assert readout(lecture(7)[figure], **values, **{stepper: taken}) == end
    before = readout(lecture(7)[figure], **values, **{stepper: taken - 1})
    assert not isinstance(before, Finished)
    assert "onverged" not in before


def test_a_run_that_is_cut_short_says_so():
    fit = faithful_fit(10, max_iter=5)
    assert mf.with_status("A.", fit, step=5, last=5) == "A. Not converged after 5 iterations."
    assert mf.with_status("A.", fit, step=4, last=5) == "A."


def test_em_says_converged_only_at_its_last_half_step():
    texts = [readout(lecture(7)["em_as_ascent"], half_step=t) for t in range(13)]
    assert [text for text in texts if isinstance(text, Finished)] == texts[-1:]
    assert texts[-1].endswith("Converged.")


def test_play_goes_on_for_gibbs_after_mean_field_has_converged():
    early, late = (readout(lecture(7)["denoising"], sweep=sweep) for sweep in (1, 20))
    assert "converged" not in early
    assert "Mean-field (converged)" in late
    assert not isinstance(late, Finished)


@pytest.mark.parametrize(
    ("name", "preset"),
    [("denoising", "Three sweeps"), ("denoising", "Fifty sweeps"), ("your_page", "Enlarged")],
)
def test_a_preset_that_only_changes_the_view_keeps_the_noise(name, preset):
    figure = lecture(7)[name]
    figure.controls["noise_sd"].value = 1.5
    figure.apply_preset(preset)
    kept = figure.controls["noise_sd"].value
    figure.apply_preset(None)
    assert kept == 1.5


def test_the_gaussian_means_converge_from_any_start_and_the_kl_is_quadratic():
    rng = np.random.default_rng(0)
    for _ in range(5):
        target = vi.Gaussian(rng.normal(size=4), np.cov(rng.normal(size=(4, 9))))
        fit = vi.gaussian_mean_field(target, start=rng.normal(0, 9, 4), max_iter=500, tol=0)
        assert fit.params.mean == near(target.mean, 1e-5)
        offset = fit.history[1].mean - target.mean
        extra = vi.kl(fit.history[1], target) - vi.kl(fit.params, target)
        assert extra == near(offset @ np.linalg.solve(target.covariance, offset) / 2, 1e-6)


@pytest.mark.parametrize("start", [(4, 4), (-4, 4), (0, -4)])
@pytest.mark.parametrize(("sweep", "rho"), [(0, 0.0), (1, 0.5), (1, -0.95)])
def test_q_stays_in_view_from_a_start_at_the_edge(start, sweep, rho):
    values = {"start": start, "sweep": sweep, "rho": rho}
    assert not layout_faults(lecture(7)["overconfident"], values)
    inside = values | {"start": np.clip(start, -2, 2)}
    assert numbers("overconfident", **values) == numbers("overconfident", **inside)


def test_the_reverse_kl_has_three_optima():
    larger, smaller = mf.unequal_pair(8).weights
    assert says("with 60% and 40% of the probability") == [larger, smaller]
    presets = ["Larger mode", "Smaller mode", "Between the modes"]
    kls = [numbers("which_way_round", preset)[1] for preset in presets]
    assert says(r"$-\log0.6=0.51$, although $q$ misses 40%") == [larger, kls[0], smaller]
    assert says(r"$-\log0.4=0.92$") == [smaller, kls[1]]
    assert kls[:2] == near(-np.log([larger, smaller]), 0.005)
    assert says("the largest KL, 1.88") == [kls[2]] == [max(kls)]
    reverse, _, forward = numbers("which_way_round", "Close modes")
    assert reverse == near(forward, 0.03)


def test_the_written_elbo_is_the_one_that_the_package_maximises():
    X, d = mf.standard_faithful().to_numpy(), 2
    alpha, m, kappa, nu, Psi = 0.7, np.array([0.3, -1]), 0.4, 3.5, np.array([[2, 0.3], [0.3, 1]])
    prior = lk.MixturePrior(alpha, m, kappa, nu, Psi)
    fit = lk.fit_variational_mixture(X, 3, prior=prior, max_iter=2, rng=0)
    q, halves = fit.params, np.arange(d) / 2

    def log_det(matrix):
        return np.linalg.slogdet(matrix)[1]

    def log_c(a):
        return gammaln(a).sum() - gammaln(a.sum())

    def log_b(dof, scale):
        powers = dof * d / 2 * np.log(2) + d * (d - 1) / 4 * np.log(np.pi)
        return powers - dof / 2 * log_det(scale) + gammaln(dof / 2 - halves).sum()

    log_pi = digamma(q.concentration) - digamma(q.concentration.sum())
    kl = log_c(np.full(3, alpha)) - log_c(q.concentration) + (q.concentration - alpha) @ log_pi
    log_r = []
    for k in range(3):
        mk, kk, nk, inverse = q.mean[k], q.strength[k], q.dof[k], np.linalg.inv(q.scale[k])
        log_lambda = digamma(nk / 2 - halves).sum() + d * np.log(2) + log_det(inverse)
        square = nk * ((X - mk) @ inverse * (X - mk)).sum(axis=1) + d / kk
        log_r.append(log_pi[k] + (log_lambda - d * np.log(2 * np.pi) - square) / 2)
        kl += log_b(nu, Psi) - log_b(nk, q.scale[k]) + (nk - nu) / 2 * log_lambda
        kl += nk / 2 * (np.trace(Psi @ inverse) - d)
        kl += d / 2 * (np.log(kk / kappa) - 1 + kappa / kk)
        kl += kappa * nk / 2 * (mk - m) @ inverse @ (mk - m)
    assert logsumexp(log_r, axis=0).sum() - kl == pytest.approx(fit.objective[-1], rel=1e-10)


def test_the_concentration_decides_how_many_remain():
    assert says(r"if $\alpha=0.001$") == [setting("bayesian_mixture", "concentration")]
    assert says(r"$\alpha=10$") == [setting("bayesian_mixture", "concentration", "All six remain")]
    for seed in SEEDS:
        assert numbers("bayesian_mixture", "Two remain", seed=seed)[0] == 2
        assert numbers("bayesian_mixture", "All six remain", seed=seed)[0] == 6
    six, two = faithful_fit(0.001).params, faithful_fit(0.001, k=2).params
    assert np.sort(six.means[six.weights > 0.01], 0) == near(np.sort(two.means, 0), 1e-4)


def test_the_spare_weights_cost_their_share_of_the_dirichlet_kl():
    def kl_of_weights(q, alpha=0.001):
        a = q.concentration
        mean_log = digamma(a) - digamma(a.sum())
        log_prior = gammaln(len(a) * alpha) - len(a) * gammaln(alpha) + (alpha - 1) * mean_log.sum()
        return -stats.dirichlet(a).entropy() - log_prior

    six, two = faithful_fit(0.001), faithful_fit(0.001, k=2)
    gain = two.objective[-1] - six.objective[-1]
    assert says("Its ELBO is 1.1 higher") == [gain]
    assert kl_of_weights(six.params) - kl_of_weights(two.params) == near(gain, 0.01)


def test_five_components_share_a_cluster_and_some_nearly_coincide():
    held = 0
    for seed in SEEDS:
        means = faithful_fit(10, seed=seed, max_iter=300, tol=1e-4).params.means
        held += (means[:, 0] > -0.5).sum() == 5 and pdist(means).min() < 0.1
    assert held >= 19


def test_a_smaller_scale_and_strength_can_leave_more_components():
    fit = faithful_fit(0.001, strength=0.01, scale=0.1, tol=1e-4)
    assert (fit.params.weights > 0.01).sum() > 2


def test_more_draws_fluctuate_less_and_small_steps_do_not_arrive():
    presets = ("One draw", "Many draws", "Small steps")
    one, many, small = (over_seeds("noisy_gradients", preset)[1] for preset in presets)
    assert nearly_always((many < 0.05) & (one > 0.05) & (one < 0.5) & (small > 0.5))
    assert says("evaluates 100 gradients") == [setting("noisy_gradients", "draws", "Many draws")]
    assert says("after 150 steps") == [setting("noisy_gradients", "step")]
    assert "not converged" in readout(lecture(7)["noisy_gradients"], "Small steps")


def test_cavi_reports_both_wrong_updates():
    names = lecture(7)
    updates, elbo, uniform = names["updates"], names["table_elbo"], names["uniform"]
    assert names["without_exp"](uniform).argmax() != updates["q1"](uniform).argmax()
    assert lk.cavi(updates | {"q1": names["without_exp"]}, elbo, uniform).status == "decreased"
    stalled = lk.cavi(updates | {"q1": names["unweighted"]}, elbo, uniform)
    assert stalled.status == "stalled"
    assert stalled.objective[0] < stalled.objective[-1]


def test_simultaneous_updates_diverge_above_a_half():
    (c,) = says("Let $c=0.6$")
    assert c == setting("one_at_a_time", "c")
    precision = np.full((3, 3), c) + (1 - c) * np.eye(3)

    def at_once(m):
        return np.array(
            [mf.gaussian_factor(np.zeros(3), precision, m, [j])[0][0] for j in range(3)]
        )

    once = at_once(np.ones(3))
    assert says("They are −1.2, and then 1.44") == [once[0], at_once(once)[0]]
    assert numbers("one_at_a_time", "Diverges")[1] > 100
    (limit,) = says("for $c<0.5$")
    below, above = (numbers("one_at_a_time", c=limit + change) for change in (-0.05, 0.05))
    assert below[1] < below[0] < above[0] < above[1]
    for preset in ("Weak dependence", "In turn"):
        first, last = numbers("one_at_a_time", preset)
        assert last < first / 2
    assert (
        says("It converges to 0.52")
        == [last]
        == [near(-np.linalg.slogdet(precision)[1] / 2, 0.005)]
    )


def test_one_run_can_end_at_a_poor_local_maximum():
    best = lecture(7)["run"]
    assert says("clusters at −6, 4 and 8") == sorted(best.params.means[:, 0])
    stuck = lk.fit_variational_mixture(lecture(7)["on_a_line"], 3, init=[-7, -5, 6])
    assert stuck.status == "converged"
    assert np.sum(stuck.params.means > 0) == 1
    assert stuck.objective[-1] < best.objective[-1] - 100


def test_with_a_prior_em_can_lower_the_log_likelihood():
    truth, prior = mf.unequal_pair(3), lk.MixturePrior(2, 0, 0.05, 4, 3)
    assert says("with weights 0.6 and 0.4") == list(truth.weights)
    falls = 0
    for seed in SEEDS:
        x = truth.sample(100, seed)
        fit = lk.fit_mixture(x, 2, prior=prior, init=truth, tol=0.001)
        assert np.diff(fit.objective).min() > -1e-9
        falls += np.diff([model.log_density(x).sum() for model in fit.history]).min() < -1e-6
    assert falls > len(SEEDS) / 3


def test_half_of_the_first_sample_falls_on_the_left():
    x = mf.unequal_pair(6).sample(100, np.random.default_rng(0))
    assert says("a weight of about 0.5") == [np.mean(x < 0)]
    # With known labels, q's weight is a Beta distribution.
    beta = stats.beta(2 + np.sum(x < 0), 2 + np.sum(x > 0))
    width = np.ptp(beta.interval(*says("mean-field's 95% interval")))
    assert numbers("three_methods", "Well apart")[1] == near(width, 0.006)


@pytest.mark.parametrize("preset", ["Overlap", "More points", "Well apart"])
def test_the_interval_is_too_narrow_only_under_overlap(preset):
    sampled, fitted, _, steps, _ = np.array(
        [numbers("three_methods", preset, seed=seed) for seed in SEEDS]
    ).T
    ratios = fitted / sampled
    if preset == "Well apart":
        assert np.sum((np.abs(ratios - 1) < 0.12) & (steps < 10)) >= 19
    else:
        assert np.sum(ratios < 0.85) >= 19
        assert np.median(ratios) == near(0.5, 0.12)


def test_a_pixel_is_uncertain_between_two_probabilities():
    low, high = says("between 0.1 and 0.9")
    up = np.array([low - 0.001, low + 0.001, high - 0.001, high + 0.001])
    assert [mf.unsure(mean) for mean in 2 * up - 1] == [0, 1, 1, 0]


def test_mean_field_denoises_sooner_and_leaves_fewer_pixels_uncertain():
    about, more_than = says("about 0.3% of the pixels wrong, and Gibbs sampling more than 1%")
    sampled, _, fitted, _ = over_seeds("denoising", "Three sweeps") / 100
    assert nearly_always((np.abs(fitted - about) < 0.001) & (sampled > more_than))
    assert about == np.median(fitted)
    sampled, sampled_uncertain, fitted, fitted_uncertain = over_seeds("denoising", "Fifty sweeps")
    assert nearly_always(np.abs(fitted / sampled - 1) < 0.15)
    assert nearly_always(fitted_uncertain < 0.8 * sampled_uncertain)
    _, sampled, _, fitted = numbers("denoising", "Heavy noise")
    assert fitted < sampled / 2


@pytest.mark.parametrize("shape", [(1, 2), (900, 40, 3), (20, 30)])
def test_any_photograph_can_be_denoised(shape):
    file = io.BytesIO()
    pixels = np.random.default_rng(0).integers(255, size=shape, dtype=np.uint8)
    Image.fromarray(pixels).save(file, "PNG")
    file.seek(0)
    assert len(numbers("denoising", file=file)) == 4


@pytest.mark.parametrize("preset", ["Guess too low", "Guess too high"])
def test_variational_em_learns_the_noise(preset):
    (within,) = says("end within 2% of the true")
    assert np.abs(over_seeds("learning_the_noise", preset)[0] - 1).max() < within
