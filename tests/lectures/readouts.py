"""The numbers that a lecture's figures report, for checking its text against them."""

import re

import numpy as np

from tests.notebooks.running import lecture, readout

SEEDS = range(20)
NUMBER = re.compile(r"[-+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?", re.ASCII)


def numbers_in(number, name, preset=None, **values):
    """The numbers in a figure's readout. A Pareto k that is "below 0" reads as −1."""
    text = readout(lecture(number)[name], preset, **values).replace("below 0", "-1")
    return [float(found.replace(",", "")) for found in NUMBER.findall(text)]


def over_seeds_in(number, name, preset=None, **values):
    """One row for each number in the readout, and one column a seed."""
    return np.transpose([numbers_in(number, name, preset, seed=seed, **values) for seed in SEEDS])


def nearly_always(holds):
    """Whether a claim holds on all the seeds but one."""
    return np.count_nonzero(holds) >= len(SEEDS) - 1
