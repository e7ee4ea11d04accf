"""`nuts` names bad input, and says when its draws may be wrong."""

import math

import numpy as np
import pytest

import lecturekit as lk
from lecturekit.support import progress


def normal(x):
    return -np.sum(np.square(x)) / 2


def short(log_p=normal, start=(1, 1), n=10, **options):
    return lk.nuts(log_p, start, n, **{"warmup": 20, "chains": 1, "rng": 0} | options)


@pytest.mark.parametrize("constant", [0, 1e9])
@pytest.mark.parametrize("factor", [-1, 0, 2, 1.05])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_a_wrong_gradient_is_named_even_from_the_mode(constant, factor, unit):
    def log_p(p):
        return constant + normal(p["a"] / unit) + normal(p["b"])

    def gradient(p):
        return {"a": -p["a"] / unit**2 * [1, factor], "b": -p["b"]}

    with pytest.raises(ValueError, match=r"wrong for a\[1\]: at .* gives .* give [^I]*Correct it"):
        short(log_p, {"a": [0, 0], "b": 0}, gradient=gradient)


def test_the_error_gives_both_values_in_the_users_own_parameter():
    with pytest.raises(ValueError, match=r"wrong for x: at 2 it gives -1, but .* give -2\."):
        short(normal, 2, gradient=lambda x: 1 - x, bounds=(0, None))


@pytest.mark.parametrize(
    ("log_p", "gradient", "start", "bounds"),
    [
        (lambda x: 1e9 + normal(x), np.negative, 0, None),
        (lambda x: (1e9 + normal(x)) - 1e9, np.negative, 0.3, None),
        (lambda x: normal(x / 1e-12), lambda x: -x / 1e-24, 0, None),
        (lambda x: normal((x - 1e9) / 1e-3), lambda x: (1e9 - x) / 1e-6, 1e9, None),
        (lambda x: normal(np.float32(x)) - np.float32(100), np.negative, 1, None),
        (lambda x: -abs(x), lambda x: -1 if x >= 0 else 1, 0, None),
        (lambda x: math.log(x) - x, lambda x: 1 / x - 1, 1e-200, (0, None)),
        (lambda x: math.log(x) - x, lambda x: 1 / x - 1, 1e-3, None),
        (lambda x: math.log(1 - x), lambda x: 1 / (x - 1), 1 - 1e-12, (0, 1)),
        (lambda x: x - math.exp(x), lambda x: 1 - math.exp(x), 100, None),
        (lambda x: normal(x) + math.sin(30 * x), lambda x: 30 * math.cos(30 * x) - x, 0, None),
    ],
)
def test_a_right_gradient_raises_no_alarm(log_p, gradient, start, bounds):
    assert np.isfinite(short(log_p, start, gradient=gradient, bounds=bounds).draws).all()


@pytest.mark.parametrize(
    ("log_p", "shown"),
    [
        (lambda x: -x if x > 0 else -np.inf, "gave -inf at -"),
        (lambda x: np.log(x) / 9 - x, "gave nan at -"),
        (lambda x: -x if x > 0 else np.inf, "gave inf at -"),
        (lambda x: math.log(x) / 9 - x, "raised ValueError"),
    ],
)
def test_a_wall_with_no_bounds_is_a_divergence_with_advice(log_p, shown):
    run = short(log_p, 1, 50)
    assert run.draws.min() > 0 and run.divergent_points.min() > 0
    assert shown in run.problems[0] and "bounds=" in run.problems[0]
    assert short(log_p, 1, 50, bounds=(0, None), warmup=100).divergences == 0


def test_an_overflow_in_the_gradient_is_a_divergence():
    run = short(normal, 0, 100, gradient=lambda x: -x + 0 * math.exp(400 * x))
    assert "gradient raised OverflowError" in run.problems[0]


def test_other_errors_in_a_users_function_are_not_hidden():
    with pytest.raises(KeyError):
        short(lambda x: normal(x) if x < 1 else {}["missing"], 0, 100)


def test_trees_at_the_depth_limit_are_a_problem():
    def gradient(x):
        return np.full(2, -x.sum())

    run = short(lambda x: normal(x.sum()), n=20, gradient=gradient)
    assert run.leapfrog_steps.max() == 1023 and "depth limit" in run.problems[0]


@pytest.mark.parametrize(("other", "reported"), [(-8, True), (8, False)])
def test_chains_in_different_modes_are_a_problem(other, reported):
    target = lk.targets.two_modes(8)
    run = short(target, [[8], [other]], 200, chains=2, gradient=target.gradient)
    assert any("different modes" in p and "lk.smc" in p for p in run.problems) == reported
    assert run.problems[-1].startswith("ESS")


