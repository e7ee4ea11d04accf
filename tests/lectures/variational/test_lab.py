"""The lab, as students do it: with answers of their own, with mistakes, and with an upload."""

import io
import re
from functools import cache

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage, optimize, stats
from scipy.special import expit

import lecturekit as lk
from lecturekit.course.checks.layout import layout_faults
from lecturekit.data import pages
from lecturekit.lectures import variational as mf
from lecturekit.lectures.variational import lab, page
from tests.lectures.answers import assert_accepted, assert_refused, each
from tests.lectures.quotes import Quotes
from tests.notebooks.running import lecture, readout

says = Quotes(7)
CROSS = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]


def neighbour_sums(s):
    return ndimage.convolve(s, CROSS, mode="constant")


def squares(shape):
    odd = np.add.outer(*map(np.arange, shape)) % 2 == 1
    return ~odd, odd


def sweep(m, h, J, mean=lambda a: 2 * expit(2 * a) - 1):
    m = m.copy()
    for mask in squares(m.shape):
        m[mask] = mean((h + J * neighbour_sums(m))[mask])
    return m


def elbo(x, m, sigma, J):
    total = J * np.sum(m * neighbour_sums(m)) / 2 + stats.bernoulli.entropy((1 + m) / 2).sum()
    return total + sum(np.sum((1 + s * m) / 2 * stats.norm.logpdf(x, s, sigma)) for s in (-1, 1))


def noise_sd(x, m):
    return np.mean(x**2 - 2 * x * m + 1) ** 0.5


def denoise(x, sigma, J, sweeps, update, bound, m_step):
    m, rows = np.tanh(x / sigma / sigma), np.zeros((2, sweeps))
    for t in range(sweeps):
        m = update(m, h=x / sigma / sigma, J=J)
        sigma = m_step(x, m)
        rows[:, t] = sigma, bound(x, m, sigma, J)
    return m, *rows


def checkerboard_sweep(s, h, J, u, neighbour_sums):
    for mask in squares(s.shape):
        s = np.where(mask, 2.0 * (u < expit(2 * (h + J * neighbour_sums(s)))) - 1, s)
    return s


ANSWERS = dict(zip([e.name for e in lab.EXERCISES], [sweep, elbo, noise_sd, denoise], strict=True))


def with_sweep(update):
    return lambda x, sigma, J, sweeps, _, *others: denoise(x, sigma, J, sweeps, update, *others)


