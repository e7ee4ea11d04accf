"""What every benchmark shares: one thread, interleaved repeats, and a table of ratios."""

import time

from threadpoolctl import threadpool_limits


def best_seconds(*jobs, repeats=5):
    """Each job's shortest time. The jobs take turns, so that a busy machine slows all alike.

    Quick jobs go on for a second, since five runs of a millisecond are mostly noise.
    """
    best, deadline = [float("inf")] * len(jobs), time.perf_counter() + 1
    with threadpool_limits(1):
        while (repeats := repeats - 1) >= 0 or time.perf_counter() < deadline:
            for i, job in enumerate(jobs):
                started = time.perf_counter()
                job()
                best[i] = min(best[i], time.perf_counter() - started)
    return best


def report(work, ours, theirs, target=None):
    """Print one row: both times, their ratio, and whether that meets the target."""
    ratio = theirs / ours
    verdict = "" if target is None else f"  target {target:g}×" + "  MISSED" * (ratio < target)
    print(f"{work:48} {ours * 1e3:9.1f} ms  beside {theirs * 1e3:9.1f} ms  {ratio:6.1f}×{verdict}")
