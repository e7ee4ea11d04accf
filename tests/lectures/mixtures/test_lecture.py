"""Every number and claim in the text of lecture 3."""

import math
from functools import partial

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize, minimize_scalar

import lecturekit as lk
from lecturekit.course.checks.driving import choices
from lecturekit.course.checks.layout import layout_faults
from lecturekit.inference.mixtures.steps import map_step, nearest_centres
from lecturekit.lectures import mixtures as gm
from lecturekit.lectures.mixtures import exercises as ex
from lecturekit.lectures.mixtures import photographs, poisson, toys
from tests.lectures.quotes import Quotes
from tests.lectures.readouts import SEEDS, nearly_always, numbers_in, over_seeds_in
from tests.notebooks.running import lecture, readout

says = Quotes(3)
numbers, over_seeds = partial(numbers_in, 3), partial(over_seeds_in, 3)


def test_exercise_1_by_hand():
    exercise = ex.EXERCISES[0]
    case = x, weights, means, sds = exercise.cases()[0]
    assert says("$x=1$ with weights $(0.3, 0.7)$, means $(0, 2)$ and sds $(1, 2)$") == list(
        np.hstack(case)
    )
    joint = weights * stats.norm.pdf(x, means, sds)
    assert ex.responsibility(*case) == pytest.approx(joint[0] / joint.sum())
    for number in (f"{joint[0]:.4f}", f"{joint[1]:.4f}", f"{joint[0] / joint.sum():.3f}"):
        assert number in exercise.working


def test_the_density_of_a_far_point_underflows():
    distance, exponent = says("40 standard deviations from a mean has a density near $e^{-800}$")
    assert exponent == -(distance**2) / 2
    assert stats.norm.pdf(distance) == 0


def test_the_tolerance_of_the_whole_em():
    (tolerance,) = says("within 0.02 of its maximum")
    (x,) = ex._two_clusters()[0]
    weights, means, variances = ex.whole_em(x)
    sds = np.sqrt(variances)

    def shortfall(shift):
        both = [
            weights @ stats.norm.pdf(x, m[:, None], sds[:, None]) for m in (means, means + shift)
        ]
        return np.log(both[0] / both[1]).sum()

    for shift in np.linspace(0.01, 0.03, 21):
        accepted = ex._judge_em((weights, means + shift, variances), x) is None
        assert accepted == (shortfall(shift) < tolerance)


def test_the_poisson_update_maximises_q():
    x, weights, means, _ = poisson.POISSON_EM.cases()[2]
    joint = weights * stats.poisson.pmf(x[:, None], means)
    r = joint / joint.sum(axis=1, keepdims=True)
    best = minimize(lambda u: -np.sum(r * stats.poisson.logpmf(x[:, None], np.exp(u))), np.ones(3))
    new_weights, new_means = poisson.poisson_mixture_em(x, weights, means, 1)
    assert new_means == pytest.approx(np.exp(best.x), rel=1e-4)
    assert new_weights == pytest.approx(r.mean(axis=0))


def test_the_variance_updates_maximise_their_objectives():
    rng = np.random.default_rng(0)
    x, r = rng.normal(size=30), rng.dirichlet([1, 1], 30)
    _, means, variances = ex.mixture_m_step(x, r, None)

    def best(objective):
        return minimize_scalar(lambda v: -objective(v), bounds=(0.1, 5)).x

    def q(v, k):
        return r[:, k] @ stats.norm.logpdf(x, means[k], np.sqrt(v))

    def log_prior(v):
        return stats.invgamma.logpdf(v, 3 / 2, scale=7 / 2) + stats.norm.logpdf(0, 0, np.sqrt(v))

    assert variances[0] == pytest.approx(best(lambda v: q(v, 0)), rel=1e-4)
    shared = best(lambda v: q(v, 0) + q(v, 1))
    assert ex.shared_variance(x, r, means) == pytest.approx(shared, rel=1e-4)
    with_prior = map_step(x[:, None], r, lk.MixturePrior(1, 0, 1e-9, dof=3, scale=7))[2][0, 0, 0]
    assert with_prior == pytest.approx(best(lambda v: q(v, 0) + log_prior(v)), rel=1e-4)


