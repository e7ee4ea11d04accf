"""Missing-value EM by pattern, beside the textbook loop over rows."""

import numpy as np

import lecturekit as lk
from benchmarks.timing import best_seconds, report


def table_with_holes(n, d, share, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) @ (np.eye(d) + rng.random((d, d))) + np.arange(d)
    return np.where(rng.random((n, d)) < share, np.nan, X)


def step_by_row(X, mean, covariance):
    """One step of EM: the new mean and covariance, and the estimates and sds that led to them."""
    filled, sds, doubt = X.copy(), np.zeros(X.shape), np.zeros_like(covariance)
    for row, sd in zip(filled, sds, strict=True):
        m = np.isnan(row)
        if m.any():
            o = ~m
            cross = covariance[o][:, m]
            slopes = np.linalg.solve(covariance[o][:, o], cross).T
            row[m] = mean[m] + slopes @ (row[o] - mean[o])
            conditional = covariance[m][:, m] - slopes @ cross
            doubt[np.ix_(m, m)] += conditional
            sd[m] = np.sqrt(conditional.diagonal())
    return filled.mean(axis=0), np.cov(filled.T, bias=True) + doubt / len(X), filled, sds


def compare(n, d, steps, target=None):
    X = table_with_holes(n, d, 0.2)

    def by_row():
        params = np.nanmean(X, axis=0), np.diag(np.nanvar(X, axis=0))
        for _ in range(steps):
            params = step_by_row(X, *params)[:2]

    def ours():
        return lk.fit_incomplete_normal(X, max_iter=steps, tol=0)

    assert ours().status == "max_iter"
    times = best_seconds(ours, by_row, repeats=2)
    report(f"{n:,}×{d}, a fifth missing, {steps} steps", *times, target)


def main():
    compare(100_000, 5, 3, 30)
    compare(200, 2, 20)
    compare(5_000, 20, 5)  # nearly every row has a pattern of its own


if __name__ == "__main__":
    main()
