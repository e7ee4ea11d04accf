"""Tempered sequential Monte Carlo for a user's own likelihood: the draws, and the evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lecturekit.engine.chain_summary import MOST_SHOWN, as_arviz, warning
from lecturekit.inference.importance.sample import LEAST_ESS
from lecturekit.inference.importance.steps import effective_sample_size
from lecturekit.inference.tempering.model import UserModel
from lecturekit.inference.tempering.modes import find_modes
from lecturekit.inference.tempering.moves import MOST_COMPONENTS, Mixing, fewest_particles, mix
from lecturekit.inference.tempering.steps import next_temperature, resample, reweight
from lecturekit.support.arrays import Array, Seed, freeze, read_only
from lecturekit.support.inputs import as_count, as_generator
from lecturekit.support.memory import require_memory
from lecturekit.support.progress import progress
from lecturekit.support.summary import brief, table

MOST_STAGES = 1_000
USUAL_STAGES = 20
LARGEST_CORRELATION = 0.5
LARGEST_DRIFT = 5.0
LARGEST_ERROR = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Stage:
    """The particles at one β, and how they came from those of the stage before.

    At stage 0 they are the prior's draws, with equal weights and no moves.
    """

    temperature: float  # β
    weights: Array  # (n,): of the previous stage's particles, for this β
    ancestors: NDArray[np.intp]  # (n,): which of those each particle was resampled from
    particles: Array  # (n, d): after the moves, equally weighted
    log_likelihoods: Array  # (n,)
    log_normalizer: float  # log Z_β
    mixing: Mixing

    @property
    def ess(self) -> float:
        """The effective sample size of the weights."""
        return effective_sample_size(self.weights)

    def __repr__(self) -> str:
        return f"β = {brief(self.temperature)}: ESS {self.ess:,.0f}, {self.mixing.moves} moves"


@dataclass(frozen=True, eq=False, repr=False)
class TemperedSample:
    """A run of sequential Monte Carlo, from the prior at `stages[0]` to the posterior."""

    stages: tuple[Stage, ...]
    evaluations: int  # of log_likelihood

    @property
    def draws(self) -> Array:
        """Equally weighted draws from the posterior, (n, d)."""
        return self.stages[-1].particles

    @property
    def temperatures(self) -> Array:
        """β at each stage, from 0 to 1."""
        return read_only([stage.temperature for stage in self.stages])

    @property
    def log_normalizer(self) -> float:
        """The log evidence, log ∫ p(x) L(x) dx."""
        return self.stages[-1].log_normalizer

    @property
    def log_normalizer_error(self) -> float:
        """Its standard error: each stage's, raised for the correlation that the moves left."""
        variance, n = 0.0, len(self.draws)
        for before, stage in zip(self.stages, self.stages[1:], strict=False):
            rho = min(max(before.mixing.correlation, 0), 0.99)
            variance += max(1 / stage.ess - 1 / n, 0) * (1 + rho) / (1 - rho)
        return math.sqrt(variance)

    @property
    def problems(self) -> list[str]:
        """Each reason not to trust the draws or the evidence. Empty if none was found."""
        found, later = [], self.stages[1:]
        if (least := min(stage.ess for stage in later)) < LEAST_ESS:
            found.append(
                f"One stage had an ESS of {least:.0f}, below {LEAST_ESS}. Raise n, or use a prior "
                "with less mass where the likelihood is zero."
            )
        if stuck := [s for s in later if s.mixing.correlation > LARGEST_CORRELATION]:
            found.append(
                f"At {len(stuck)} of {len(later)} stages the moves left the particles near their "
                "ancestors, so the evidence and the masses of any modes may be wrong. Raise n, "
                "reparameterise the model, or use lk.nuts if it has one mode."
            )
        drifts = list(map(_drift, self.stages, later))
        if max(drifts) > LARGEST_DRIFT:
            found.append(
                f"At β = {later[int(np.argmax(drifts))].temperature:.3g} the moves found mass that "
                "the weights had missed, such as a narrow mode, so the evidence is probably too "
                "low. Raise n, or use a narrower prior."
            )
        if self.log_normalizer_error > LARGEST_ERROR:
            found.append(f"The log evidence has a standard error above {LARGEST_ERROR}. Raise n.")
        return found

    def to_arviz(self) -> Any:
        """The draws of "x" as one chain, as ArviZ's summary and plots take them."""
        # Particles with one ancestor lie side by side, which a trace would show as a trend.
        order = np.random.default_rng(0).permutation(len(self.draws))
        return as_arviz(posterior={"x": self.draws[None, order]})

    def __repr__(self) -> str:
        (n, d), stages = self.draws.shape, len(self.stages) - 1
        rows = [
            [f"x[{j}]" if d > 1 else "x", x.mean(), x.std(), *np.quantile(x, [0.025, 0.975])]
            for j, x in enumerate(self.draws.T)
        ]
        lines = [
            f"{n:,} particles after {stages} stage{'s' * (stages > 1)} of tempering",
            f"log normaliser {self.log_normalizer:z.3f} ± {self.log_normalizer_error:.2g}",
            table(["", "mean", "sd", "2.5%", "97.5%"], rows, MOST_SHOWN),
        ]
        calm = "No sign of trouble, though no check can see a mode that no particle found."
        return "\n".join(lines + (warning(self.problems) or [calm]))


