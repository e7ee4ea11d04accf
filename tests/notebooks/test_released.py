"""The notebooks of past releases, which students have copied, still run on today's package."""

from pathlib import Path

import pytest

import lecturekit as lk
from tests.notebooks.running import run

RELEASED = sorted((Path(__file__).parents[1] / "released").glob("*/*.ipynb"))


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_it_runs_and_draws_every_preset(path):
    figures = {name: v for name, v in run(path)[0].items() if isinstance(v, lk.LiveFigure)}
    assert figures
    for name, figure in figures.items():
        for preset in (None, *figure.presets):
            assert figure.at_preset(preset).error is None, (name, preset)
        figure.close()
