"""The docs' examples run, their links lead somewhere, and every public name is shown."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import lecturekit as lk
from tests.notebooks.running import NOTEBOOKS, cells_of

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


@cache
def run(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
        exec(compile(block, page.name, "exec"), names)
    return names


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lk.data.faithful().to_csv("survey.csv")
    Image.fromarray(np.uint8(255 * lk.data.image("chelsea"))).save("holiday.jpg")
    for figure in run(page).values():
        if isinstance(figure, lk.LiveFigure):
            for preset in (None, *figure.presets):
                assert figure.at_preset(preset).error is None


@each_page
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+\.\w+|LICENSE)[)#]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_shown():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    text += "".join(cell.source for path in NOTEBOOKS for cell in cells_of(path))
    names = [*lk.__all__, *lk.plot.__all__, *lk.variational.__all__, *lk.data.__all__]
    assert [name for name in names if not re.search(rf"[.`]{name}\b", text)] == []


def test_the_four_methods_on_the_own_model_page_agree_with_quadrature():
    page = run(ROOT / "docs/your-own-model.md")
    dead, rate = np.meshgrid(np.linspace(0.001, 0.7, 700), np.linspace(0.5, 3, 700))
    log_likelihood = page["log_likelihood"]((dead, rate))
    peak = log_likelihood.argmax()
    assert page["best"].params == pytest.approx((dead.flat[peak], rate.flat[peak]), abs=4e-3)

    joint = np.exp(log_likelihood - rate)
    mean = (joint * dead).sum() / joint.sum()
    for draws in (page["walk"].draws[..., 0], page["scan"].draws["dead"]):
        assert lk.rhat(draws) < 1.01
        assert abs(draws.mean() - mean) < 4 * lk.mcse(draws)

    approximation = page["approximation"]
    log_evidence = np.log(joint.sum() * (dead[0, 1] - dead[0, 0]) * (rate[1, 0] - rate[0, 0]))
    assert approximation.status == "converged"
    assert log_evidence - 1 < approximation.objective[-1] < log_evidence
    a, b = approximation.params["dead"]
    assert a / (a + b) == pytest.approx(mean, abs=0.01)
