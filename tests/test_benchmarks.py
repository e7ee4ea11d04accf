"""The benchmarks still fit the code. Nothing here judges a time."""

import importlib
from pathlib import Path

import pytest

from benchmarks import figures
from tests.notebooks.running import lecture

SCRIPTS = sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", [path.stem for path in SCRIPTS if path.stem != "timing"])
def test_a_benchmark_loads(name):
    assert callable(importlib.import_module(f"benchmarks.{name}").main)


def test_a_figure_can_be_measured_beside_interact(monkeypatch):
    monkeypatch.setattr(figures, "SETTINGS", 2)
    figure = lecture(0)["cell_or_background"]
    for name in ("brightness", "noise"):
        assert len(figures.measure(figure, name)) == 3
    figure.apply_preset(None)
