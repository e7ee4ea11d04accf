"""NUTS beside NumPyro: a cold process on eight schools, and the ESS for each gradient.

Needs `pip install numpyro`. Each run is a process of its own, on one core and in float64, with four
chains of 1,000 + 1,000. Its time is CPU time, from the start of Python to the printed summary.
"""

import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import lecturekit as lk

# Rubin (1981): the estimated effect of coaching in eight schools, and its standard error.
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])
YEARS = np.c_[np.ones(60), np.arange(1960, 2020)]
TREND = YEARS @ [-30, 0.02] + np.random.default_rng(0).normal(size=60)
REPEATS = 3


def schools():
    """μ ~ N(0, 5²), τ ~ half-Cauchy(5) and θ = μ + τ z, as the arguments of `nuts`."""

    def log_target(p):
        z, mu, tau = p["z"], p["mu"], p["tau"]
        r = (EFFECTS - mu - tau * z) / ERRORS
        return -(r @ r + z @ z + mu**2 / 25) / 2 - np.log1p(tau**2 / 25)

    def gradient(p):
        z, mu, tau = p["z"], p["mu"], p["tau"]
        r = (EFFECTS - mu - tau * z) / ERRORS**2
        return {"z": tau * r - z, "mu": r.sum() - mu / 25, "tau": r @ z - 2 * tau / (25 + tau**2)}

    return _arguments(log_target, gradient, z=np.zeros(8), mu=0, tau=1)


def centred_schools():
    """The same model with θ itself as the parameter, which makes a funnel."""

    def log_target(p):
        theta, mu, tau = p["theta"], p["mu"], p["tau"]
        r, z = (EFFECTS - theta) / ERRORS, (theta - mu) / tau
        return -(r @ r + z @ z + mu**2 / 25) / 2 - np.log1p(tau**2 / 25) - 8 * np.log(tau)

    def gradient(p):
        theta, mu, tau = p["theta"], p["mu"], p["tau"]
        z = (theta - mu) / tau
        return {
            "theta": (EFFECTS - theta) / ERRORS**2 - z / tau,
            "mu": z.sum() / tau - mu / 25,
            "tau": (z @ z - 8) / tau - 2 * tau / (25 + tau**2),
        }

    return _arguments(log_target, gradient, theta=np.zeros(8), mu=0, tau=1)


def trend():
    """A line through calendar years, with β ~ N(0, 100²) and a noise sd τ ~ Exp(1)."""

    def log_target(p):
        r = (TREND - YEARS @ p["beta"]) / p["tau"]
        return -(r @ r + p["beta"] @ p["beta"] / 1e4) / 2 - 60 * np.log(p["tau"]) - p["tau"]

    def gradient(p):
        r = (TREND - YEARS @ p["beta"]) / p["tau"]
        return {"beta": r @ YEARS / p["tau"] - p["beta"] / 1e4, "tau": (r @ r - 60) / p["tau"] - 1}

    return _arguments(log_target, gradient, beta=np.zeros(2), tau=1)


def _arguments(log_target, gradient, **start):
    bounds = {"tau": (0, None)}
    return {"log_target": log_target, "gradient": gradient, "start": start, "bounds": bounds}


def ours(problem, seed):
    run = lk.nuts(**{"schools": schools, "trend": trend}[problem](), n=1000, rng=seed)
    print(run)
    return run.draws, run.leapfrog_steps.sum()


def theirs(problem, seed, chain_method):
    import jax
    import numpyro
    from numpyro import distributions, infer, sample

    def schools():
        mu, tau = (
            sample("mu", distributions.Normal(0, 5)),
            sample("tau", distributions.HalfCauchy(5)),
        )
        z = sample("z", distributions.Normal(np.zeros(8)))
        sample("y", distributions.Normal(mu + tau * z, ERRORS), obs=EFFECTS)

    def trend():
        beta = sample("beta", distributions.Normal(np.zeros(2), 100))
        tau = sample("tau", distributions.Exponential())
        sample("y", distributions.Normal(YEARS @ beta, tau), obs=TREND)

    numpyro.enable_x64()
    numpyro.set_host_device_count(4 if chain_method == "parallel" else 1)
    kernel = infer.NUTS(schools) if problem == "schools" else infer.NUTS(trend, dense_mass=True)
    lengths = {"num_warmup": 1000, "num_samples": 1000, "num_chains": 4}
    run = infer.MCMC(kernel, **lengths, chain_method=chain_method, progress_bar=False)
    run.run(jax.random.PRNGKey(seed), extra_fields=("num_steps",))
    run.print_summary()
    return run.get_samples(group_by_chain=True), run.get_extra_fields()["num_steps"].sum()


def run_here(file, problem, seed, method):
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    draws, steps = (
        ours(problem, int(seed)) if method == "ours" else theirs(problem, int(seed), method)
    )
    seconds = time.process_time()
    x = np.concatenate([np.reshape(one, (4, 1000, -1)) for one in draws.values()], axis=-1)
    np.save(file, [seconds, lk.ess(x).min(), steps])


def run_cold(problem, seed, method):
    """The seconds, the smallest ESS, and the gradients after the warm-up."""
    with TemporaryDirectory() as folder:
        file = Path(folder) / "result.npy"
        command = [sys.executable, "-m", "benchmarks.hamiltonian", file, problem, str(seed), method]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        subprocess.run(command, check=True, capture_output=True, env=environment)
        return np.load(file)


def main():
    from benchmarks.timing import report  # not for the cold processes to import

    if not find_spec("numpyro"):
        print("NUTS beside NumPyro needs `pip install numpyro`.")
        return
    methods = ["vectorized", "parallel", "sequential"]
    best = min(methods, key=lambda method: run_cold("schools", 0, method)[0])
    for problem, target in [("schools", 2.5), ("trend", None)]:
        runs = np.array([[run_cold(problem, s, m) for m in ("ours", best)] for s in range(REPEATS)])
        report(f"nuts, {problem}, cold, beside {best}", *runs[..., 0].min(axis=0).tolist(), target)
        ess, steps = runs[..., 1:].mean(axis=0).T
        rates = 1000 * ess / steps
        print(
            f"  least ESS {ess[0]:.0f} beside {ess[1]:.0f}; for 1,000 gradients, {rates[0]:.0f} "
            f"beside {rates[1]:.0f}" + "  MISSED" * bool(rates[0] < rates[1] * 2 / 3)
        )


if __name__ == "__main__":
    run_here(*sys.argv[1:]) if sys.argv[1:] else main()
