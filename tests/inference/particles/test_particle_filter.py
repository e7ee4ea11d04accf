import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import lecturekit as lk

Y = np.random.default_rng(0).normal(size=15).cumsum()
Y[[4, 5]] = np.nan


def move(x, rng):
    return x + rng.normal(size=x.shape)


def log_likelihood(x, y):
    return -((x - y) ** 2 + np.log(2 * np.pi)) / 2


def run(**changes):
    model = {"start": lambda n, rng: rng.normal(size=n), "move": move, "n": 500, "rng": 0}
    given = model | {"log_likelihood": log_likelihood, "observations": Y} | changes
    return lk.particle_filter(**given)


def agrees_with_kalman(**options):
    kalman, runs = lk.StateSpace(1, 1, 1, 1, 0, 1).filter(Y), 40
    exact = np.r_[kalman.means[:, 0], kalman.predicted.means[:, 0], 1]
    estimates = []
    for seed in range(runs):
        found = run(rng=seed, **options)
        predicted = np.vecdot(found.predicted_weights, found.particles)
        ratio = np.exp(found.log_evidence - kalman.log_evidence)
        estimates.append(np.r_[found.means, predicted, ratio])
    errors = np.std(estimates, axis=0, ddof=1) / np.sqrt(runs)
    return (np.abs(np.mean(estimates, axis=0) - exact) < 5 * errors).all()


@pytest.mark.parametrize("share", [0.5, 1])
def test_it_agrees_with_kalman(share):
    assert agrees_with_kalman(resample_below=share)


def test_a_filter_that_keeps_its_weights_after_resampling_does_not(monkeypatch):
    def select(w, rng):
        ancestors = rng.choice(len(w), len(w), p=w)
        return ancestors, np.log(w[ancestors] / w[ancestors].sum())

    monkeypatch.setattr("lecturekit.inference.particles.bootstrap.select", select)
    assert not agrees_with_kalman()


def test_a_filter_down_to_one_particle_says_so():
    assert run().problems == []
    never = run(observations=np.zeros(300), n=50, resample_below=0)
    assert "down to one particle" in never.problems[0]
    assert "Do not trust" in repr(never)
    assert (never.ancestors == np.arange(50)).all()
    shared = run(observations=np.zeros(100), n=20, move=lambda x, rng: x + rng.normal(0, 5))
    assert "its own noise" in shared.problems[-1]


def test_paths_follow_the_ancestors():
    found = run(move=lambda x, rng: x + 1, resample_below=1)
    assert found.resampled.any()
    assert_allclose(np.diff(found.paths, axis=0), 1)


def test_functions_may_change_their_arguments():
    def moving(x, rng):
        x += rng.normal(size=x.shape)
        return x

    def weighing(x, y):
        x -= y
        y *= 0
        return log_likelihood(x, 0) - 1000

    y, plain = Y[:, None].copy(), run()
    found = run(move=moving, log_likelihood=weighing, observations=y)
    assert np.array_equal(found.particles, plain.particles)
    assert found.log_evidence == pytest.approx(plain.log_evidence - 13_000)
    assert_allclose(y[:, 0], Y)
    for same in pd.Series(Y, index=range(15, 0, -1)), [None if np.isnan(v) else v for v in Y]:
        assert np.array_equal(run(observations=same).weights, plain.weights)


def test_a_weight_that_underflows_can_recover():
    model = lambda n, rng: [[0, 5], [1, 5]], lambda x, rng: x, lambda x, y: y
    found = lk.particle_filter(*model, [[0, -3000], [-np.inf, 0]], 2, resample_below=0)
    assert_allclose(found.means, [[0, 5], [1, 5]])
    assert found.log_evidence == pytest.approx(-3000 + np.log(0.5))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": lambda n, rng: 0}, "start gave 0"),
        ({"move": lambda x, rng: None}, "move gave None at time 1"),
        ({"move": lambda x, rng: x / 0}, "must be finite"),
        ({"log_likelihood": lambda x, y: x.sum()}, "one number for each particle"),
        ({"log_likelihood": lambda x, y: np.log(x)}, "gave nan at time 0"),
        ({"log_likelihood": lambda x, y: np.log(0 * x + (y != Y[3]))}, "time 3 .* impossible"),
        ({"observations": []}, "empty"),
        ({"resample_below": 100}, "share of n"),
        ({"n": 10**12}, "GB of memory"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        run(**change)
