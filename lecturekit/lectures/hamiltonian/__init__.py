"""Lecture 8, HMC and tempering: every name that its notebook uses, besides those in `lk`."""

from lecturekit.inference.hamiltonian.steps import nuts_step
from lecturekit.inference.mcmc.steps import hamiltonian_move
from lecturekit.lectures.hamiltonian.bands import (
    draw_comparison,
    draw_lab_chain,
    draw_outlines,
    draw_specimen,
)
from lecturekit.lectures.hamiltonian.cooling import cool, two_mode_log_likelihood
from lecturekit.lectures.hamiltonian.drawings import (
    cooling_axes,
    draw_cooling,
    draw_funnel,
    draw_typical,
    typical_axes,
)
from lecturekit.lectures.hamiltonian.fitting import at_equal_cost, sample_outline
from lecturekit.lectures.hamiltonian.hierarchy import FORMS, MEASUREMENTS
from lecturekit.lectures.hamiltonian.paths import (
    draw_throw,
    draw_tree,
    draw_with_mass,
    mass_axes,
    puck_axes,
    tree_axes,
)
from lecturekit.lectures.hamiltonian.pictures import SIMULATED, specimen
from lecturekit.lectures.hamiltonian.toys import (
    MASSES,
    PLANES,
    THROWS,
    LogGamma,
    Normal,
    mass_factor,
)
from lecturekit.lectures.hamiltonian.trajectories import DEEPEST, plain_hmc, simulate, tree_from

__all__ = [
    "DEEPEST",
    "FORMS",
    "MASSES",
    "MEASUREMENTS",
    "PLANES",
    "SIMULATED",
    "THROWS",
    "LogGamma",
    "Normal",
    "at_equal_cost",
    "cool",
    "cooling_axes",
    "draw_comparison",
    "draw_cooling",
    "draw_funnel",
    "draw_lab_chain",
    "draw_outlines",
    "draw_specimen",
    "draw_throw",
    "draw_tree",
    "draw_typical",
    "draw_with_mass",
    "hamiltonian_move",
    "mass_axes",
    "mass_factor",
    "nuts_step",
    "plain_hmc",
    "puck_axes",
    "sample_outline",
    "simulate",
    "specimen",
    "tree_axes",
    "tree_from",
    "two_mode_log_likelihood",
    "typical_axes",
]
