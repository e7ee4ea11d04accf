import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg, stats

import lecturekit as lk


def problem(seed, T, d, p, rank):
    rng = np.random.default_rng(seed)
    F, Q, R, P = (rng.normal(size=s) for s in [(d, d), (d, rank), (p, 2 * p), (d, max(rank, 1))])
    F /= np.abs(np.linalg.eigvals(F)).max()
    y = rng.normal(size=(T, p))
    y[1:][rng.random((T - 1, p)) < 0.3] = np.nan
    H, m = rng.normal(size=(p, d)), rng.normal(size=d)
    return lk.StateSpace(F, Q @ Q.T, H, R @ R.T, m, P @ P.T), y


def dense(model, y):
    """Condition one Gaussian over all the states on all that was observed."""
    T, d, seen = len(y), len(model.mean), ~np.isnan(y.ravel())
    spread = np.linalg.inv(np.eye(T * d) - np.kron(np.eye(T, k=-1), model.transition))
    m = spread[:, :d] @ model.mean
    P = spread @ linalg.block_diag(model.covariance, *[model.transition_noise] * (T - 1)) @ spread.T
    H = np.kron(np.eye(T), model.observation)[seen]
    S = H @ P @ H.T + np.kron(np.eye(T), model.observation_noise)[seen][:, seen]
    K, y = np.linalg.solve(S, H @ P).T, y.ravel()[seen]
    covariances = np.einsum("titj->tij", (P - K @ H @ P).reshape(T, d, T, d))
    log_evidence = stats.multivariate_normal(H @ m, S).logpdf(y)
    return (m + K @ (y - H @ m)).reshape(T, d), covariances, log_evidence


@pytest.mark.parametrize(
    ("T", "d", "p", "rank"),
    [(1, 2, 2, 2), (8, 1, 3, 1), (9, 3, 2, 3), (9, 3, 1, 1), (70, 3, 2, 0), (210, 2, 1, 1)],
)
def test_everything_agrees_with_one_dense_gaussian(T, d, p, rank):
    for seed in range(3):
        model, y = problem(seed, T, d, p, rank)
        found = model.smooth(y)
        ours = found.means, found.covariances, found.log_evidence
        for a, b in zip(ours, dense(model, y), strict=True):
            assert_allclose(a, b, atol=1e-7)
        t = T // 2
        for stage, known in (model.filter(y), t + 1), (found.filtered.predicted, max(t, 1)):
            y[known:] = np.nan
            means, covariances, _ = dense(model, y)
            if T > 1:
                assert_allclose(stage.means[t], means[t], atol=1e-7)
                assert_allclose(stage.covariances[t], covariances[t], atol=1e-7)


@pytest.mark.parametrize("T", [10, 300])
@pytest.mark.parametrize("width", [1e12, 1e20, 1e25])
def test_a_very_wide_start_without_noise_gives_least_squares(width, T):
    X = np.c_[np.ones(T), np.arange(T)]
    y = np.random.default_rng(0).normal(X @ [5, 2])
    found = lk.StateSpace([[1, 1], [0, 1]], 0, [1, 0], 1, [0, 0], width).smooth(y)
    assert_allclose(found.means[0], np.linalg.lstsq(X, y)[0], rtol=1e-6)
    assert_allclose(found.covariances[0], np.linalg.inv(X.T @ X), rtol=1e-6)
    assert_allclose(found.means[-1, 1], found.means[0, 1], rtol=1e-6)


def test_100_000_steps_near_1e9_equal_a_banded_solve():
    y = np.random.default_rng(0).normal(size=100_000).cumsum()
    bands = np.tile([[-1.0], [3.0]], len(y))
    bands[1, -1] = 2
    found = lk.StateSpace(1, 1, 1, 1, 1e9, 1).smooth(y + 1e9)
    assert_allclose(found.means[:, 0] - 1e9, linalg.solveh_banded(bands, y), atol=1e-5)
    assert_allclose(found.covariances[100:-100], 1 / np.sqrt(5))


def test_with_nothing_observed_the_prior_spreads():
    found = lk.StateSpace(1, 2, 1, 1, 7, 0).smooth([None, np.nan, None])
    assert_allclose(found.covariances.ravel(), [0, 2, 4])
    assert found.means.tolist() == [[7]] * 3
    assert "log evidence 0.000" in repr(found)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({0: np.eye(3)}, r"transition must .* \(2, 2\)"),
        ({1: [[1, 2], [2, 1]]}, "transition_noise is not positive semidefinite"),
        ({1: -1e-9}, "transition_noise is not positive semidefinite"),
        ({2: [[1], [0]]}, r"observation must have shape \(p, 2\)"),
        ({3: 0}, "observation_noise is not positive definite"),
        ({5: [[1, 0.5], [0, 1]]}, "covariance is not symmetric"),
        ({6: np.zeros((2, 5))}, r"y must have shape \(T, 1\)"),
        ({6: []}, "no rows"),
        ({6: [0, np.inf]}, "inf at row 1"),
        ({5: 1e30}, "At time 0 .* rounding"),
        ({0: 1e100}, "overflow at time 2"),
        ({2: np.ones((300, 2)), 6: np.zeros((20_000, 300))}, "GB of memory"),
    ],
)
def test_bad_input_is_named(change, message, monkeypatch):
    monkeypatch.setattr("lecturekit.support.memory.free_memory", lambda: 1e9)
    *model, y = (dict(enumerate([1, 1, [1, 0], 1, [0, 0], 1, [1, 2, 3]])) | change).values()
    with pytest.raises(ValueError, match=message):
        lk.StateSpace(*model).smooth(y)