def test_the_covariance_update_maximises_q():
    rng = np.random.default_rng(0)
    X, r = rng.normal(size=(30, 2)) @ [[1, 0.6], [0, 2]], rng.dirichlet([1, 1], 30)
    _, means, covariances = gm.m_step(X, r)

    def matrix(u):
        factor = np.array([[np.exp(u[0]), 0], [u[1], np.exp(u[2])]])
        return factor @ factor.T

    best = minimize(
        lambda u: -r[:, 0] @ stats.multivariate_normal.logpdf(X, u[3:], matrix(u)), np.zeros(5)
    ).x
    assert means[0] == pytest.approx(best[3:], abs=1e-4)
    assert covariances[0] == pytest.approx(matrix(best), abs=1e-4)


def test_hard_and_soft_assignments():
    assert over_seeds("build_a_mixture", "Far apart")[0].max() <= 1
    assert over_seeds("build_a_mixture", "One peak")[0].min() > 50


def test_equally_far_colours_have_different_mahalanobis_distances():
    presets = lecture(3)["covariance_matrix"].presets
    along, across = "Both higher", "One higher, one lower"
    offsets = [np.subtract(presets[name]["colour"], 128) for name in (along, across)]
    assert says("both 30 levels above the mean, or red 30 above and green 30 below") == [
        offsets[0][0] * (offsets[0][0] == offsets[0][1]),
        *(offsets[1] * [1, -1]),
    ]
    # Along the diagonals, the variances are the eigenvalues σ²(1 ± ρ).
    exact = [np.hypot(30, 30) / (30 * np.sqrt(1 + sign * 0.8)) for sign in (1, -1)]
    quoted = says(r"$\Delta=1.1$, and *One higher, one lower* has $\Delta=3.2$")
    assert quoted == exact
    assert quoted == [numbers("covariance_matrix", name)[1] for name in (along, across)]


@pytest.mark.parametrize("steps", [1, 3, 50])
def test_the_listing_gives_the_packages_result(steps):
    names = lecture(3)
    x, start = names["durations"], (np.array([0.4, 0.6]), np.array([2, 3]), np.array([1, 0.5]))
    assert says("of 272 eruptions") == [len(x)]
    fit = lk.fit_mixture(x, 2, init=lk.GaussianMixture(*start), max_iter=steps, tol=0).params
    expected = fit.weights, fit.means.ravel(), fit.covariances.ravel()
    assert np.allclose(names["gaussian_mixture_em"](x, *start, steps), expected, rtol=1e-9)


def test_the_listing_has_converged():
    names = lecture(3)
    best = lk.fit_mixture(names["durations"], 2, tol=1e-10, rng=0).params
    assert names["mu"] == pytest.approx(np.sort(best.means.ravel()), abs=1e-4)


def test_stepping_reaches_the_maximum_or_a_local_one():
    converged = numbers("place_and_step", "Converged")[-1]
    assert (
        says("reaches −1130.3")
        == [converged]
        == [round(lecture(3)["faithful_fit"].log_likelihood, 1)]
    )
    assert says("at −6, 4 and 8") == list(toys.ON_A_LINE.means.ravel())
    start = lecture(3)["place_and_step"].presets["Local maximum"]["means"]
    assert says("at −7 and −5, and the third at 6") == list(start)
    stuck = numbers("place_and_step", "Local maximum")[-1]
    assert numbers("place_and_step", "Local maximum", means=(-7, 4, 6))[-1] > stuck + 100
    (restarts,) = says("restarts=10")
    fit = lk.fit_mixture(gm.example("on a line"), 3, restarts=int(restarts), rng=0)
    assert fit.log_likelihood > stuck + 100


def share_in_their_species(X, mixture):
    labels, species = mixture.responsibilities(X).argmax(1), lk.data.penguins()["species"]
    return sum(species[labels == k].value_counts().max() for k in set(labels)) / len(X)


def test_the_three_groups_of_penguins_are_the_species():
    X = gm.example("penguins")
    start = gm.start_at(X, gm.spread_means(X, 3)["xy"])
    assert share_in_their_species(X, lk.fit_mixture(X, 3, init=start, max_iter=40).params) > 0.9