def as_file(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    file.seek(0)
    return file


@pytest.fixture
def figure_with(monkeypatch):
    """What the lab's figure says once these functions are defined, by default on a small upload."""
    figure = lecture(7)["your_page"]
    small = (255 * lk.data.image("page", 60, grey=True)).astype(np.uint8)

    def read(functions, pixels=small, layout=False):
        for name, function in functions.items():
            monkeypatch.setitem(lecture(7), name, function)
        assert not layout or layout_faults(figure, {"file": as_file(pixels)}) == []
        return readout(figure, file=as_file(pixels), zoom=layout)

    return read


@cache
def reference(sigma, guess):
    truth, x = mf.noisy_page(noise_sd=sigma)
    solutions = [exercise.solution for exercise in lab.EXERCISES]
    return truth, x, mf.clean_page(*solutions, x, guess, truth)


def sd_by_search(x, m):
    options = {"bounds": (0.1, 9), "options": {"xatol": 1e-9}}
    return optimize.minimize_scalar(lambda sd: -lab.denoising_elbo(x, m, sd, 1), **options).x


@each(
    *ANSWERS.items(),
    ("best_noise_sd", sd_by_search),
    ("update_spin_means", lambda m, h, J: lk.Ising(h, J).mean_field(start=m, max_iter=1).params),
    ("denoising_elbo", lambda x, m, sigma, J: elbo(x, m.clip(-1 + 1e-12, 1 - 1e-12), sigma, J)),
)
def test_a_right_answer_is_accepted(row):
    assert_accepted(*row)


@each(
    ("update_spin_means", lambda m, h, J: np.tanh(h + J * neighbour_sums(m)), "old means"),
    ("update_spin_means", lambda m, h, J: np.copyto(m, sweep(m, h, J)) or m, "changed its input"),
    ("denoising_elbo", lambda x, m, sigma, J: elbo(x, m, sigma, 2 * J), "twice"),
    ("denoising_elbo", lambda x, m, sigma, J: elbo(x, m, sigma**2, J)),
    ("mean_field_denoise", with_sweep(lambda m, h, J: sweep(np.tanh(h), h, J)), "starts again"),
    ("best_noise_sd", lambda x, m: np.std(x - m)),
    ("mean_field_denoise", lambda x, sigma, J, sweeps, *f: denoise(x, sigma, J, 2, *f)),
)
def test_a_shortcut_is_refused(row):
    assert_refused(*row)


def test_the_reference_agrees_with_the_package():
    _, x, result = reference(1.0, 2.0)
    fit = lk.variational.fit_noise_level(x, page.COUPLING, noise_sd=2, max_iter=page.SWEEPS, tol=0)
    np.testing.assert_allclose(result.means, fit.params.mean, atol=1e-9)
    np.testing.assert_allclose(result.elbos * x.size, fit.objective[1:])
    assert np.diff(result.elbos).min() > 0


def test_the_settings_and_scores_in_the_text():
    truth, x, result = reference(1.0, 2.0)
    assert says("426 × 636 pixels") == list(x.shape)
    assert says("for 20 sweeps, with $J=0.7$") == [len(result.errors), page.COUPLING]
    gibbs = mf.gibbs_baseline({}, x, 1, truth).errors
    assert says("runs for 50 sweeps") == [len(gibbs)]
    assert says("Thresholding gets 16%") == [mf.error(x, truth)]
    assert 2 * says("both methods end near 0.9%") == [result.error, gibbs[-1]]
    goal = says("at most 1.1 times")[0] * gibbs[-1]
    counts = [1 + np.argmax(errors <= goal) for errors in (result.errors, gibbs)]
    shown = re.findall(r"\((\d+)\)", readout(lecture(7)["your_page"]))
    assert list(map(int, shown)) == counts
    quick, slow = says("needs 2 sweeps to come near that error, and Gibbs sampling about 15")
    assert counts == [quick, pytest.approx(slow, abs=5)]
    package = lk.Ising.from_noisy(x, 1, page.COUPLING).gibbs(len(gibbs), rng=1).mean
    assert gibbs[-1] == pytest.approx(mf.error(package, truth), rel=0.05)


def test_what_the_presets_show():
    truth, x, result = reference(1.0, 2.0)
    edges = ndimage.maximum_filter(truth, 3) != ndimage.minimum_filter(truth, 3)
    assert edges[np.sign(result.means) != truth].mean() > 0.8
    low = reference(1.0, 0.3)[2]
    assert 2 * says("the same value, 0.99") == [low.sigmas[-1], result.sigmas[-1]]
    assert says("about 3% of the pixels stay wrong") == [reference(2.0, 1.0)[2].error]
    functions = {**ANSWERS, "update_spin_means": lambda m, h, J: sweep(m, h, J, np.sign)}
    functions["denoising_elbo"] = lab.denoising_elbo
    icm = mf.clean_page(*functions.values(), x, 2.0, truth)
    assert icm.error > result.error
    assert icm.elbos[-1] < result.elbos[-1]


def test_right_answers_get_the_score_of_the_reference_on_a_large_photograph(figure_with):
    photo = (255 * lk.data.image("astronaut")).astype(np.uint8).repeat(6, 0).repeat(8, 1)
    text = figure_with(ANSWERS | {"denoising_elbo": lab.denoising_elbo}, photo)
    yours, theirs = re.search(r"yours (.*), reference (.*), Gibbs", text).groups()
    assert yours == theirs
    assert text.endswith("All your functions are correct.")


def test_a_missing_function_is_named(figure_with):
    text = figure_with({name: f for name, f in ANSWERS.items() if name != "best_noise_sd"})
    assert "Still to write: best_noise_sd." in text
    assert "yours" not in text


@pytest.mark.parametrize("exercise", lab.EXERCISES, ids=lambda exercise: exercise.name)
def test_every_listed_mistake_gives_a_picture_and_its_explanation(figure_with, exercise):
    for explanation, mistake in exercise.mistakes.items():
        text = figure_with(ANSWERS | {exercise.name: mistake})
        assert "yours" in text
        assert explanation in text


@each(
    ("update_spin_means", lambda m, h, J: np.where(h > 0, np.nan, m)),
    ("update_spin_means", lambda m, h, J: h + J * neighbour_sums(m) * 1e30),
    ("update_spin_means", lambda m, h, J: sweep(m, h, J).ravel()),
    ("denoising_elbo", lambda x, m, sigma, J: -np.inf),
    ("denoising_elbo", lambda x, m, sigma, J: x * m),
    ("best_noise_sd", lambda x, m: 0.0),
    ("mean_field_denoise", lambda x, *_: (x[1:].T, [], [])),
    ("mean_field_denoise", lambda x, *_: (x.ravel(), 1, 1)),
    ("mean_field_denoise", lambda x, *_: x),
)
def test_a_result_that_makes_no_sense_is_still_drawn_or_explained(figure_with, row):
    name, function = row
    assert f"\n{name}: " in figure_with(ANSWERS | {name: function}, layout=True)


def test_a_pasted_gibbs_sampler_is_used_unless_it_fails(figure_with):
    assert "yours stopped with KeyError" in figure_with({"checkerboard_sweep": checkerboard_sweep})
    assert "your Gibbs" in figure_with({"neighbour_sums": neighbour_sums})
    truth, x = mf.noisy_silhouette("page", 1, 0, 300)
    own, package = (mf.gibbs_baseline(names, x, 1, truth).errors for names in (lecture(7), {}))
    assert own[-1] != package[-1]
    assert own[-1] == pytest.approx(package[-1], rel=0.1)


def test_a_pasted_sampler_ends_with_its_score_from_lecture_6():
    truth, x = (picture[:80, :120] for picture in pages.noisy_page())
    rng, states = np.random.default_rng(pages.GIBBS_SEED), [np.sign(x)]
    for _ in range(pages.GIBBS_SWEEPS):
        u = rng.random(x.shape)
        states.append(checkerboard_sweep(states[-1], x, pages.COUPLING, u, neighbour_sums))
    names = {"checkerboard_sweep": checkerboard_sweep, "neighbour_sums": neighbour_sums}
    errors = mf.gibbs_baseline(names, x, pages.NOISE_SD, truth).errors
    assert errors[-1] == mf.error(sum(states[1 + pages.GIBBS_WARMUP :]), truth)
    assert list(errors) == [
        mf.error(sum(states[1 + t // 5 : 1 + t]), truth) for t in range(1, len(states))
    ]
