"""The docs' examples run, their links lead somewhere, and every public name is shown."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy import special, stats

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
    text = re.sub(r"`[^`\n]*`", "", page.read_text(encoding="utf-8"))  # examples of links
    targets = re.findall(r"\]\(([^)#:]+\.\w+|LICENSE)[)#]", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_public_name_is_shown():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    text += "".join(cell.source for path in NOTEBOOKS for cell in cells_of(path))
    names = [*lk.__all__, *lk.plot.__all__, *lk.variational.__all__, *lk.data.__all__]
    assert [name for name in names if not re.search(rf"[.`]{name}\b", text)] == []


def test_the_methods_on_the_own_model_page_agree_with_quadrature():
    page = run(ROOT / "docs/your-own-model.md")
    mu = np.linspace(0, 12, 12_001)
    log_likelihood = stats.t.logpdf(page["x"] - mu[:, None], 3).sum(axis=1)
    assert page["best"].params == pytest.approx(mu[log_likelihood.argmax()], abs=1e-3)

    posterior = special.softmax(log_likelihood + stats.norm.logpdf(mu, 0, 10))
    mean = posterior @ mu
    for draws in (page["walk"].draws[..., 0], page["scan"].draws["mu"]):
        assert lk.rhat(draws) < 1.01
        assert abs(draws.mean() - mean) < 4 * lk.mcse(draws)

    evidence = special.logsumexp(log_likelihood + stats.norm.logpdf(mu, 0, 10), b=mu[1])
    tempered = page["tempered"]
    assert abs(tempered.log_normalizer - evidence) < 4 * tempered.log_normalizer_error

    assert page["approximation"].status == "converged"
    q_mean, q_sd = page["approximation"].params["mu"]
    assert q_mean == pytest.approx(mean, abs=0.02)
    assert q_sd < np.sqrt(posterior @ (mu - mean) ** 2)
