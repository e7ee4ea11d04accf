"""Hidden Markov models beside hmmlearn, and the Kalman filter beside statsmodels.

Each row gives both CPU times and the largest difference between the results. The peers are not
among the requirements: `pip install hmmlearn statsmodels`.
"""

import time
import timeit
from functools import partial
from importlib.util import find_spec

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

import lecturekit as lk
from lecturekit.support.progress import silent


def compare(work, ours, theirs, tolerance=1e-6):
    """Time two jobs that give the same numbers, and fail if they do not."""
    difference = np.abs(np.asarray(ours()) - theirs()).max()
    a, b = (
        1e3 * min(timeit.repeat(job, timer=time.process_time, repeat=2, number=1))
        for job in (ours, theirs)
    )
    print(f"{work:52} {a:8.1f} ms  beside {b:7.1f} ms  {b / a:5.2f}×  differs by {difference:.0e}")
    if not difference <= tolerance:
        raise AssertionError(f"{work}: the results differ.")


def hidden_markov(T, k, left_to_right=False):
    from hmmlearn.hmm import GaussianHMM

    rng, means = np.random.default_rng(0), 2.0 * np.arange(k)
    initial, A = np.full(k, 1 / k), 0.9 * np.eye(k) + 0.1 * rng.dirichlet(np.ones(k), k)
    z = rng.integers(k, size=T // 10).repeat(10)
    if left_to_right:
        A, z = np.triu(A) / np.triu(A).sum(axis=1, keepdims=True), np.sort(z)
    y = means[z, None] + rng.normal(size=(T, 1))
    model, size = lk.HiddenMarkov(initial, A), f"T={T:,}, k={k}" + ", left to right" * left_to_right

    def log_likelihoods(means):
        return -((y - means) ** 2 + np.log(2 * np.pi)) / 2

    def peer():
        hmm = GaussianHMM(k, init_params="", params="stm", n_iter=5, tol=-np.inf)
        hmm.startprob_, hmm.transmat_ = initial, A
        hmm.means_, hmm.covars_ = means[:, None], np.ones((k, 1))
        return hmm

    def m_step(marginals):
        return y[:, 0] @ marginals / marginals.sum(axis=0)

    hmm = peer()
    compare(
        f"evidence, {size}",
        lambda: model.filter(log_likelihoods(means)).log_evidence / T,
        lambda: hmm.score(y) / T,
    )
    compare(
        f"smooth, {size}",
        lambda: model.smooth(log_likelihoods(means)).marginals,
        lambda: hmm.predict_proba(y),
    )
    compare(
        f"viterbi, {size}", lambda: model.viterbi(log_likelihoods(means)), lambda: hmm.predict(y)
    )
    if not left_to_right:
        fit = partial(model.baum_welch, log_likelihoods, m_step, means, max_iter=5, tol=0)
        compare(
            f"5 steps of Baum–Welch, {size}",
            lambda: fit().params.transition,
            lambda: peer().fit(y).transmat_,
        )


def tracker(noise=0.1):
    """Constant velocity in the plane, with the position observed."""
    F, Q = np.eye(4) + np.eye(4, k=2), np.kron([[0.25, 0.5], [0.5, 1]], noise * np.eye(2))
    return lk.StateSpace(F, Q, np.eye(2, 4), 1, np.zeros(4), 100)


def kalman(T, missed, noise=0.1):
    from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother

    model, rng = tracker(noise), np.random.default_rng(0)
    y = rng.normal(size=(T, 2)).cumsum(axis=0)
    y[rng.random(y.shape) < missed] = np.nan
    peer = KalmanSmoother(2, 4, design=model.observation, obs_cov=model.observation_noise)
    peer["transition"], peer["selection"] = model.transition, np.eye(4)
    peer["state_cov"] = model.transition_noise
    peer.bind(y)
    peer.initialize_known(model.mean, model.covariance)
    size = f"T={T:,}, {missed:.0%} missed" + ", no noise" * (noise == 0)
    for name, ours, theirs in [
        ("filter", lambda: model.filter(y).means, lambda: peer.filter().filtered_state.T),
        ("smooth", lambda: model.smooth(y).means, lambda: peer.smooth().smoothed_state.T),
    ]:
        compare(f"Kalman {name}, {size}", ours, theirs)


def particles(T, n):
    """The whole filter beside the time that the model's own functions take."""
    y, rng = np.random.default_rng(0).normal(size=T).cumsum(), np.random.default_rng(0)
    start, x = lambda n, rng: rng.normal(size=n), np.zeros(n)

    def move(x, rng):
        return x + rng.normal(size=x.shape)

    run = partial(lk.particle_filter, start, move, stats.norm.logpdf, y, n, rng=0)
    ours, own = (
        1e3 * min(timeit.repeat(job, timer=time.process_time, repeat=2, number=1))
        for job in (run, lambda: [stats.norm.logpdf(move(x, rng), yt).sum() for yt in y])
    )
    print(f"{f'particle_filter, T={T:,}, n={n:,}':52} {ours:8.1f} ms  the model {own:4.1f} ms")


def main():
    if not (find_spec("hmmlearn") and find_spec("statsmodels")):
        print("Sequences beside their peers need `pip install hmmlearn statsmodels`.")
        return
    with threadpool_limits(1), silent():
        for T, k in [(100, 3), (1000, 3), (100_000, 3), (10_000, 30)]:
            hidden_markov(T, k)
        hidden_markov(100_000, 3, left_to_right=True)
        for T, missed in [(100, 0.1), (100_000, 0), (100_000, 0.1)]:
            kalman(T, missed)
        kalman(10_000, 0, noise=0)
        particles(100, 1000)
        particles(100, 50_000)


if __name__ == "__main__":
    main()
