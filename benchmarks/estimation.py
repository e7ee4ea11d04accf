"""The per-pixel conjugate update beside a loop over pixels, and linear fits beside scikit-learn."""

import numpy as np
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.svm import SVC

import lecturekit as lk
from benchmarks.timing import best_seconds, report


def compare_pixels(n, h, w):
    frames = np.random.default_rng(0).normal(0.5, 0.1, (n, h, w))
    prior = lk.NormalInverseGamma(0.5, 0.01, 2, 0.02)

    def one_row_by_pixel():
        return [prior.update(pixel) for pixel in frames[:, 0].T]

    ours, row, bare = best_seconds(
        lambda: prior.update(frames), one_row_by_pixel, lambda: (frames.mean(0), frames.var(0))
    )
    report(f"update, {n} frames of {h}×{w}: loop (one row × {h})", ours, row * h)
    report(f"update, {n} frames of {h}×{w}: NumPy mean and var", ours, bare)


def compare_linear(n, d, loss, prior, peer):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, d))
    y = X[:, 0] + rng.normal(size=n)
    y = y if loss == "squared" else y > 0
    times = best_seconds(
        lambda: lk.fit_linear(X, y, loss=loss, prior=prior), lambda: peer.fit(X, y), repeats=3
    )
    report(f"fit_linear, {n:,}×{d}, {loss}, {prior}", *times)


def main():
    compare_pixels(3, 256, 256)
    compare_pixels(30, 480, 640)
    for n, d in [(60, 2), (3000, 20)]:
        compare_linear(n, d, "squared", "gaussian", Ridge())
        compare_linear(n, d, "squared", "laplace", Lasso(1 / n, tol=1e-8))
        compare_linear(n, d, "logistic", "gaussian", LogisticRegression(tol=1e-8))
        compare_linear(n, d, "hinge", "gaussian", SVC(kernel="linear"))


if __name__ == "__main__":
    main()
