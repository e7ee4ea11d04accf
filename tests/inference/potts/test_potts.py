"""The Potts model against enumeration, and against the Ising model."""

import itertools
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy import special

import lecturekit as lk
from lecturekit.inference.potts import steps


def random_model(seed, h, w, k, low=0.0, high=1.5, ruled_out=0.15):
    rng = np.random.default_rng(seed)
    theta = rng.normal(size=(h, w, k))
    theta[(rng.random(theta.shape) < ruled_out) & (theta < theta.max(2, keepdims=True))] = -np.inf
    return lk.Potts(theta, (rng.uniform(low, high, (h, w - 1)), rng.uniform(low, high, (h - 1, w))))


def log_weights(model, z):
    (h, w, _), (across, down) = model.log_likelihoods.shape, model.coupling
    own = model.log_likelihoods[np.arange(h)[:, None], np.arange(w), z].sum(axis=(1, 2))
    own += ((z[:, :, 1:] == z[:, :, :-1]) * across).sum(axis=(1, 2))
    return own + ((z[:, 1:] == z[:, :-1]) * down).sum(axis=(1, 2))


def labellings(h, w, k):
    return np.array(list(itertools.product(range(k), repeat=h * w))).reshape(-1, h, w)


def exact(model):
    """The marginals and log Z."""
    z = labellings(*model.log_likelihoods.shape)
    weights = log_weights(model, z)
    one_hot = z[..., None] == np.arange(model.log_likelihoods.shape[2])
    return np.tensordot(special.softmax(weights), one_hot, 1), special.logsumexp(weights)


@pytest.mark.parametrize("shape", [(1, 6, 3), (6, 1, 4), (1, 9, 2), (1, 1, 3), (1, 3, 1)])
@pytest.mark.parametrize("strength", [2, 800])
def test_belief_propagation_is_exact_on_a_chain(shape, strength):
    model = random_model(0, *shape, -strength, strength)
    marginals, log_z = exact(model)
    fit = model.belief_propagation()
    assert fit.status == "converged"
    assert fit.history[1] == pytest.approx(marginals, abs=1e-10)
    assert fit.objective[-1] == pytest.approx(log_z)


@pytest.mark.parametrize("damping", [0, 0.5])
def test_belief_propagation_is_exact_on_a_tree(damping):
    grid = random_model(1, 3, 3, 3)
    comb = lk.Potts(grid.log_likelihoods, (grid.coupling.across * [[0], [1], [0]], 1.2))
    marginals, log_z = exact(comb)
    fit = comb.belief_propagation(damping=damping, tol=1e-10)
    assert fit.params == pytest.approx(marginals, abs=1e-9)
    assert fit.objective[-1] == pytest.approx(log_z)


def test_beliefs_are_products_of_the_messages_and_near_the_marginals():
    model = random_model(2, 3, 3, 3, high=0.8)
    fit = model.belief_propagation()
    for beliefs, messages in zip(fit.history, fit.messages, strict=True):
        product = np.exp(model.log_likelihoods) * np.prod(messages, axis=0)
        assert beliefs == pytest.approx(product / product.sum(axis=2, keepdims=True))
    assert fit.messages[-1].left[:, 0] == pytest.approx(1 / 3)
    assert fit.params == pytest.approx(exact(model)[0], abs=0.01)


def test_oscillation_is_told_from_slow_convergence():
    frustrated = random_model(0, 6, 6, 2, -12, 12, ruled_out=0).belief_propagation(max_iter=60)
    assert frustrated.status == "oscillating"
    assert "damping" in frustrated.message
    slow = random_model(0, 6, 6, 2).belief_propagation(damping=0.95, max_iter=30)
    assert slow.status == "max_iter"


def gibbs_error(model):
    """The largest error of a marginal, in standard errors from independent copies of the model."""
    (h, w, k), copies = model.log_likelihoods.shape, 200
    across = np.tile(model.coupling.across, (copies, 1))
    down = np.tile(np.vstack([model.coupling.down, np.zeros(w)]), (copies, 1))[:-1]
    stacked = lk.Potts(np.tile(model.log_likelihoods, (copies, 1, 1)), (across, down))
    means = stacked.gibbs(300, rng=0).marginals.reshape(copies, h, w, k)
    error = means.std(axis=0) / np.sqrt(copies)
    return np.max(np.abs(means.mean(axis=0) - exact(model)[0]) / (error + 1e-12))


def test_gibbs_agrees_with_enumeration_and_a_broken_sweep_does_not(monkeypatch):
    model = random_model(3, 3, 3, 3, low=-1)
    assert gibbs_error(model) < 4.5
    softmax = steps.softmax
    monkeypatch.setattr(steps, "softmax", lambda a: softmax(1.1 * a))
    assert gibbs_error(model) > 4.5


def test_a_gibbs_run_holds_its_draws_and_knows_when_it_is_stuck():
    model = random_model(4, 12, 12, 3, high=0.5)
    run = model.gibbs(500, rng=0)
    assert run.problems == []
    assert run.objective == pytest.approx(log_weights(model, run.draws))
    assert np.array_equal(run.draws, model.gibbs(500, rng=0).draws)
    assert "depends on the start" in repr(lk.Potts(np.zeros((12, 12, 3)), 3).gibbs(200, rng=0))


def test_two_labels_are_the_ising_model_at_half_the_coupling():
    field = np.random.default_rng(5).normal(size=(9, 12))
    ising, potts = lk.Ising(field, 0.4), lk.Potts(np.stack([-field, field], axis=2), 0.8)
    offset = 0.4 * (9 * 11 + 8 * 12)
    ours, theirs = (model.mean_field(max_iter=8, tol=0) for model in (potts, ising))
    assert 2 * ours.params[..., 1] - 1 == pytest.approx(theirs.params)
    assert ours.objective == pytest.approx(theirs.objective + offset)
    assert np.array_equal(2 * potts.icm().params - 1, ising.icm().params)