@np.errstate(all="ignore")
def smc(
    log_likelihood: Callable, prior: Any, n: int, *, vectorized: bool = False, rng: Seed = None
) -> TemperedSample:
    """Move n particles from the prior to the posterior, and estimate the evidence on the way.

    log_likelihood: log L at one point, which is a plain number if the prior draws numbers. It may
        be −∞, and is never asked about a point outside the prior's support.
    prior: a continuous SciPy distribution, or a list of independent ones.
    vectorized: log_likelihood takes many points at once, (m,) or (m, d), and gives m values.
    """
    model, rng = UserModel(log_likelihood, prior, vectorized), as_generator(rng)
    fewest = fewest_particles(model.width)
    n = as_count(n, "n", least=fewest)
    stage_size, work = n * (model.width + 4), n * (12 * model.width + 4 * MOST_COMPONENTS)
    require_memory(USUAL_STAGES * stage_size + work, f"Tempering {n:,} particles")
    particles = model.draw(n, rng)
    if (alive := np.isfinite(particles.log_likelihood).sum()) < fewest:
        raise ValueError(
            f"log_likelihood is -inf at {n - alive:,} of the prior's {n:,} draws, which leaves too "
            "few to go on. Raise n, or use a prior that keeps to where the likelihood is positive."
        )
    modes = find_modes(model, n, rng)
    beta, log_z, stages = 0.0, 0.0, []
    weights, ancestors, mixing = np.full(n, 1 / n), np.arange(n), Mixing(0, 0.0, 0.0)
    for _ in progress(MOST_STAGES, "stages (at most)"):
        x, log_l = model.to_x(particles.x), particles.log_likelihood
        freeze(weights, ancestors, x, log_l)
        stages.append(Stage(beta, weights, ancestors, x, log_l, log_z, mixing))
        if beta == 1:
            return TemperedSample(tuple(stages), model.evaluations)
        require_memory(stage_size + work, f"Keeping stage {len(stages)}")
        previous, beta = beta, next_temperature(log_l, beta)
        if beta == previous:
            break
        weights, log_mean_weight = reweight(log_l, beta - previous)
        log_z += log_mean_weight
        ancestors = resample(weights, rng)
        particles, mixing = mix(model, beta, particles[ancestors], modes, rng)
    raise ValueError(
        f"After {len(stages):,} stages β is only {beta:.3g}, and log_likelihood has reached "
        f"{log_l.max():.3g}. It may have no upper limit: check its sign."
    )


def _drift(before: Stage, stage: Stage) -> float:
    """How many standard errors the moves shifted the mean of log L. In equilibrium, about 1."""
    resampled, moved = before.log_likelihoods[stage.ancestors], stage.log_likelihoods
    error = math.sqrt((resampled.var() + moved.var()) / stage.ess) + 1e-9 * (1 + abs(moved.mean()))
    return float(abs(moved.mean() - resampled.mean()) / error)