def test_two_species_are_alike_in_flipper_length_and_mass():
    X = lk.data.penguins()[["flipper_length_mm", "body_mass_g"]]
    assert share_in_their_species(X, lk.fit_mixture(X, 3, rng=0).params) < 0.85
    three = numbers("own_table")[-1]
    assert three < min(numbers("own_table", f"{k} components")[-1] for k in ("Two", "Five"))


def test_averaging_a_fit_with_its_renumbered_copy_ruins_it():
    names = lecture(3)
    found, swapped, averaged = (
        names[name].log_density(names["faithful"]).sum()
        for name in ("found", "swapped", "averaged")
    )
    assert swapped == pytest.approx(found)
    assert averaged < found - 100


def test_the_prior_prevents_the_collapse():
    assert "L infinite" in readout(lecture(3)["collapse"], "Collapse")
    assert says("the sd stops at 0.05") == [numbers("collapse", "Very weak prior")[1]]
    assert says("the sd is 0.49") == [numbers("collapse", "One extra point")[1]]
    prior = lk.MixturePrior(1, 0, 1e-9, dof=1, scale=1)
    alone = map_step(np.array([[3.0]]), np.ones((1, 1)), prior)[2].item()
    assert says(r"\sqrt{1/5}\approx0.45") == [1, 1 / alone, np.sqrt(alone)]


def test_the_spike_stays_within_its_axes():
    figure = lecture(3)["collapse"]
    for nu in choices(figure.controls["nu"]):
        for step in (0, 4, 5, 13, 20):
            assert layout_faults(figure, {"nu": nu, "step": step}) == [], (nu, step)


def test_thirty_components_beat_the_truth_only_on_the_training_points():
    assert says("Take 1,000 uniform points") == [len(gm.uniform_square(0)[0])]
    X, held_out = gm.uniform_square(1)
    (k,), (steps,) = says("a mixture of 30 Gaussians"), says("after 200 steps")
    start = gm.start_from_labels(X, lk.kmeans(X, int(k), max_iter=5, rng=1).labels)
    fit = lk.fit_mixture(X, int(k), covariance="diag", init=start, max_iter=int(steps), tol=0)
    scores = [fit.params.log_density(points).mean() for points in (X, held_out)]
    assert numbers("overfitting", "Thirty components") == pytest.approx(scores, abs=5e-4)

    (_, early), (training, late) = np.transpose(
        [[numbers("overfitting", p, seed=seed) for p in ("Five steps", None)] for seed in SEEDS],
        (1, 2, 0),
    )
    (about_training,), (about_late,) = says("about +0.05 per point"), says("about −0.15")
    assert nearly_always(abs(training - about_training) < 0.03)
    assert nearly_always((abs(late - about_late) < 0.05) & (late < early))


def test_black_pixels_collapse_a_fit_without_a_prior():
    photo, sample = gm.photo_and_sample("astronaut", 6)
    assert says("a random sample of 10,000 pixels") == [len(sample)]
    assert says("About 10% of the pixels") == [np.mean(photo.max(axis=2) == 0)]
    samples = [gm.photo_and_sample("astronaut", 6, seed)[1] for seed in SEEDS]
    without = [gm.fit_colours(X, 6, False, seed) for seed, X in enumerate(samples)]
    assert nearly_always([fit.status == "collapsed" for fit in without])
    for seed, X in enumerate(samples):
        fit = gm.fit_colours(X, 6, True, seed)
        black = fit.params.responsibilities([[0, 0, 0]]).argmax()
        assert fit.status != "collapsed"
        assert fit.params.sds[black].max() < 0.01
    assert "collapses" in readout(lecture(3)["segmentation"], "No prior")
    assert "collapses" not in readout(lecture(3)["segmentation"], "Black pixels")


def test_the_share_of_uncertain_pixels_is_that_of_the_whole_photograph():
    photo, sample = gm.photo_and_sample("coffee", 6)
    assert min(photo.shape[:2]) >= 300
    r = gm.fit_colours(sample, 6, True, 0).params.responsibilities(photo.reshape(-1, 3))
    share, level = numbers("segmentation")
    assert level == photographs.UNCERTAIN
    assert share == pytest.approx(100 * np.mean(1 - r.max(axis=1) > level), abs=0.5)