@pytest.mark.parametrize(("d", "reported"), [(40, True), (1, False)])
def test_a_funnel_too_mild_to_diverge_shows_in_the_energy(d, reported):
    def log_p(x):  # x[0] ~ N(0, 0.5²) is the log of the others' sd
        return -2 * x[0] ** 2 - d * x[0] + normal(x[1:]) * np.exp(-2 * x[0])

    def gradient(x):
        pull = x[1:] * np.exp(-2 * x[0])
        return np.append(pull @ x[1:] - 4 * x[0] - d, -pull)

    run = short(log_p, np.ones(d + 1), 300, gradient=gradient, warmup=200)
    assert any("E-BFMI" in problem for problem in run.problems) == reported


def test_a_good_run_has_no_problems():
    run = lk.nuts(normal, [0, 0], 1000, gradient=np.negative, warmup=100, rng=0)
    assert run.problems == [] and "No sign of trouble" in repr(run)


@pytest.mark.parametrize(
    ("bounds", "low", "high"),
    [
        ((0.9, 1.1), [0.9, 0.9], [1.1, 1.1]),
        ({-1: (0.9, 1.1)}, [-np.inf, 0.9], [np.inf, 1.1]),
        ([None, (0.9, np.inf)], [-np.inf, 0.9], [np.inf, np.inf]),
        (np.array([[0.5, 2], [0.9, 1.1]]), [0.5, 0.9], [2, 1.1]),
        ((np.array([0.5, 0.9]), np.array([2, 1.1])), [0.5, 0.9], [2, 1.1]),
        (([0.5, None], 1.1), [0.5, -np.inf], [1.1, 1.1]),
    ],
)
def test_each_way_to_write_bounds(bounds, low, high):
    by_name = short(lambda p: normal(p["x"]), {"x": [1, 1]}, bounds={"x": (low, high)}).draws["x"]
    np.testing.assert_array_equal(short(bounds=bounds).draws, by_name)
    assert ((low < by_name) & (by_name < high)).all()


NAMED = {"log_p": lambda p: math.log(p["sd"]) - p["sd"], "start": {"sd": 1}}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"log_p": lambda x: -np.inf}, r"start \[1, 1\] has zero density"),
        ({"log_p": lambda x: np.nan}, r"gave nan at \[1, 1\]"),
        ({"log_p": lambda x: np.inf}, r"gave inf at \[1, 1\]"),
        ({"log_p": lambda x: -x * x}, r"must give one number"),
        ({"log_p": lambda x: normal(x) if x[0] < 1.0001 else x}, r"must give one number"),
        ({"log_p": lambda x: -(x[0] ** 2)}, r"does not fall away as x\[1\]"),
        ({"log_p": lambda x: -normal(x)}, "Check its sign"),
        ({"log_p": lambda x: 0, "bounds": (0, None)}, "does not fall away"),
        ({"log_p": lambda x: -x if x >= 0 else -np.inf, "start": 0}, "edge of its support"),
        ({"gradient": lambda x: x * np.nan}, r"gradient gave \[nan, nan\] at start"),
        ({"gradient": lambda x: 1.0}, "must give 2 numbers"),
        ({"gradient": True}, "gradient must be a function"),
        (NAMED | {"gradient": lambda p: {"SD": 0.0}}, r"must give a dict of \['sd'\]"),
        (NAMED | {"bounds": {"sigma": (0, None)}}, "bounds names 'sigma'"),
        (NAMED | {"bounds": (0, None)}, "dict by name"),
        (NAMED | {"bounds": {"sd": 0}}, r"bounds\['sd'\] must be a pair"),
        (NAMED | {"bounds": {"sd": (0, None)}, "start": {"sd": 0}}, "sd = 0, but .* strictly"),
        ({"bounds": {2: (0, 5)}}, "indices 0 to 1"),
        ({"bounds": (5, 0)}, "low must be below high"),
        ({"bounds": (np.nan, 5)}, "needs None or a number"),
        ({"bounds": ("low", 5)}, "needs None or a number"),
        ({"bounds": (np.zeros(3), 5)}, r"array of shape \(2,\)"),
        ({"bounds": [(0, 5)] * 3}, "a list of 2 pairs"),
        ({"warmup": 0}, "warmup must be at least 20"),
        ({"n": 10**13}, "GB of memory"),
        ({"warmup": 10**13}, "GB of memory"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        short(**options)


def test_a_long_run_shows_progress(monkeypatch):
    shown = []
    monkeypatch.setattr(progress, "PATIENCE_SECONDS", -1)
    monkeypatch.setattr("tqdm.tqdm", lambda rest, *about, **_: shown.append(about) or rest)
    short()
    assert ("sampling", 30) in shown


def test_a_random_walk_on_many_parameters_points_to_nuts():
    assert "lk.nuts" in repr(lk.metropolis(normal, np.zeros(12), 50, warmup=240, rng=0))
