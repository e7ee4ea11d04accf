import subprocess
import sys

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

import lecturekit as lk

# AR(1) with coefficient 0.6: variance 1, and autocorrelation time 4.
X = lfilter([0.8], [1, -0.6], np.random.default_rng(0).normal(size=(4, 20_000)))


def test_known_values_of_an_autoregression():
    assert lk.ess(X) == pytest.approx(X.size / 4, rel=0.1)
    assert lk.mcse(X) == pytest.approx(np.sqrt(4 / X.size), rel=0.05)
    assert max(lk.rhat(X), lk.rhat(X[0])) < 1.01 < lk.rhat(X + np.eye(4, 1))
    np.testing.assert_allclose(lk.autocorrelation(X, 5), 0.6 ** np.arange(6), atol=0.02)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_units_do_not_matter(unit):
    assert lk.ess(X * unit) == pytest.approx(lk.ess(X))
    assert lk.mcse(X * unit) / unit == pytest.approx(lk.mcse(X))


@pytest.mark.parametrize("measure", [lk.ess, lk.rhat, lk.mcse])
def test_swapped_axes_and_chains_that_never_moved(measure):
    with pytest.raises(ValueError, match=r"\(chains, n"):
        measure(X.T)
    stuck = np.arange(4.0)[:, None].repeat(100, 1)
    values = measure(np.stack([X[:, :100], stuck, X[:, :100] > 0], -1))
    assert np.isnan(values).tolist() == [False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_ess_rhat_and_mcse_equal_those_of_arviz(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        shape = rng.integers(2, 6), rng.choice([8, 9, 10, 11, 13, 30, 201, 1000])
        x = lfilter([1], [1, -rng.choice([-0.9, 0, 0.5, 0.999])], rng.standard_t(3, shape))
        x = x.round() if rng.random() < 0.3 else x + rng.choice([0, 3]) * np.eye(shape[0], 1)
        x = (x - x.min()) / np.ptp(x)  # ties between distances from the median depend on rounding
        for name in ("ess", "rhat", "mcse"):
            expected = getattr(array_stats, name)(x, chain_axis=0, draw_axis=1)
            assert getattr(lk, name)(x) == pytest.approx(expected, rel=1e-9)


def test_a_printed_run_of_nuts_loads_no_heavy_library():
    code = (
        "import sys, lecturekit as lk; print(lk.nuts(lambda x: -x * x, 0, 20, warmup=20, rng=0));"
        "assert not {'scipy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