@pytest.mark.parametrize("seed", range(5))
def test_mean_field_is_a_rising_bound_and_icm_finds_a_local_mode(seed):
    model = random_model(seed, 2, 3, 4, low=-1)
    z = model.icm().params
    for fit in model.mean_field(), model.mean_field(start=z):
        assert fit.status == "converged"
        assert fit.objective[-1] <= exact(model)[1]
    every = labellings(2, 3, 4)
    nearby = every[(every != z).sum(axis=(1, 2)) <= 1]
    assert model.log_weight(z) == pytest.approx(log_weights(model, nearby).max())


@pytest.mark.parametrize("scale", [1e-300, 1e-12, 1e-6, 1, 1e6, 1e12, 1e100])
def test_a_cut_finds_the_mode_at_any_scale(scale):
    every = labellings(3, 4, 2)
    for seed in range(15):
        model = random_model(seed, 3, 4, 2)
        scaled = lk.Potts(scale * model.log_likelihoods, [scale * J for J in model.coupling])
        assert np.array_equal(scaled.graph_cut().params, every[log_weights(model, every).argmax()])


def test_a_cut_finds_the_mode_with_mixed_magnitudes():
    every, rng = labellings(3, 3, 2), np.random.default_rng(0)
    as_whole = np.vectorize(lambda x: int(Fraction(x) * 2**120), otypes=[object])
    for _ in range(100):
        theta, across, down = (
            rng.random(shape) * 10.0 ** rng.choice([-12, -6, 0, 6, 12], shape)
            for shape in [(3, 3, 2), (3, 2), (2, 3)]
        )
        model = lk.Potts(theta, (across, down))
        whole = {"log_likelihoods": as_whole(theta), "coupling": map(as_whole, (across, down))}
        weights = log_weights(type("Exact", (), whole), every)
        assert np.array_equal(model.graph_cut().params, every[weights.argmax()])


def test_a_cut_sees_a_difference_that_32_bits_cannot():
    for tiny in (-1e-13, 1e-13):
        theta = np.zeros((1, 4, 2))
        theta[0, :, 1] = 1, 0, tiny, -1
        assert (lk.Potts(theta, 5).graph_cut().params == (tiny > 0)).all()


def test_a_cut_on_a_larger_grid_agrees_with_dynamic_programming():
    model, rows = random_model(0, 150, 6, 2, high=3, ruled_out=0.02), labellings(1, 6, 2)
    (across, down), best = model.coupling, 0
    for i, theta in enumerate(model.log_likelihoods):
        if i:
            best = (best + (rows == rows[:, 0]) @ down[i - 1]).max(axis=1)
        best = best + log_weights(lk.Potts(theta[None], (across[i : i + 1], 0)), rows)
    assert model.graph_cut().objective[-1] == pytest.approx(best.max(), rel=1e-13)


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_no_expansion_move_improves_the_result(scale):
    moves = labellings(3, 3, 2).astype(bool)
    for seed in range(12):
        model = random_model(seed, 3, 3, 4)
        fit = lk.Potts(
            scale * model.log_likelihoods, [scale * J for J in model.coupling]
        ).graph_cut()
        assert fit.status == "converged"
        assert (np.diff(fit.objective) >= 0).all()
        best = max(log_weights(model, np.where(moves, a, fit.params)).max() for a in range(4))
        assert model.log_weight(fit.params) == pytest.approx(best)


def test_ties_end_the_expansion_moves():
    rng = np.random.default_rng(0)
    for _ in range(10):
        model = lk.Potts(0.1 * rng.integers(3, size=(8, 8, 3)), 0.1)
        assert model.graph_cut(max_iter=60).status == "converged"


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 1, 2), (2, 1, 3), (3, 4, 1), (3, 4, 3)])
def test_every_method_takes_a_tiny_grid_and_its_result_can_be_stored(shape):
    model = random_model(0, *shape)
    assert model.gibbs(20, rng=0).marginals.sum(axis=2) == pytest.approx(1)
    for fit in model.icm(), model.mean_field(), model.belief_propagation(), model.graph_cut():
        assert fit.status == "converged"
        assert np.array_equal(pickle.loads(pickle.dumps(fit)).params, fit.params)


FLAT = np.zeros((2, 3, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lk.Potts(FLAT, -0.1).graph_cut(), "couplings of 0 or more"),
        (lambda: lk.Potts(FLAT[0], 1), r"shape \(h, w, k\)"),
        (lambda: lk.Potts(FLAT + np.nan, 1), "has nan"),
        (lambda: lk.Potts(FLAT + np.inf, 1), "has inf"),
        (lambda: lk.Potts(FLAT - np.inf, 1), "every label at row 0, column 0"),
        (lambda: lk.Potts(FLAT, np.ones((2, 3))), r"shapes \(2, 2\) and \(1, 3\)"),
        (lambda: lk.Potts(FLAT, np.inf), "coupling has inf"),
        (lambda: lk.Potts(FLAT, 1).icm(start=np.full((2, 3), 2)), "from 0 to 1"),
        (lambda: lk.Potts(FLAT - [np.inf, 0], 1).icm(start=FLAT[..., 0]), "is -inf at row 0"),
        (lambda: lk.Potts(FLAT, 1).mean_field(start=FLAT), "sum to 1"),
        (lambda: lk.Potts(FLAT, 1).belief_propagation(damping=1), "less than 1"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
