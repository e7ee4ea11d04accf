"""Refuse work that cannot fit in memory before it kills the kernel."""

import os

import psutil

# Asking the system takes longer than a small job does.
ALWAYS_FITS = 20e6


def require_memory(floats: float, what: str) -> None:
    """Raise ValueError unless `floats` more float64 values fit in the memory that is free."""
    needed = 8.0 * floats
    if needed < ALWAYS_FITS:
        return
    free = psutil.virtual_memory().available
    # JupyterHub and Binder give each student a share of a much larger machine.
    if share := os.environ.get("MEM_LIMIT"):
        free = min(free, max(0, int(share) - psutil.Process().memory_info().rss))
    if needed > free:
        raise ValueError(
            f"{what} needs about {needed / 1e9:,.2f} GB of memory, "
            f"and {free / 1e9:,.2f} GB is free. Ask for less."
        )
