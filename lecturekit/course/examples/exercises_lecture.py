"""The lecture's exercises. They are kept here so that no cell shows a solution."""

import numpy as np

import lecturekit as lk


def standard_error(pixels: np.ndarray) -> float:
    return pixels.std(ddof=1) / np.sqrt(len(pixels))


error_exercise = lk.Exercise(
    solution=standard_error,
    # The first case is the one that feedback usually shows, so keep it small.
    cases=[np.array([0.2, 0.4, 0.9]), np.array([0.61, 0.48, 0.55, 0.40, 0.52])],
    hints=[
        "The variance of a mean of $n$ independent values is $\\sigma^2/n$.",
        "`pixels.std(ddof=1)` divides the sum of squares by $n-1$.",
    ],
    working="Variances add, so the mean has variance $\\sigma^2/n$. Put $s$ for $\\sigma$.",
    # A student whose function agrees with one of these on every case is told its explanation.
    mistakes={
        "This is the sd of one pixel. The mean varies less.": lambda x: x.std(ddof=1),
        "The variance falls as 1/n, so the sd falls as 1/√n.": lambda x: x.std(ddof=1) / len(x),
        "NumPy's std divides by n. Pass ddof=1.": lambda x: x.std() / np.sqrt(len(x)),
    },
)