def test_k_means_is_the_limit_of_the_e_step():
    X, means = gm.example("shapes").to_numpy(), toys.SHAPES.means
    narrow = lk.GaussianMixture([0.8, 0.15, 0.05], means, np.tile(1e-6 * np.eye(2), (3, 1, 1)))
    assert narrow.responsibilities(X) == pytest.approx(np.eye(3)[nearest_centres(X, means)])


def test_k_means_plus_plus_usually_does_better_than_a_random_start():
    k = len(toys.SIX_CLUSTERS.weights)
    assert says("about 1.5%") == [math.factorial(k) / k**k]
    assert np.sum(over_seeds("initialisation")[1] > -980) <= 12
    assert np.sum(over_seeds("initialisation", "Start with k-means++")[1] > -980) >= 17


def test_many_starts(monkeypatch):
    _, starts, default, _, random = numbers("many_starts")
    assert starts == default > random
    assert max(numbers("many_starts", "Too many components")[2:5]) < starts

    options, fit = {}, lecture(3)["faithful_fit"]
    monkeypatch.setattr(
        gm.drawings, "fit_mixture", lambda *_, **given: options.update(given) or fit
    )
    gm.drawings._final.__wrapped__("shapes", 2, "random", 0)
    assert says("up to 50 steps each") == [options["max_iter"]]


def test_the_last_gain_rule_stops_too_soon():
    threshold = lecture(3)["plateau"].presets["Stopped too soon"]["threshold"]
    assert says("such as 0.001 per point") == [threshold]
    about, least = says("after about 6 steps, with $L$ more than 200 below")
    waits = []
    for seed in SEEDS:
        step, missed = numbers("plateau", "Stopped too soon", seed=seed)
        assert about - 1 <= step <= about + 2
        assert missed > least
        step, missed = numbers("plateau", "Small threshold", seed=seed)
        assert missed == 0
        waits.append(step)
    assert 25 <= min(waits) < 60
    assert max(waits) > 200


def test_hard_em_is_biased_on_every_seed():
    distance, true_distance, sd, true_sd = over_seeds("soft_and_hard", "Hard is biased")
    quoted = says("the means is 2, and the estimate is near 2.3")
    quoted += says("The true sd is 1, and the estimate is near 0.8")
    assert quoted == [true_distance[0], distance.mean(), true_sd[0], sd.mean()]
    assert distance == pytest.approx(float(quoted[1]), abs=0.11)
    assert sd == pytest.approx(float(quoted[3]), abs=0.04)
    assert nearly_always(abs(over_seeds("soft_and_hard", "Soft")[0] - true_distance) < 0.15)
    soft = numbers("soft_and_hard", "No overlap", variant="soft")
    assert numbers("soft_and_hard", "No overlap") == pytest.approx(soft, abs=0.011)


def test_both_measures_reject_too_few_and_too_many(monkeypatch):
    figure, drawn = lecture(3)["how_many"], []
    assert numbers("how_many", "Too many")[0] > numbers("how_many")[0]
    monkeypatch.setattr(gm, "draw_choices", lambda _, scores: drawn.append(list(scores.values())))
    for data in ("Old Faithful", "shapes"):
        figure.controls["data"].value = data
        for seed in SEEDS[1:] if data == "Old Faithful" else SEEDS[-2::-1]:
            figure.controls["seed"].value = seed
    monkeypatch.undo()
    figure._scenes.on_screen.reusable = False
    figure.apply_preset(None)

    (faithful_bic, _), (bic, held_out) = np.reshape(drawn, (2, 20, 2, 8)).transpose(0, 2, 1, 3)
    assert nearly_always(faithful_bic.argmin(axis=1) + 1 == float(*says("BIC chooses 2")))
    for other in (2, 8):
        assert nearly_always(bic[:, 3 - 1] < bic[:, other - 1])
        assert nearly_always(held_out[:, 3 - 1] > held_out[:, other - 1])
